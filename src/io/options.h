/* The options that settle how a table is read. */
#ifndef HBK_IO_OPTIONS_H
#define HBK_IO_OPTIONS_H

#include "io/cell.h"
#include "table/source.h"

/* Zeroed, it holds the defaults. */
typedef struct hbk_read_options {
    bool no_header, header;
    const char *separator, *encoding;
    int64_t skip;
    const char *decimal, *date_format;
    hbk_list missing;
    hbk_list types; /* each COL=TYPE */
    const char *where;
    const struct hbk_text_maker *producer; /* no option: text to read in place of the file's */
} hbk_read_options;

extern const hbk_option hbk_read_options_declared[];

/* Checks the options that say how values are spelled. */
HBK_MUST_USE hbk_status hbk_read_spelling(const hbk_read_options *options, hbk_spelling *spelling,
                                          hbk_error *error);

/* Sets `source->declared` from `options->types`. */
HBK_MUST_USE hbk_status hbk_declare_types(const hbk_read_options *options, hbk_source *source,
                                          hbk_error *error);

#endif
