#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static hbk_status create_temporary(hbk_file *file, mode_t mode, hbk_error *error) {
    for (unsigned attempt = 0;; attempt++) {
        char *name =
            hbk_arena_format(&file->arena, "%s.%d-%u.part", file->target, getpid(), attempt);
        if (!name)
            return HBK_OUT_OF_MEMORY(error);
        file->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file->descriptor >= 0) {
            file->temporary = name;
            file->owned = true;
            return HBK_OK;
        }
        if (errno != EEXIST)
            return HBK_FAIL_ERRNO(error, file->name, "write");
    }
}

hbk_status hbk_file_create(hbk_file *file, const char *path, hbk_error *error) {
    *file = (hbk_file){.name = path};
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
        file->owned = file->descriptor >= 0;
        return file->owned ? HBK_OK : HBK_FAIL_ERRNO(error, path, "write");
    }
    char resolved[PATH_MAX];
    file->target = hbk_arena_format(&file->arena, "%s", realpath(path, resolved) ? resolved : path);
    if (!file->target)
        return HBK_OUT_OF_MEMORY(error);
    HBK_TRY(create_temporary(file, exists ? 0600 : 0666, error));
    if (exists && fchmod(file->descriptor, old.st_mode & 0777) != 0)
        return HBK_FAIL_ERRNO(error, path, "keep its permissions");
    return HBK_OK;
}

hbk_file hbk_file_borrow(int descriptor, const char *name) {
    return (hbk_file){.name = name, .descriptor = descriptor};
}

hbk_status hbk_file_write(hbk_file *file, const void *bytes, size_t length, hbk_error *error) {
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(file->descriptor, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return HBK_FAIL_ERRNO(error, file->name, "write");
        done += written > 0 ? (size_t)written : 0;
        if (done < length && file->context)
            HBK_TRY(hbk_progress(file->context, NULL, 0, error));
    }
    return HBK_OK;
}

hbk_status hbk_file_commit(hbk_file *file, hbk_error *error) {
    if (!file->temporary)
        return HBK_OK;
    if (fsync(file->descriptor) != 0 || rename(file->temporary, file->target) != 0)
        return HBK_FAIL_ERRNO(error, file->name, "write");
    file->temporary = NULL;
    return HBK_OK;
}

void hbk_file_close(hbk_file *file) {
    if (file->owned)
        close(file->descriptor);
    if (file->temporary)
        unlink(file->temporary);
    hbk_arena_free(&file->arena);
    *file = (hbk_file){0};
}

hbk_status hbk_file_create_private(const char *path, const void *bytes, size_t length,
                                   hbk_error *error) {
    hbk_file file = {.name = path, .target = path};
    hbk_status status;
    HBK_TRY_OR_CLEANUP(create_temporary(&file, 0600, error));
    HBK_TRY_OR_CLEANUP(hbk_file_write(&file, bytes, length, error));
    if (fsync(file.descriptor) != 0 || (link(file.temporary, path) != 0 && errno != EEXIST))
        status = HBK_FAIL_ERRNO(error, path, "write");
cleanup:
    hbk_file_close(&file);
    return status;
}

hbk_status hbk_file_read(const char *path, size_t limit, hbk_arena *arena, hbk_text *text,
                         hbk_error *error) {
    char *bytes;
    HBK_TRY(HBK_NEW(arena, bytes, limit + 1, error));
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return HBK_FAIL_ERRNO(error, path, "read");
    *text = (hbk_text){bytes, fread(bytes, 1, limit + 1, stream)};
    hbk_status status = ferror(stream) ? HBK_FAIL_ERRNO(error, path, "read") : HBK_OK;
    fclose(stream);
    if (text->length > limit)
        status =
            HBK_FAIL(error, HBK_BAD_DATA, "%s: longer than the limit of %zu bytes", path, limit);
    return status;
}
