/* Rows, groups and times that a training table and its test would have in common. Rows are compared
 * by a 64-bit hash, and all of them are. Each function adds findings, in O(cells). */
#ifndef HBK_AUDIT_REPEATS_H
#define HBK_AUDIT_REPEATS_H

#include "audit/sides.h"
#include "audit/survey.h"

/* Rows that repeat another in every ordinary column and the label, and that a split could part. */
HBK_MUST_USE hbk_status hbk_find_duplicates(const hbk_job *job, const hbk_survey *survey,
                                            hbk_error *error);

/* Rows of the second side that are in the first, and likewise its groups if both have any. */
HBK_MUST_USE hbk_status hbk_find_overlap(const hbk_job *job, const hbk_side sides[2],
                                         const char *group_name, hbk_error *error);

/* Rows of the first side that are later than the earliest of the second. */
void hbk_find_late_rows(const hbk_side sides[2], const double *const times[2],
                        const char *time_name, hbk_result *result);

#endif
