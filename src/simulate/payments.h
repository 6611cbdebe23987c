/* A stream of payments whose every outcome is known, as it is or as a policy would log it. */
#ifndef HBK_SIMULATE_PAYMENTS_H
#define HBK_SIMULATE_PAYMENTS_H

#include "base/job.h"
#include "base/options.h"
#include "table/sink.h"

typedef struct hbk_payments_options {
    int64_t rows;
    double days, drift;
    bool truth, late;
    double threshold; /* NaN for no policy */
    double explore, floor;
} hbk_payments_options;

extern const hbk_option hbk_payments_options_declared[];

/* Writes the rows to `sink`, unless it is NULL, and the true figures to the job's result. Memory
 * does not grow with the rows. */
HBK_MUST_USE hbk_status hbk_simulate_payments(const hbk_job *job,
                                              const hbk_payments_options *options, hbk_sink *sink,
                                              hbk_error *error);

#endif
