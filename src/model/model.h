/* The one model: a featurizer, a predictor, a calibration, and what it remembers of its training.
 *
 * Whoever makes a model fills in a draft: a zeroed `hbk_model` that points into memory of their
 * own. A draft can be scored as it is. `hbk_model_copy` checks it, and gives a model that owns its
 * memory, as a loaded one does. */
#ifndef HBK_MODEL_MODEL_H
#define HBK_MODEL_MODEL_H

#include "feature/forecast.h"
#include "model/annotations.h"
#include "model/predictor.h"
#include "model/profile.h"

#include <holdback/model.h>

#include <stdatomic.h>

/* Calibration takes a probability to be at least this. */
#define HBK_LEAST_PROBABILITY 1e-6

/* Applied to probabilities after the link: each log-probability (the log-odds, for two classes) is
 * multiplied by `slope` and has its shift added. Zeroed, there is none. */
typedef struct hbk_calibration {
    double slope;
    const double *shifts; /* for each output */
} hbk_calibration;

/* Something for `inspect` to show, such as a setting or a test figure. */
typedef struct hbk_training_note {
    const char *name;
    const char *text; /* NULL for a number */
    double number;
} hbk_training_note;

/* The first member of something that is worked out from a model once, and freed with it. */
typedef struct hbk_cached {
    void (*release)(struct hbk_cached *cached);
} hbk_cached;

enum {
    HBK_CACHE_SLOTS = 8 /* score/ and explain/ number them */
};

struct hbk_model {
    hbk_model_task task;
    const char *label;          /* NULL if unknown */
    size_t class_count;         /* 0 for regression */
    const char *const *classes; /* canonical; of two, the second is the positive one */

    hbk_featurizer featurizer;
    hbk_predictor predictor;
    hbk_calibration calibration;
    hbk_forecast forecast;

    const char *learner; /* such as "forest" */
    const char *source;  /* such as "XGBoost 3.2.0"; NULL for a model trained here */
    hbk_profile profile;
    const double *importance; /* a share for each feature, or NULL */
    const hbk_training_note *notes;
    size_t note_count;
    hbk_rule_set rules;
    hbk_wording wording;

    const char *origin; /* the file that it came from, for messages; else NULL */
    hbk_text file;      /* the bytes of its file, which its arrays point into; empty in a draft */
    _Atomic(hbk_cached *) cache[HBK_CACHE_SLOTS];
    hbk_arena arena; /* empty in a draft */
};

/* Fails, as loading would, unless the draft is safe to score and explain. O(size). */
HBK_MUST_USE hbk_status hbk_model_copy(const hbk_model *draft, hbk_model **model, hbk_error *error);

/* Turns `rows` by outputs margins into answers, in place: the link, then the calibration. */
void hbk_model_respond(const hbk_model *model, size_t rows, double *values);

/* NULL until something is offered. */
hbk_cached *hbk_model_cached(const hbk_model *model, size_t slot);

/* Returns what the slot now holds. If another thread came first, `offered` is released. */
hbk_cached *hbk_model_cache(const hbk_model *model, size_t slot, hbk_cached *offered);

/* For a draft that has been scored; `hbk_model_free` does this itself. */
void hbk_model_clear_cache(hbk_model *model);

/* Makes a draft that predicts a change into a forecast of the value, by adding the last value to
 * its margin. Scoring it needs only a source that `hbk_forecast_open` has wrapped. */
HBK_MUST_USE hbk_status hbk_model_set_forecast(hbk_model *draft, const hbk_forecast *forecast,
                                               hbk_arena *arena, hbk_error *error);

/* What `inspect` shows. */
HBK_MUST_USE hbk_status hbk_model_describe(const hbk_model *model, hbk_result *result,
                                           hbk_error *error);

#endif
