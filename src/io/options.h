/* The options that settle how a table is read. */
#ifndef HBK_IO_OPTIONS_H
#define HBK_IO_OPTIONS_H

#include "base/options.h"

/* Zeroed, it holds the defaults. */
typedef struct hbk_read_options {
    bool no_header;
    const char *separator, *encoding;
    int64_t skip;
    const char *decimal, *date_format;
    hbk_list missing;
    hbk_list types; /* each COL=TYPE */
    const char *where;
} hbk_read_options;

extern const hbk_option hbk_read_options_declared[];

#endif
