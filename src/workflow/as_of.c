#include "workflow/as_of.h"

#include "io/cell.h"

#include <math.h>

hbk_status hbk_read_as_of(const hbk_roles *roles, double *seconds, hbk_error *error) {
    *seconds = NAN;
    if (!roles->as_of)
        return HBK_OK;
    if (!hbk_cell_time(NULL, hbk_text_of(roles->as_of), seconds) || isnan(*seconds))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--as-of takes a time such as 2024-06-30 or 2024-06-30T12:00:00, not '%s'",
                        roles->as_of);
    return HBK_OK;
}
