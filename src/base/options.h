/* Options are declared once, in a table beside the struct that they fill. Flags, help, the man
 * page, completion and Python's keywords all come from these tables.
 *
 *     const hbk_option hbk_forest_options_declared[] = {
 *         {"trees", HBK_OPTION_INTEGER, offsetof(hbk_forest_options, trees), "N",
 *          "how many trees to grow", .fallback = "100", .least = 1, .most = 1e5},
 *         {0},
 *     };
 *
 * | type      | field            | with no value and no fallback |
 * | FLAG      | bool             | false                         |
 * | INTEGER   | int64_t          | HBK_UNSET                     |
 * | NUMBER    | double           | NaN                           |
 * | DURATION  | double (seconds) | NaN                           |
 * | TEXT      | const char *     | NULL                          |
 * | CHOICE    | an enum or int   | HBK_UNSET                     |
 * | LIST      | hbk_list         | empty                         |
 * | REPEATED  | hbk_list         | empty                         |
 * | INPUT     | hbk_argument     | all NULL                      |
 */
#ifndef HBK_BASE_OPTIONS_H
#define HBK_BASE_OPTIONS_H

#include "base/arena.h"

#include <holdback/operation.h>

enum {
    HBK_UNSET = -1
};

typedef struct hbk_list {
    const char **items;
    size_t count, capacity;
} hbk_list;

typedef struct hbk_option {
    const char *name;
    hbk_option_type type;
    size_t offset;
    const char *placeholder;
    const char *help;
    const char *fallback;
    const char *const *choices;
    double least, most; /* both 0: any value */
    bool exclusive;     /* the ends of the range are not allowed */
    bool positional, required;

    /* An entry with `members` stands for the options of a struct within this one, at `offset`,
     * and its name is their heading in help. */
    const struct hbk_option *members;
    const char *only;  /* such as "label,weight": offer just these members */
    const char *needs; /* these members are required */
} hbk_option;

#define HBK_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Sets every field of `values` to its default. */
void hbk_options_reset(const hbk_option *declared, void *values);

/* Sets one option. Text is borrowed, and lists are kept in `arena`. */
HBK_MUST_USE hbk_status hbk_options_set(const hbk_option *declared, void *values,
                                        const hbk_argument *argument, hbk_arena *arena,
                                        hbk_error *error);

/* Resets, sets each of `arguments`, and checks that none is left out that is required. */
HBK_MUST_USE hbk_status hbk_options_parse(const hbk_option *declared, void *values,
                                          const hbk_argument *arguments, hbk_arena *arena,
                                          hbk_error *error);

/* One option on offer, with groups unfolded. */
typedef struct hbk_offered {
    const hbk_option *option;
    size_t offset; /* from the start of the outermost struct */
    const char *section;
    bool required;
} hbk_offered;

/* False past the last. O(index). */
bool hbk_options_at(const hbk_option *declared, size_t index, hbk_offered *offered);

/* Reads "90s", "15m", "1.5h", "60d" or "2w". */
HBK_MUST_USE hbk_status hbk_parse_duration(const char *text, double *seconds, hbk_error *error);

static inline bool hbk_argument_given(const hbk_argument *argument) {
    return argument->name != NULL;
}

#endif
