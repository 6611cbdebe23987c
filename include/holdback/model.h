/* A trained or imported model. It is immutable, so any number of threads may use it at once. */
#ifndef HOLDBACK_MODEL_H
#define HOLDBACK_MODEL_H

#include <holdback/status.h>

#include <stddef.h>

typedef struct hbk_model hbk_model;

/* Reads a model of Holdback's, XGBoost's or LightGBM's. A damaged file is refused, and no file can
 * give a model that is unsafe to use. */
HBK_API HBK_MUST_USE hbk_status hbk_model_load(const char *path, hbk_model **model,
                                               hbk_error *error);

/* The same from a file's contents, which the model does not keep. */
HBK_API HBK_MUST_USE hbk_status hbk_model_from_bytes(const void *bytes, size_t length,
                                                     hbk_model **model, hbk_error *error);

/* Replaces the file whole, or not at all. */
HBK_API HBK_MUST_USE hbk_status hbk_model_save(const hbk_model *model, const char *path,
                                               hbk_error *error);

/* Sets `*bytes` to what the file would hold; the caller releases it with `free`. */
HBK_API HBK_MUST_USE hbk_status hbk_model_to_bytes(const hbk_model *model, void **bytes,
                                                   size_t *length, hbk_error *error);

HBK_API void hbk_model_free(hbk_model *model);

/* Texts below live as long as the model, and are NULL where an index is past the last. */

/* "binary", "multiclass" or "regression". */
HBK_API const char *hbk_model_task_name(const hbk_model *model);

/* The column that it was trained to predict, or NULL if that is unknown. */
HBK_API const char *hbk_model_label(const hbk_model *model);

/* None for regression. Of two classes, the second is the positive one. */
HBK_API size_t hbk_model_class_count(const hbk_model *model);
HBK_API const char *hbk_model_class(const hbk_model *model, size_t index);

/* The columns that it reads. A type is "number", "category", "text" or "time". */
HBK_API size_t hbk_model_input_count(const hbk_model *model);
HBK_API const char *hbk_model_input_name(const hbk_model *model, size_t input);
HBK_API const char *hbk_model_input_type(const hbk_model *model, size_t input);

/* The level that a category gives the code `code`. */
HBK_API const char *hbk_model_input_level(const hbk_model *model, size_t input, size_t code);

#endif
