/* Every command is an operation of the library, with the same name and the same options.
 *
 *     hbk_argument arguments[] = {{.name = "data", .text = "log.csv"},
 *                                 {.name = "label", .text = "fraud"},
 *                                 {.name = "score", .text = "score"},
 *                                 {0}};
 *     hbk_outputs outputs = {0};
 *     if (hbk_run(context, "evaluate", arguments, &outputs, &error) == HBK_OK)
 *         recall = hbk_result_number(outputs.result, "metrics.recall.estimate");
 */
#ifndef HOLDBACK_OPERATION_H
#define HOLDBACK_OPERATION_H

#include <holdback/black_box.h>
#include <holdback/context.h>
#include <holdback/data.h>
#include <holdback/model.h>
#include <holdback/result.h>

/* An option and its value, which is in exactly one of the other fields. */
typedef struct hbk_argument {
    const char *name; /* as on the command line without the dashes; `_` may stand for `-` */
    const char *text; /* as it would be typed; "true" or "false" for a flag */
    struct ArrowArrayStream *stream; /* in place of a table's path; read, but not released */
    const hbk_matrix *matrix;        /* in place of a table's path */
    const hbk_model *model;          /* in place of a model's path */
    const hbk_black_box *black_box;  /* the same, for `explain` and `diagnose` */
} hbk_argument;

typedef struct hbk_outputs {
    /* Where rows go if there is no `output` argument: CSV to a descriptor that stays open, or
     * else a stream that is filled in, and that the caller releases. Both may be NULL. */
    const int *rows_descriptor;
    struct ArrowArrayStream *rows;

    /* The result will be rendered as HTML: compute what only a page shows, as `report` does. */
    bool for_page;

    /* Set on success, and the caller's to free. */
    hbk_result *result;
    hbk_model *model; /* NULL unless the operation makes one */
} hbk_outputs;

/* Runs an operation. `arguments` ends with an entry whose name is NULL. A file named by `output`
 * is replaced only on success, and then whole. */
HBK_API HBK_MUST_USE hbk_status hbk_run(hbk_context *context, const char *operation,
                                        const hbk_argument *arguments, hbk_outputs *outputs,
                                        hbk_error *error);

/* What front ends build their help and their checks from. */

typedef enum hbk_product {
    HBK_MAKES_RESULT, /* the result is the answer; rows, if any, are written only on request */
    HBK_MAKES_ROWS,
    HBK_MAKES_MODEL,
} hbk_product;

typedef struct hbk_operation_info {
    const char *name;
    const char *summary;  /* one line */
    const char *examples; /* command lines, one a line */
    hbk_product product;
} hbk_operation_info;

typedef enum hbk_option_type {
    HBK_OPTION_FLAG,
    HBK_OPTION_INTEGER,
    HBK_OPTION_NUMBER,
    HBK_OPTION_DURATION, /* a number and a unit: s, m, h, d or w */
    HBK_OPTION_TEXT,
    HBK_OPTION_CHOICE,
    HBK_OPTION_LIST,     /* names with commas between; may be repeated */
    HBK_OPTION_REPEATED, /* may be repeated; commas mean nothing */
    HBK_OPTION_INPUT,    /* a table or a model: a path, or the thing itself */
} hbk_option_type;

typedef struct hbk_option_info {
    const char *name;
    hbk_option_type type;
    const char *placeholder; /* such as COL; NULL for a flag or a choice */
    const char *help;
    const char *fallback;       /* the default, as it would be typed, or NULL */
    const char *const *choices; /* ends with NULL */
    const char *section;        /* a heading for help, or NULL */
    bool positional, required;
} hbk_option_info;

/* The operation at `index`, in order of name; NULL past the last. */
HBK_API const hbk_operation_info *hbk_operation_at(size_t index);

HBK_API HBK_MUST_USE hbk_status hbk_operation_find(const char *name,
                                                   const hbk_operation_info **operation,
                                                   hbk_error *error);

/* Describes an operation's option at `index`; false past the last. */
HBK_API bool hbk_operation_option(const hbk_operation_info *operation, size_t index,
                                  hbk_option_info *option);

#endif
