/* Times to and from text, as seconds since 1970 in UTC. */
#ifndef HBK_IO_TIME_H
#define HBK_IO_TIME_H

#include "base/text.h"

#include <stdbool.h>

enum {
    HBK_TIME_SIZE = 32
};

/* Reads ISO 8601 and its near relatives, and other dates that can mean only one day; first of all
 * `format`, which is strptime's and may be NULL. Any date may be followed by a time of day and an
 * offset; without an offset it is in UTC. */
bool hbk_parse_time(hbk_text text, const char *format, double *seconds);

/* For a date such as 01/02/2024 or 1-2-24, the format of its year; otherwise NULL. */
const char *hbk_ambiguous_date_year(hbk_text text);

/* Writes 2024-01-31T09:30:00Z, with microseconds if there are any, and returns the length. Outside
 * the years 1 to 9999 it writes the number. */
size_t hbk_print_time(double seconds, bool date_only, char *text);

#endif
