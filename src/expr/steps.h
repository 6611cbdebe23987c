/* The inside of a formula: a tree of steps, each of which works on a block of rows. */
#ifndef HBK_EXPR_STEPS_H
#define HBK_EXPR_STEPS_H

#include "expr/formula.h"

enum {
    HBK_MOST_OPERANDS = 3
};

/* The operands lie one after another, `count` values each, and the result replaces the first. */
typedef void hbk_apply(double *values, size_t count);

typedef struct hbk_function {
    const char *name;

    /* A letter for each operand, and one for the result:
     *     n  a number    t  a time    c  a condition
     *     a  a number or a time, as the context has it; or a condition, if the others are */
    const char *takes;
    char gives;
    hbk_apply *apply;
} hbk_function;

/* It ends with a NULL name. */
extern const hbk_function hbk_functions[];

typedef enum hbk_step {
    HBK_STEP_CONSTANT,
    HBK_STEP_APPLY,
    HBK_STEP_NUMBER_AMONG, /* whether the operand's sort key is one of `keys` */

    /* These read `column`. */
    HBK_STEP_NUMBER,
    HBK_STEP_TRUTH,
    HBK_STEP_KEY_AMONG,
    HBK_STEP_KEY_MISSING,
    HBK_STEP_SAME_KEY, /* as `other_column` */
    HBK_STEP_CONTAINS,
    HBK_STEP_STARTS_WITH,
    HBK_STEP_ENDS_WITH,
} hbk_step;

struct hbk_formula {
    hbk_step step;
    hbk_apply *apply;
    const hbk_formula *operands[HBK_MOST_OPERANDS];
    size_t height; /* how many blocks of values it needs at once, beyond its own */
    double constant;
    size_t column, other_column;
    const uint64_t *keys; /* sorted */
    size_t key_count;
    hbk_text text;
};

#endif
