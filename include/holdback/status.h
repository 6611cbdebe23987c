/* How every call reports failure: a status, and a message in a buffer that the caller owns. */
#ifndef HOLDBACK_STATUS_H
#define HOLDBACK_STATUS_H

#define HBK_VERSION "0.1.0"

#ifdef __cplusplus
#define HBK_API extern "C" __attribute__((visibility("default")))
#else
#define HBK_API __attribute__((visibility("default")))
#endif
#define HBK_MUST_USE __attribute__((warn_unused_result))

typedef enum hbk_status {
    HBK_OK = 0,
    HBK_BAD_DATA,  /* a table or a model that cannot be used as asked */
    HBK_BAD_USAGE, /* an unknown option, a value out of range, options that contradict */
    HBK_IO_FAILED,
    HBK_NO_MEMORY,
    HBK_CANCELLED,
    HBK_CONFLICT, /* an id that was decided before, with other content */
} hbk_status;

/* One line of UTF-8 that names the place and the cause. Set only when a call fails. */
typedef struct hbk_error {
    char message[1024];
} hbk_error;

#endif
