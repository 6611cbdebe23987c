/* A log's seen rows with their final weights, for training in any library. */
#ifndef HBK_SAMPLE_WEIGH_H
#define HBK_SAMPLE_WEIGH_H

#include "sample/copy.h"
#include "stats/outcomes.h"

/* Reads the whole source. The weights are those with which `evaluate` counts rows. */
HBK_MUST_USE hbk_status hbk_weigh_rows(const hbk_job *job, const hbk_outcome_options *options,
                                       const char *into, hbk_source *source, hbk_sink *sink,
                                       hbk_error *error);

#endif
