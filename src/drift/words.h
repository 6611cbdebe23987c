/* Phrases that the parts of the report share. */
#ifndef HBK_DRIFT_WORDS_H
#define HBK_DRIFT_WORDS_H

#include "report/cell.h"

/* Text that is cut if it does not fit. */
hbk_cell hbk_phrase(const char *format, ...) HBK_PRINTF(1);

/* A share, such as "4.2%" or "0.031%". */
hbk_cell hbk_percent(double share);

/* Such as "+0.012 (+0.004 to +0.020)", or with `percent`, "+1.2 points (+0.4 to +2.0)". */
hbk_cell hbk_signed_estimate(hbk_estimate change, bool percent);

#endif
