#include "api/models.h"

#include "api/inputs.h"
#include "explain/subject.h"
#include "import/import.h"
#include "model/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool starts_as_model(hbk_text start) {
    start.length = HBK_MIN(start.length, HBK_IMPORT_PROBE);
    return hbk_model_recognises(start) || hbk_import_recognises(start);
}

/* `file` is a block of `arena`, which a model of ours takes over. */
static hbk_status parse(hbk_text file, const hbk_import_names *names, hbk_arena *arena,
                        hbk_model **model, hbk_error *error) {
    if (!starts_as_model(file))
        return HBK_FAIL(error, HBK_BAD_DATA, "%s",
                        file.length ? "this is not a model of Holdback's, XGBoost's or LightGBM's"
                                    : "the model is empty");
    if (!hbk_model_recognises(file))
        return hbk_import(file, names, model, error);
    return hbk_model_decode(file, arena, model, error);
}

/* Read, not mapped, so that nothing done to the file later can reach a model that was checked.
 * Stops early on what is no model, which may be a huge table given in a model's place. */
static hbk_status read_file(int descriptor, const char *path, hbk_arena *arena, hbk_text *file,
                            hbk_error *error) {
    struct stat status;
    const size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    char *bytes = NULL;
    size_t capacity = 0, length = 0;
    for (ssize_t got = 1; got != 0;) {
        const bool probed = length >= HBK_IMPORT_PROBE;
        if (probed && !starts_as_model((hbk_text){bytes, length}))
            break;
        HBK_TRY(HBK_RESERVE(arena, bytes, capacity,
                            (probed ? HBK_MAX(size, length) : HBK_IMPORT_PROBE) + 1, error));
        got = read(descriptor, bytes + length, capacity - length);
        if (got < 0 && errno != EINTR)
            return HBK_FAIL_ERRNO(error, path, "read");
        length += got > 0 ? (size_t)got : 0;
    }
    *file = (hbk_text){bytes, length};
    return HBK_OK;
}

static hbk_status set_origin(hbk_model **model, const char *path, hbk_error *error) {
    (*model)->origin = hbk_arena_text(&(*model)->arena, path, strlen(path));
    if ((*model)->origin)
        return HBK_OK;
    hbk_model_free(*model);
    *model = NULL;
    return HBK_OUT_OF_MEMORY(error);
}

hbk_status hbk_model_load_named(const char *path, const hbk_import_names *names, hbk_model **model,
                                hbk_error *error) {
    *model = NULL;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return HBK_FAIL_ERRNO(error, path, "read");
    const locale_t locale = hbk_locale_enter();
    hbk_arena arena = {0};
    hbk_text file;
    hbk_status status;
    HBK_TRY_OR_CLEANUP(read_file(descriptor, path, &arena, &file, error));
    status = parse(file, names, &arena, model, error);
    if (status == HBK_OK)
        status = set_origin(model, path, error);
    status = hbk_error_within(error, status, path);
cleanup:
    hbk_arena_free(&arena);
    hbk_locale_leave(locale);
    close(descriptor);
    return status;
}

hbk_status hbk_model_load(const char *path, hbk_model **model, hbk_error *error) {
    return hbk_model_load_named(path, NULL, model, error);
}

hbk_status hbk_model_from_bytes(const void *bytes, size_t length, hbk_model **model,
                                hbk_error *error) {
    hbk_arena arena = {0};
    *model = NULL;
    const hbk_text file = {hbk_arena_text(&arena, bytes, length), length};
    if (!file.bytes)
        return HBK_OUT_OF_MEMORY(error);
    const locale_t locale = hbk_locale_enter();
    const hbk_status status = parse(file, NULL, &arena, model, error);
    hbk_locale_leave(locale);
    hbk_arena_free(&arena);
    return status;
}

hbk_status hbk_model_save(const hbk_model *model, const char *path, hbk_error *error) {
    hbk_file file = {0};
    hbk_status status;
    HBK_TRY_OR_CLEANUP(hbk_file_create(&file, path, error));
    HBK_TRY_OR_CLEANUP(hbk_file_write(&file, model->file.bytes, model->file.length, error));
    HBK_TRY_OR_CLEANUP(hbk_file_commit(&file, error));
cleanup:
    hbk_file_close(&file);
    return status;
}

static void release_model(void *model) {
    hbk_model_free(model);
}

hbk_status hbk_open_model(hbk_call *call, const hbk_argument *argument, const hbk_model **model,
                          hbk_error *error) {
    *model = argument->model;
    if (*model)
        return HBK_OK;
    if (!argument->text)
        return HBK_FAIL(error, HBK_BAD_USAGE, "'%s' must be a model, not %s", argument->name,
                        argument->black_box ? "a black box" : "a table");
    hbk_model *loaded;
    HBK_TRY(hbk_model_load(argument->text, &loaded, error));
    *model = loaded;
    return hbk_close_later(call, release_model, loaded, error);
}

hbk_status hbk_open_model_or_box(hbk_call *call, const hbk_argument *argument,
                                 const hbk_model **model, hbk_error *error) {
    return argument->black_box
               ? hbk_black_box_outline(argument->black_box, call->job.arena, model, error)
               : hbk_open_model(call, argument, model, error);
}

bool hbk_is_model(const hbk_argument *argument) {
    struct stat status;
    if (!argument->text || stat(argument->text, &status) != 0 || !S_ISREG(status.st_mode))
        return argument->model != NULL;
    const int descriptor = open(argument->text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char start[HBK_IMPORT_PROBE];
    const ssize_t length = read(descriptor, start, sizeof start);
    close(descriptor);
    return length > 0 && starts_as_model((hbk_text){start, (size_t)length});
}

hbk_status hbk_deliver_model(hbk_call *call, const hbk_model *draft, hbk_file *file,
                             hbk_error *error) {
    HBK_TRY(hbk_model_copy(draft, &call->outputs->model, error));
    const hbk_text bytes = call->outputs->model->file;
    return file ? hbk_file_write(file, bytes.bytes, bytes.length, error) : HBK_OK;
}
