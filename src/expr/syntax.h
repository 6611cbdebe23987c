/* The one parser of expressions. It knows no function, so each user of the tree brings its own.
 *
 *     loosest   or  ||  |
 *               and  &&  &
 *               not  !
 *               ==  =  !=  <>  <  <=  >  >=  [not] in (a, b)  is [not] missing
 *               +  -
 *               *  /  %
 *               -x
 *     tightest  ^  **
 *
 * Operands are 1.5, 30d, 'text' or "text", true, false, missing, column, `any column`, (x) and
 * f(x, name=y). */
#ifndef HBK_EXPR_SYNTAX_H
#define HBK_EXPR_SYNTAX_H

#include "base/arena.h"
#include "base/text.h"

enum {
    HBK_LONGEST_EXPRESSION = 100000, /* bytes */
    HBK_DEEPEST_EXPRESSION = 500     /* brackets, calls and operators within one another */
};

typedef enum hbk_syntax_kind {
    HBK_SYNTAX_NUMBER,   /* NaN for `missing` */
    HBK_SYNTAX_DURATION, /* `number` is in seconds */
    HBK_SYNTAX_TRUTH,    /* `number` is 1 or 0 */
    HBK_SYNTAX_TEXT,     /* also a whole number too long for a double, such as an identifier */
    HBK_SYNTAX_COLUMN,
    HBK_SYNTAX_CALL, /* an operator is a call, under its first spelling above; -x is "negative" */
} hbk_syntax_kind;

typedef struct hbk_syntax {
    hbk_syntax_kind kind;
    const char *text; /* the text, or the name of the column, or of the function in lower case */
    double number;
    struct hbk_syntax *first, *next; /* a call's arguments */
    size_t argument_count;
    const char *keyword; /* the name of an argument that was given as name=value */
    hbk_text typed;      /* this part of the expression */
    size_t depth;
} hbk_syntax;

/* The tree is in `arena`, and points into `expression`. Fails with HBK_BAD_USAGE. O(length). */
HBK_MUST_USE hbk_status hbk_parse_expression(const char *expression, hbk_arena *arena,
                                             const hbk_syntax **tree, hbk_error *error);

/* Fails with "in 'PART': ...". */
#define HBK_FAIL_IN(error, syntax, format, ...)                                                    \
    HBK_FAIL(error, HBK_BAD_USAGE, "in '%.*s': " format, HBK_QUOTE((syntax)->typed), ##__VA_ARGS__)

#endif
