/* Which byte separates a CSV file's cells. */
#ifndef HBK_IO_SEPARATOR_H
#define HBK_IO_SEPARATOR_H

#include "io/chunks.h"

/* Reads the value of `--separator`. */
HBK_MUST_USE hbk_status hbk_parse_separator(const char *text, char *separator, hbk_error *error);

/* Of tab, semicolon, bar, comma and spaces, the one that gives the chunk's first rows the most
 * even number of cells; a comma for a single column. */
HBK_MUST_USE hbk_status hbk_find_separator(hbk_chunk *chunk, char *separator, hbk_error *error);

#endif
