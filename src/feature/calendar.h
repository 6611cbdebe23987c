/* The parts of a time, in UTC. */
#ifndef HBK_FEATURE_CALENDAR_H
#define HBK_FEATURE_CALENDAR_H

/* Model files hold these values, so new ones go at the end. */
typedef enum hbk_calendar_part {
    HBK_MONTH,   /* 1 to 12 */
    HBK_DAY,     /* 1 to 31 */
    HBK_WEEKDAY, /* Monday is 1 and Sunday 7 */
    HBK_HOUR,    /* 0 to 23 */
    HBK_CALENDAR_PARTS
} hbk_calendar_part;

/* Every part is a whole number below this. */
enum {
    HBK_CALENDAR_BOUND = 32
};

const char *hbk_calendar_name(hbk_calendar_part part);

/* NaN if `seconds` is, or lies more than a million years from 1970. */
double hbk_calendar(double seconds, hbk_calendar_part part);

#endif
