#include "workflow/evaluation/periods.h"

#include "base/options.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
    WEEK = 7 * DAY,
    FIRST_MONDAY = 4 * DAY,
    MOST_CHOSEN = 16
};

/* Times nearer to 0 are taken for counts of seconds or steps, and farther ones are no dates. */
#define NEAREST_DATE 1e8
#define FARTHEST_DATE 1e11

static const hbk_period named[] = {{"hour", HOUR},           {"day", DAY},
                                   {"week", WEEK},           {"month", .months = 1},
                                   {"quarter", .months = 3}, {"year", .months = 12}};

hbk_status hbk_period_read(const char *text, hbk_period *period, hbk_error *error) {
    for (size_t i = 0; i < HBK_COUNT(named); i++) {
        *period = named[i];
        if (strcmp(text, period->name) == 0)
            return HBK_OK;
    }
    *period = (hbk_period){text};
    if (hbk_parse_duration(text, &period->seconds, error) == HBK_OK && period->seconds > 0)
        return HBK_OK;
    return HBK_FAIL(
        error, HBK_BAD_USAGE,
        "--period takes hour, day, week, month, quarter, year, a length such as 3d, auto "
        "or none; not '%.60s'",
        text);
}

bool hbk_period_choose(double earliest, double latest, hbk_period *period) {
    for (size_t i = 0; i < HBK_COUNT(named); i++) {
        *period = named[i];
        if (hbk_period_start(*period, earliest, MOST_CHOSEN) > latest)
            return hbk_period_start(*period, earliest, 1) <= latest;
    }
    return false;
}

static bool to_calendar(double time, struct tm *parts) {
    return fabs(time) < FARTHEST_DATE && gmtime_r(&(time_t){(time_t)floor(time)}, parts);
}

double hbk_period_start(hbk_period period, double time, int later) {
    if (!period.months) {
        const double origin = period.seconds == WEEK ? FIRST_MONDAY : 0;
        return origin + (floor((time - origin) / period.seconds) + later) * period.seconds;
    }
    struct tm parts;
    if (!to_calendar(time, &parts))
        return NAN;
    struct tm start = {.tm_year = parts.tm_year,
                       .tm_mon = (parts.tm_mon / period.months + later) * period.months,
                       .tm_mday = 1};
    return (double)timegm(&start);
}

hbk_cell hbk_period_label(hbk_period period, double start) {
    struct tm parts;
    hbk_cell label = hbk_readable(start);
    if ((!period.months && fabs(start) < NEAREST_DATE) || !to_calendar(start, &parts))
        return label;
    if (fmod(period.seconds, DAY) == 0)
        strftime(label.text, sizeof label.text, "%Y-%m-%d", &parts);
    else
        strftime(label.text, sizeof label.text, "%Y-%m-%d %H:%M:%S", &parts);
    return label;
}
