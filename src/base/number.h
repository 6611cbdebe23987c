/* Numbers to and from text: correctly rounded, shortest, and the same in every locale. */
#ifndef HBK_BASE_NUMBER_H
#define HBK_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Room for any printed number and a terminator. */
enum {
    HBK_NUMBER_SIZE = 32
};

/* Reads the number that starts at `start`, and returns where it ends: `start` if there is none. */
const char *hbk_scan_number(const char *start, const char *end, double *value);

/* True if the whole of `text` is one finite number. */
bool hbk_parse_number(const char *text, double *value);

/* Write the shortest text that reads back as the finite `value`, and return its length. */
size_t hbk_print_number(double value, char *text);
size_t hbk_print_float(float value, char *text);

#ifdef __cplusplus
}
#endif

#endif
