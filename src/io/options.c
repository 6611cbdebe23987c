#include "io/options.h"

#include <math.h>

#define FIELD(name) offsetof(hbk_read_options, name)

const hbk_option hbk_read_options_declared[] = {
    {"where", HBK_OPTION_TEXT, FIELD(where), "EXPR", "keep only the rows where this holds"},
    {"no-header", HBK_OPTION_FLAG, FIELD(no_header), NULL,
     "the first line is a row; name the columns c1, c2, ..."},
    {"separator", HBK_OPTION_TEXT, FIELD(separator), "CHAR",
     "one character, 'tab' or 'space'; without it, found from the first lines"},
    {"encoding", HBK_OPTION_TEXT, FIELD(encoding), "NAME",
     "such as windows-1252 or utf-16, for a file that is not UTF-8"},
    {"skip", HBK_OPTION_INTEGER, FIELD(skip), "N", "how many lines come before the table",
     .fallback = "0", .most = INFINITY},
    {"decimal", HBK_OPTION_TEXT, FIELD(decimal), ".|,",
     "the decimal mark; the other one then separates thousands"},
    {"missing", HBK_OPTION_REPEATED, FIELD(missing), "TEXT",
     "a cell that means missing, beside empty, NA, null, ? and the like"},
    {"date-format", HBK_OPTION_TEXT, FIELD(date_format), "FORMAT",
     "such as %d/%m/%Y, for dates that do not start with the year"},
    {"type", HBK_OPTION_REPEATED, FIELD(types), "COL=TYPE",
     "read a column as number, category, text or time"},
    {0},
};
