/* Forecasting, as a step from one table to another. Each row stays where it is, and gains columns
 * about its series' past and about the row `horizon` steps later. */
#ifndef HBK_FEATURE_FORECAST_H
#define HBK_FEATURE_FORECAST_H

#include "base/result.h"
#include "table/source.h"

enum {
    HBK_MOST_HORIZON = 1000000
};

/* Zeroed, a model is no forecast. */
typedef struct hbk_forecast {
    size_t horizon;
    const char *label, *time;
    const char *series; /* NULL for a single series */
} hbk_forecast;

/* The names of the added columns that look ahead. None of them may be a feature. They are missing
 * in the last `horizon` rows of each series. */
typedef struct hbk_forecast_columns {
    const char *change; /* the later value less this row's: the target, whose baseline is 0 */
    const char *value;  /* the later value */
    const char *time;   /* when it became known: train only on rows where this precedes the test */
} hbk_forecast_columns;

/* Opens a source with all of `source`'s columns, then the lags, then the three above; the label's
 * own column is the last known value, and a feature like any other. It reads `source` whole, and
 * does not close it. Reading adds the finding `survivors` to `result` unless that is NULL. `ahead`
 * may be NULL too. */
HBK_MUST_USE hbk_status hbk_forecast_open(const hbk_forecast *forecast, hbk_source *source,
                                          hbk_result *result, hbk_source **opened,
                                          hbk_forecast_columns *ahead, hbk_error *error);

#endif
