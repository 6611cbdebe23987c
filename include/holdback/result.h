/* The one document that an operation returns, and its renderings. */
#ifndef HOLDBACK_RESULT_H
#define HOLDBACK_RESULT_H

#include <holdback/status.h>

#include <stdbool.h>

typedef struct hbk_result hbk_result;

typedef enum hbk_format {
    HBK_FORMAT_TEXT,     /* for a terminal, without the findings */
    HBK_FORMAT_FINDINGS, /* the findings alone, one a line */
    HBK_FORMAT_JSON,     /* everything, as one object */
    HBK_FORMAT_HTML,     /* a page with charts, which needs no other file */
} hbk_format;

/* Sets `*text` to a string that the caller releases with `free`. */
HBK_API HBK_MUST_USE hbk_status hbk_result_render(const hbk_result *result, hbk_format format,
                                                  char **text, hbk_error *error);

/* The number at a path into the JSON, such as "metrics.recall.low" or "folds.0.rows"; else NaN. */
HBK_API double hbk_result_number(const hbk_result *result, const char *path);

/* The text at a path, which lives as long as the result; else NULL. */
HBK_API const char *hbk_result_text(const hbk_result *result, const char *path);

/* False if the operation was given `fail-on`, and a finding is that severe or more. */
HBK_API bool hbk_result_passed(const hbk_result *result);

HBK_API void hbk_result_free(hbk_result *result);

#endif
