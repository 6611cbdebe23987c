/* Putting an assessment into the result. */
#ifndef HBK_WORKFLOW_EVALUATION_REPORT_H
#define HBK_WORKFLOW_EVALUATION_REPORT_H

#include "workflow/evaluation/evaluation.h"

/* The whole log's values and tables; its leading sentences; and its findings. */
HBK_MUST_USE hbk_status hbk_report_evaluation(const hbk_evaluation *evaluation,
                                              const hbk_assessment *assessment, hbk_error *error);
void hbk_summarise_evaluation(const hbk_evaluation *evaluation, const hbk_assessment *assessment);
void hbk_add_evaluation_findings(const hbk_evaluation *evaluation,
                                 const hbk_assessment *assessment);

/* A line of the table of slices, which also holds all of the slice's metrics. */
void hbk_report_slice(const hbk_evaluation *evaluation, const hbk_assessment *assessment,
                      hbk_value *line);

/* An object with each requested metric that has a figure; plain numbers if no bounds were asked. */
hbk_value *hbk_put_figures(hbk_value *parent, const char *key, const hbk_request *request,
                           const hbk_assessment *assessment, hbk_measure_kind measure,
                           hbk_subject subject);

/* A metric's estimate at one cut, class or band. */
void hbk_put_part(hbk_value *parent, const hbk_assessment *assessment, const hbk_metric *metric,
                  hbk_section within, size_t index);

/* The difference that decides between two models; NULL if no requested metric can. */
const hbk_figure *hbk_deciding_figure(const hbk_evaluation *evaluation,
                                      const hbk_assessment *assessment);

/* Of the other model: "better", "worse" or "cannot tell yet"; NULL if neither way is better. */
const char *hbk_verdict_of(const hbk_figure *difference);

static inline double hbk_effective_rows(const hbk_assessment *assessment) {
    const hbk_weight_summary *weights = &assessment->tally.weights;
    return weights->squares > 0 ? weights->total * weights->total / weights->squares : 0;
}

#endif
