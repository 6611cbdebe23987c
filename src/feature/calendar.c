#include "feature/calendar.h"

#include <math.h>
#include <stdint.h>

const char *hbk_calendar_name(hbk_calendar_part part) {
    static const char *const names[] = {"month", "day", "weekday", "hour"};
    return names[part];
}

/* By arithmetic, because `gmtime_r` takes a lock that scoring threads would fight over. */
double hbk_calendar(double seconds, hbk_calendar_part part) {
    enum {
        ERA = 146097,               /* days in 400 years, which is a whole number of weeks */
        SHIFT = 719468 + 3000 * ERA /* from a Wednesday, 1 March, long before any time allowed */
    };
    if (!(fabs(seconds) < 3.2e13))
        return NAN;
    const uint64_t second = (uint64_t)((int64_t)floor(seconds) + (int64_t)SHIFT * 86400);
    const uint32_t day = (uint32_t)(second / 86400 % ERA);
    if (part == HBK_HOUR)
        return (uint32_t)(second / 3600 % 24);
    if (part == HBK_WEEKDAY)
        return (day + 2) % 7 + 1;
    const uint32_t year = (day - day / 1460 + day / 36524 - day / (ERA - 1)) / 365;
    const uint32_t since_march = day - (365 * year + year / 4 - year / 100);
    const uint32_t month = (5 * since_march + 2) / 153;
    const uint32_t day_of_month = since_march - (153 * month + 2) / 5 + 1;
    return part == HBK_DAY ? day_of_month : (month + 2) % 12 + 1;
}
