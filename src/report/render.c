#include "report/render.h"

#include "base/text.h"

#include <stdlib.h>

hbk_status hbk_result_render(const hbk_result *result, hbk_format format, char **text,
                             hbk_error *error) {
    size_t length;
    *text = NULL;
    FILE *out = open_memstream(text, &length);
    if (!out)
        return HBK_OUT_OF_MEMORY(error);
    const locale_t locale = hbk_locale_enter();
    if (format == HBK_FORMAT_JSON)
        hbk_render_json(result, out);
    else if (format == HBK_FORMAT_FINDINGS)
        hbk_render_findings(result, out);
    else
        hbk_render_text(result, out);
    hbk_locale_leave(locale);
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed && *text)
        return HBK_OK;
    free(*text);
    *text = NULL;
    return HBK_OUT_OF_MEMORY(error);
}
