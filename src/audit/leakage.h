/* The checks for what makes a test figure better than deployment will be. Each adds findings, and
 * gives a verdict to the columns that it names; a later one leaves those columns alone. */
#ifndef HBK_AUDIT_LEAKAGE_H
#define HBK_AUDIT_LEAKAGE_H

#include "audit/survey.h"

/* Runs all the checks below, and those of the table's rows in audit/repeats.h. Only if `thorough`
 * does it fit models. */
HBK_MUST_USE hbk_status hbk_find_leakage(const hbk_job *job, hbk_survey *survey, bool thorough,
                                         hbk_error *error);

/* A label that is a sum or a product of up to eight columns, in most rows. */
HBK_MUST_USE hbk_status hbk_find_formula(const hbk_job *job, hbk_survey *survey, hbk_error *error);

/* A class that is a function of two or three columns. */
HBK_MUST_USE hbk_status hbk_find_rule(const hbk_job *job, hbk_survey *survey, hbk_error *error);

/* Labels that follow the order of the rows or a time column, when a split would be at random. */
HBK_MUST_USE hbk_status hbk_find_order(const hbk_job *job, const hbk_survey *survey,
                                       hbk_error *error);

/* A finding of the kind `leakage` that names several columns, and says how to leave them out. */
HBK_MUST_USE hbk_status hbk_report_together(const hbk_job *job, hbk_surveyed *const *columns,
                                            size_t count, const char *seen, hbk_error *error);

/* A column that alone or with others explains this much gives the label away. */
#define HBK_GIVES_AWAY 0.95

#endif
