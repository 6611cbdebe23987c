/* Reading a source in batches as a model needs it, and noticing what its user should know. */
#ifndef HBK_SCORE_FEED_H
#define HBK_SCORE_FEED_H

#include "base/job.h"
#include "model/model.h"

typedef struct hbk_feed {
    const hbk_model *model;
    hbk_source *source;
    bool owns_source;
    size_t rows; /* so far */
    size_t *unseen;
    hbk_overlap overlap;
} hbk_feed;

/* A batch's columns will be the model's inputs and then `extras`. An imported model without names
 * binds by position. Always close the feed, before `source`. */
HBK_MUST_USE hbk_status hbk_feed_open(const hbk_job *job, const hbk_model *model,
                                      hbk_source *source, const hbk_want *extras,
                                      size_t extra_count, hbk_feed *feed, hbk_error *error);

/* As `hbk_source_next`. */
HBK_MUST_USE hbk_status hbk_feed_next(hbk_feed *feed, const hbk_table **batch, hbk_error *error);

/* The halves of those two, for a caller that reads one source for several models, none a forecast.
 * `*wants` is what to select: the inputs, then `extras`. */
HBK_MUST_USE hbk_status hbk_feed_start(const hbk_job *job, const hbk_model *model,
                                       hbk_source *source, const hbk_want *extras,
                                       size_t extra_count, hbk_feed *feed, hbk_want **wants,
                                       hbk_error *error);
void hbk_feed_count(hbk_feed *feed, const hbk_table *inputs);

/* True if an infinite number is compared with thresholds, as the library that fitted the model
 * does. Otherwise it is missing, as it was in training. */
static inline bool hbk_compares_infinity(const hbk_model *model) {
    return model->source && model->predictor.linear.term_count == 0;
}

/* Adds the findings `unseen_levels` and `training_rows`, where they hold. */
void hbk_feed_report(const hbk_feed *feed, hbk_result *result);

void hbk_feed_close(hbk_feed *feed);

#endif
