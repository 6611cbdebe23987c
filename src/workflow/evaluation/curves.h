/* An assessment's curves, and how the page draws them. */
#ifndef HBK_WORKFLOW_EVALUATION_CURVES_H
#define HBK_WORKFLOW_EVALUATION_CURVES_H

#include "stats/assess.h"

/* Adds what a page shows to the request: every curve that the task has, and the slider. */
void hbk_request_page(hbk_model_task task, hbk_request *request);

/* An object `curves` with an array for each that was requested; NULL if none was. */
hbk_value *hbk_put_curves(const hbk_request *request, const hbk_assessment *assessment,
                          hbk_value *parent);

/* Draws each estimate in a table of periods against their `start`. */
void hbk_draw_periods(hbk_value *periods);

#endif
