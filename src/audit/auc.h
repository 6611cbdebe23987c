/* How well scores part two classes, with an interval that needs no resampling. */
#ifndef HBK_AUDIT_AUC_H
#define HBK_AUDIT_AUC_H

#include "base/result.h"
#include "learn/dataset.h"

/* The weighted AUC of `scores` for the rows of `data`, both of whose classes have weight, and its
 * 95% interval from each row's influence (DeLong et al. 1988). Rows that share a key in `groups`,
 * which may be NULL, count as one unit; key 0 ties no rows. O(rows). */
HBK_MUST_USE hbk_status hbk_auc_with_interval(const hbk_dataset *data, const double *scores,
                                              const uint64_t *groups, hbk_arena *arena,
                                              hbk_estimate *auc, hbk_error *error);

#endif
