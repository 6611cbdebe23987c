/* Raising and passing on errors. */
#ifndef HBK_BASE_ERROR_H
#define HBK_BASE_ERROR_H

#include <holdback/status.h>

#define HBK_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define HBK_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HBK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HBK_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Returns from the calling function if `call` fails. */
#define HBK_TRY(call)                                                                              \
    do {                                                                                           \
        const hbk_status tried = (call);                                                           \
        if (tried != HBK_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* The same for a function that has a variable `status` and a label `cleanup`. */
#define HBK_TRY_OR_CLEANUP(call)                                                                   \
    do {                                                                                           \
        status = (call);                                                                           \
        if (status != HBK_OK)                                                                      \
            goto cleanup;                                                                          \
    } while (0)

/* `return HBK_FAIL(error, HBK_BAD_DATA, "%s is empty", path);` */
#define HBK_FAIL(error, status, ...) (hbk_error_set((error), __VA_ARGS__), (status))
#define HBK_OUT_OF_MEMORY(error) HBK_FAIL((error), HBK_NO_MEMORY, "out of memory")

/* Fails with "PATH: cannot VERB: " and what `errno` says. */
#define HBK_FAIL_ERRNO(error, path, verb) (hbk_error_from_errno(error, path, verb), HBK_IO_FAILED)

/* The message becomes one printable line, whatever users' text it quotes. */
void hbk_error_set(hbk_error *error, const char *format, ...) HBK_PRINTF(2);
void hbk_error_from_errno(hbk_error *error, const char *path, const char *verb);

/* Puts "PLACE: " before the message, if `status` is a failure, and returns `status`. */
HBK_MUST_USE hbk_status hbk_error_within(hbk_error *error, hbk_status status, const char *place);

#endif
