/* Times that are written as plain numbers, in another unit than seconds since 1970. */
#ifndef HBK_IO_TIME_UNIT_H
#define HBK_IO_TIME_UNIT_H

#include "base/error.h"

#include <stddef.h>

typedef struct hbk_time_unit hbk_time_unit;

/* The unit of this `--date-format`; NULL if that is NULL, or is a pattern. */
const hbk_time_unit *hbk_time_unit_named(const char *name);

/* Seconds since 1970. A NULL unit leaves the number as it is. */
double hbk_time_in_seconds(const hbk_time_unit *unit, double number);

/* Fails, naming the option that settles it, if these times look like numbers of another unit.
 * The caller adds the place. */
HBK_MUST_USE hbk_status hbk_check_seconds(const double *times, size_t count, hbk_error *error);

#endif
