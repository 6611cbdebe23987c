/* A JSON or UBJSON document as a tree of json-c objects. */
#ifndef HBK_IMPORT_DOCUMENT_H
#define HBK_IMPORT_DOCUMENT_H

#include "base/arena.h"
#include "base/text.h"

#include <json.h>

#include <stdbool.h>
#include <stdint.h>

enum {
    HBK_MOST_NESTING = 32
};

/* The document refers to `bytes`, and is freed with `json_object_put`. */
HBK_MUST_USE hbk_status hbk_json_parse(hbk_text bytes, json_object **root, hbk_error *error);
HBK_MUST_USE hbk_status hbk_ubjson_parse(hbk_text bytes, json_object **root, hbk_error *error);

/* The value at a path such as "learner.objective.name", or NULL. `object` may be NULL. */
json_object *hbk_document_at(json_object *object, const char *path);

/* The text at a path, or `fallback`. */
const char *hbk_document_text(json_object *object, const char *path, const char *fallback);

/* How many objects `json_object_array_get_idx` can give; 0 for what is not an array. */
size_t hbk_document_count(json_object *array);

/* An array of numbers. UBJSON's stay packed in the file, where JSON's are an object each. */
typedef struct hbk_number_list {
    size_t count;
    json_object *array;
    const char *packed; /* big-endian, or NULL */
    char type;          /* UBJSON's mark for what is packed */
} hbk_number_list;

/* Empty for what is not an array. */
hbk_number_list hbk_document_numbers(json_object *array);

/* NaN for what is not a number. */
double hbk_listed_number(const hbk_number_list *list, size_t index);

/* Every digit is kept. False for what is not an integer. */
bool hbk_listed_integer(const hbk_number_list *list, size_t index, int64_t *integer);

#endif
