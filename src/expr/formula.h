/* An expression that is ready to give a number for each row. A condition gives 1 or 0, a time
 * gives seconds since 1970, and NaN is missing. As in SQL, whatever depends on a missing value is
 * missing. A column's type follows from its use, so nothing is guessed from the first rows. */
#ifndef HBK_EXPR_FORMULA_H
#define HBK_EXPR_FORMULA_H

#include "expr/syntax.h"
#include "table/source.h"

typedef struct hbk_formula hbk_formula;

/* What names mean. Formulas that share a scope read the same table. */
typedef struct hbk_scope {
    hbk_arena *arena;

    /* The columns that the formulas read, in the order in which their table must have them. */
    hbk_want *wants;
    size_t count, capacity;

    /* If set, it is given each call of a function that formulas do not have, and says which number
     * column of the table stands for it. It is also given each column, to refuse in its words. */
    hbk_status (*resolve)(void *owner, const hbk_syntax *syntax, size_t *column, hbk_error *error);
    void *owner;
} hbk_scope;

/* Finds or adds a column to be read as `type`. */
HBK_MUST_USE hbk_status hbk_scope_want(hbk_scope *scope, const char *name, hbk_type type,
                                       size_t *column, hbk_error *error);

typedef enum hbk_formula_use {
    HBK_FORMULA_NUMBER,
    HBK_FORMULA_CONDITION,
    HBK_FORMULA_COUNTED, /* a condition as it is; anything else gives 1 where it is not missing */
} hbk_formula_use;

/* The formula is in the scope's arena. Fails with HBK_BAD_USAGE. */
HBK_MUST_USE hbk_status hbk_formula_compile(const hbk_syntax *syntax, hbk_formula_use use,
                                            hbk_scope *scope, const hbk_formula **formula,
                                            hbk_error *error);

/* Parses and compiles the value of `option`, such as "--where", which errors then name. */
HBK_MUST_USE hbk_status hbk_formula_of_option(const char *option, const char *expression,
                                              hbk_formula_use use, hbk_scope *scope,
                                              const hbk_formula **formula, hbk_error *error);

/* Sets a finite value or NaN for each row of `table`, whose columns begin with the scope's. Fails
 * only where a column that is used as a condition is not yes or no. Allocates nothing, and any
 * number of threads may call it. */
HBK_MUST_USE hbk_status hbk_formula_evaluate(const hbk_formula *formula, const hbk_table *table,
                                             double *values, hbk_error *error);

#endif
