#include "io/time_unit.h"

#include "base/arena.h"

#include <math.h>
#include <string.h>

struct hbk_time_unit {
    const char *name;
    double start_of_1970, in_a_second, seconds_each;
};

static const hbk_time_unit UNITS[] = {{"unix", 0, 1, 1},
                                      {"unix-ms", 0, 1e3, 1},
                                      {"unix-us", 0, 1e6, 1},
                                      {"unix-ns", 0, 1e9, 1},
                                      {"excel", 25569, 1, 86400}};

/* As seconds, the first three lie past the year 9999, and the others in 1970. */
static const struct {
    const char *format, *meaning;
    double least, most;
} LOOKALIKES[] = {{"unix-ns", "nanoseconds since 1970", 2.6e17, INFINITY},
                  {"unix-us", "microseconds since 1970", 2.6e14, INFINITY},
                  {"unix-ms", "milliseconds since 1970", 2.6e11, INFINITY},
                  {"%Y%m%d", "a year, a month and a day", 19000101, 21001231},
                  {"excel", "a spreadsheet's count of days", 20000, 60000}};

const hbk_time_unit *hbk_time_unit_named(const char *name) {
    for (size_t i = 0; name && i < HBK_COUNT(UNITS); i++)
        if (strcmp(name, UNITS[i].name) == 0)
            return &UNITS[i];
    return NULL;
}

double hbk_time_in_seconds(const hbk_time_unit *unit, double number) {
    return unit ? (number - unit->start_of_1970) * unit->seconds_each / unit->in_a_second : number;
}

hbk_status hbk_check_seconds(const double *times, size_t count, hbk_error *error) {
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        least = times[i] < least ? times[i] : least;
        most = times[i] > most ? times[i] : most;
    }
    for (size_t i = 0; i < HBK_COUNT(LOOKALIKES); i++)
        if (most >= LOOKALIKES[i].least && most <= LOOKALIKES[i].most &&
            (least >= LOOKALIKES[i].least || isinf(LOOKALIKES[i].most)))
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "the time %.0f looks like %s; add --date-format %s if it is, or "
                            "--date-format unix if it counts seconds",
                            most, LOOKALIKES[i].meaning, LOOKALIKES[i].format);
    return HBK_OK;
}
