/* Cutting a span of time into periods: of the calendar in UTC, or of a fixed length. */
#ifndef HBK_WORKFLOW_EVALUATION_PERIODS_H
#define HBK_WORKFLOW_EVALUATION_PERIODS_H

#include "base/error.h"
#include "report/cell.h"

/* One of the two lengths is above 0. */
typedef struct hbk_period {
    const char *name;
    double seconds;
    int months;
} hbk_period;

/* Reads hour, day, week, month, quarter, year or a duration. */
HBK_MUST_USE hbk_status hbk_period_read(const char *text, hbk_period *period, hbk_error *error);

/* The shortest named period that cuts the span into a short table; false if none does. */
bool hbk_period_choose(double earliest, double latest, hbk_period *period);

/* The start of the period that is `later` periods after the one that holds `time`. Weeks start on
 * Monday. NaN for a time that no calendar holds. */
double hbk_period_start(hbk_period period, double time, int later);

/* As a date, with the time of day if the period needs it; a small number as it is. */
hbk_cell hbk_period_label(hbk_period period, double start);

#endif
