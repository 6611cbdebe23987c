/* The views of a whole model: which columns it leans on, and where it is wrong. */
#ifndef HBK_EXPLAIN_DIAGNOSIS_H
#define HBK_EXPLAIN_DIAGNOSIS_H

#include "explain/cases.h"
#include "explain/subject.h"
#include "stats/outcomes.h"

typedef struct hbk_diagnosis_options {
    int64_t sample, repeats, terms;
    double level;
} hbk_diagnosis_options;

extern const hbk_option hbk_diagnosis_options_declared[];

/* Reads `source` whole, and fills the job's result. `outcomes.task` is ignored. */
HBK_MUST_USE hbk_status hbk_diagnose(const hbk_subject *subject, hbk_source *source,
                                     hbk_outcome_options outcomes,
                                     const hbk_diagnosis_options *options, hbk_error *error);

#endif
