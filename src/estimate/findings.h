/* What a user should know before trusting a figure's interval. */
#ifndef HBK_ESTIMATE_FINDINGS_H
#define HBK_ESTIMATE_FINDINGS_H

#include "estimate/bounds.h"

/* Adds findings, and takes away an interval of no width that the data do not justify. */
void hbk_check_figure(const hbk_statistic *figure, const hbk_bounds_request *request,
                      hbk_bounded *bounded, hbk_result *result);

#endif
