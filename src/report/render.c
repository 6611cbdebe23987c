#include "report/render.h"

#include "base/text.h"

#include <stdlib.h>

static hbk_status render_json(const hbk_result *result, char **text, hbk_error *error) {
    hbk_buffer json = {0};
    hbk_render_json(result, &json);
    const hbk_status status = hbk_buffer_check(&json, error);
    if (status != HBK_OK)
        hbk_buffer_free(&json);
    *text = json.bytes;
    return status;
}

hbk_status hbk_result_render(const hbk_result *result, hbk_format format, char **text,
                             hbk_error *error) {
    if (format == HBK_FORMAT_JSON)
        return render_json(result, text, error);
    size_t length;
    *text = NULL;
    FILE *out = open_memstream(text, &length);
    if (!out)
        return HBK_OUT_OF_MEMORY(error);
    bool whole = true;
    const locale_t locale = hbk_locale_enter();
    if (format == HBK_FORMAT_FINDINGS)
        hbk_render_findings(result, out);
    else if (format == HBK_FORMAT_HTML)
        whole = hbk_render_page(result, out);
    else
        hbk_render_text(result, out);
    hbk_locale_leave(locale);
    const bool failed = ferror(out) || !whole;
    if (fclose(out) == 0 && !failed && *text)
        return HBK_OK;
    free(*text);
    *text = NULL;
    return HBK_OUT_OF_MEMORY(error);
}
