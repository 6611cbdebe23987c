/* Finding every cell of regular CSV, 64 bytes at a time. */
#ifndef HBK_IO_CSV_SCAN_H
#define HBK_IO_CSV_SCAN_H

#include "base/isa.h"
#include "io/chunks.h"

typedef struct hbk_csv_scan {
    size_t cells, lines;
    bool irregular; /* a stray quote or a bare CR, so that what was found may be wrong */
    bool has_escapes, has_breaks_in_quotes;
} hbk_csv_scan;

/* Fills `starts`, `ends` and `line_ends`, each of which has room for `length` + 32 entries. */
HBK_DECLARE_KERNEL(hbk_csv_scan, hbk_scan_csv, (hbk_chunk * chunk, char separator));

#endif
