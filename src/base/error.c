#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void hbk_error_set(hbk_error *error, const char *format, ...) {
    /* A copy, because the arguments may quote the message that is being replaced. */
    hbk_error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    hbk_make_printable(fresh.message);
    *error = fresh;
}

void hbk_error_from_errno(hbk_error *error, const char *path, const char *verb) {
    char cause[128];
    hbk_error_set(error, "%s: cannot %s: %s", path, verb, strerror_r(errno, cause, sizeof cause));
}

hbk_status hbk_error_within(hbk_error *error, hbk_status status, const char *place) {
    if (status != HBK_OK)
        hbk_error_set(error, "%s: %s", place, error->message);
    return status;
}
