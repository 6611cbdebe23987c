#include "drift/words.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

hbk_cell hbk_phrase(const char *format, ...) {
    hbk_cell cell;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell.text, sizeof cell.text, format, arguments);
    va_end(arguments);
    return cell;
}

/* Enough to show two significant digits. */
static int decimals_for(double size) {
    return size > 1e-12 ? HBK_MAX(0, 1 - (int)floor(log10(size))) : 0;
}

hbk_cell hbk_percent(double share) {
    const double nearer_end = 100 * fmin(share, 1 - share);
    return hbk_phrase("%.*f%%", decimals_for(nearer_end), 100 * share);
}

hbk_cell hbk_signed_estimate(hbk_estimate change, bool percent) {
    const double scale = percent ? 100 : 1;
    const int decimals = decimals_for(scale * (change.high - change.low));
    return hbk_phrase("%+.*f%s (%+.*f to %+.*f)", decimals, scale * change.estimate,
                      percent ? " points" : "", decimals, scale * change.low, decimals,
                      scale * change.high);
}
