#include "api/page.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Without its folders, which are no business of the page's readers. */
static const char *data_name(const hbk_argument *arguments) {
    for (; arguments && arguments->name; arguments++)
        if (strcmp(arguments->name, "data") == 0 && arguments->text)
            return basename(arguments->text);
    return NULL;
}

hbk_status hbk_begin_page(hbk_call *call, const char *path, const hbk_argument *arguments,
                          hbk_file **file, hbk_error *error) {
    hbk_result *result = call->job.result;
    const char *data = data_name(arguments);
    *file = NULL;
    result->for_page = path || call->outputs->for_page;
    result->title = hbk_arena_format(&result->arena, "holdback %s%s%s", call->operation->name,
                                     data ? " " : "", data ? data : "");
    if (!result->title)
        return HBK_OUT_OF_MEMORY(error);
    if (!path)
        return HBK_OK;
    /* So that `--report data.csv`, with the page's name forgotten, destroys nothing. */
    const char *extension = strrchr(path, '.');
    if (!extension || (strcasecmp(extension, ".html") != 0 && strcasecmp(extension, ".htm") != 0))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--report writes a page; name the file .html, not '%s'", path);
    return hbk_open_output(call, path, file, error);
}

hbk_status hbk_write_page(const hbk_result *result, hbk_file *file, hbk_error *error) {
    char *page;
    HBK_TRY(hbk_result_render(result, HBK_FORMAT_HTML, &page, error));
    const hbk_status status = hbk_file_write(file, page, strlen(page), error);
    free(page);
    return status;
}
