/* Three stages, each pulling from the one before: stored -> unpacked -> UTF-8. */
#include "io/bytes.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum {
    STAGE_SIZE = 32 << 10,
    POLL_MILLISECONDS = 100
};

/* The bytes from `start` to `end` await the next stage. */
typedef struct stage {
    size_t start, end;
    char bytes[STAGE_SIZE];
} stage;

struct hbk_bytes {
    hbk_context *context;
    const char *origin, *encoding;
    hbk_text_maker producer;
    int descriptor;
    bool owned, is_pipe, keeping;
    size_t first, size, position; /* `first` is where a file's descriptor stood */
    char *kept;
    size_t kept_count, kept_capacity;
    hbk_arena arena;

    bool is_gzip, mid_frame;
    z_stream gzip;
    ZSTD_DStream *zstd;
    iconv_t converter;
    stage packed, encoded, converted;
};

static hbk_status read_pipe(hbk_bytes *bytes, char *buffer, size_t size, size_t *count,
                            hbk_error *error) {
    /* Signals do not reach the pool's threads, so a wait is broken off now and then to ask. */
    for (struct pollfd waiting = {bytes->descriptor, POLLIN, 0};;) {
        const int ready = poll(&waiting, 1, POLL_MILLISECONDS);
        const ssize_t got = ready > 0 ? read(bytes->descriptor, buffer, size) : -1;
        if (got >= 0) {
            *count = (size_t)got;
            return HBK_OK;
        }
        if (ready != 0 && errno != EINTR && errno != EAGAIN)
            return HBK_FAIL_ERRNO(error, bytes->origin, "read");
        HBK_TRY(hbk_progress(bytes->context, NULL, 0, error));
    }
}

/* In this and the next stages, `*count` is 0 only at the end. */
static hbk_status read_stored(hbk_bytes *bytes, char *buffer, size_t size, size_t *count,
                              hbk_error *error) {
    if (!bytes->is_pipe) {
        const off_t offset = (off_t)(bytes->first + bytes->position);
        const ssize_t got = TEMP_FAILURE_RETRY(pread(bytes->descriptor, buffer, size, offset));
        if (got < 0)
            return HBK_FAIL_ERRNO(error, bytes->origin, "read");
        *count = (size_t)got;
    } else if (bytes->position < bytes->kept_count) {
        *count = HBK_MIN(size, bytes->kept_count - bytes->position);
        memcpy(buffer, bytes->kept + bytes->position, *count);
    } else {
        HBK_TRY(read_pipe(bytes, buffer, size, count, error));
        if (bytes->keeping) {
            HBK_TRY(HBK_RESERVE(&bytes->arena, bytes->kept, bytes->kept_capacity,
                                bytes->kept_count + *count, error));
            memcpy(bytes->kept + bytes->kept_count, buffer, *count);
            bytes->kept_count += *count;
        }
    }
    bytes->position += *count;
    return HBK_OK;
}

/* These two return NULL, or what is wrong with the data. */
static const char *step_gzip(hbk_bytes *bytes, char *buffer, size_t size, size_t *count) {
    z_stream *gzip = &bytes->gzip;
    gzip->next_in = (Bytef *)bytes->packed.bytes + bytes->packed.start;
    gzip->avail_in = (uInt)(bytes->packed.end - bytes->packed.start);
    gzip->next_out = (Bytef *)buffer;
    gzip->avail_out = (uInt)size;
    const int outcome = inflate(gzip, Z_NO_FLUSH);
    bytes->packed.start = bytes->packed.end - gzip->avail_in;
    *count = size - gzip->avail_out;
    bytes->mid_frame = outcome != Z_STREAM_END;
    if (outcome == Z_STREAM_END)
        inflateReset(gzip);
    else if (outcome != Z_OK && outcome != Z_BUF_ERROR)
        return gzip->msg ? gzip->msg : zError(outcome);
    return NULL;
}

static const char *step_zstd(hbk_bytes *bytes, char *buffer, size_t size, size_t *count) {
    ZSTD_inBuffer in = {bytes->packed.bytes, bytes->packed.end, bytes->packed.start};
    ZSTD_outBuffer out = {buffer, size, 0};
    const size_t outcome = ZSTD_decompressStream(bytes->zstd, &out, &in);
    bytes->packed.start = in.pos;
    *count = out.pos;
    bytes->mid_frame = outcome != 0;
    return ZSTD_isError(outcome) ? ZSTD_getErrorName(outcome) : NULL;
}

static hbk_status read_unpacked(hbk_bytes *bytes, char *buffer, size_t size, size_t *count,
                                hbk_error *error) {
    if (!bytes->is_gzip && !bytes->zstd)
        return read_stored(bytes, buffer, size, count, error);
    stage *packed = &bytes->packed;
    for (*count = 0; !*count;) {
        if (packed->start == packed->end) {
            packed->start = packed->end = 0;
            HBK_TRY(read_stored(bytes, packed->bytes, STAGE_SIZE, &packed->end, error));
        }
        if (!packed->end && !bytes->mid_frame)
            break;
        const char *fault = (bytes->zstd ? step_zstd : step_gzip)(bytes, buffer, size, count);
        if (!fault && !packed->end && !*count && bytes->mid_frame)
            fault = "the file is cut short";
        if (fault)
            return HBK_FAIL(error, HBK_BAD_DATA, "%s: cannot decompress: %s", bytes->origin, fault);
    }
    return HBK_OK;
}

/* Refills `converted`, which stays empty at the end. */
static hbk_status convert(hbk_bytes *bytes, hbk_error *error) {
    stage *from = &bytes->encoded, *to = &bytes->converted;
    to->start = to->end = 0;
    for (size_t added = 1; !to->end && added;) {
        size_t left = from->end - from->start, room = STAGE_SIZE;
        memmove(from->bytes, from->bytes + from->start, left);
        HBK_TRY(read_unpacked(bytes, from->bytes + left, STAGE_SIZE - left, &added, error));
        from->end = left += added;
        char *in = from->bytes, *out = to->bytes;
        const bool stopped = iconv(bytes->converter, &in, &left, &out, &room) == (size_t)-1;
        if (stopped && (errno == EILSEQ || (errno == EINVAL && !added)))
            return HBK_FAIL(error, HBK_BAD_DATA, "%s is not in %s, which --encoding names",
                            bytes->origin, bytes->encoding);
        from->start = from->end - left;
        to->end = STAGE_SIZE - room;
    }
    return HBK_OK;
}

static hbk_status read_converted(hbk_bytes *bytes, char *buffer, size_t size, size_t *count,
                                 hbk_error *error) {
    if (!bytes->encoding)
        return read_unpacked(bytes, buffer, size, count, error);
    stage *converted = &bytes->converted;
    if (converted->start == converted->end)
        HBK_TRY(convert(bytes, error));
    *count = HBK_MIN(size, converted->end - converted->start);
    memcpy(buffer, converted->bytes + converted->start, *count);
    converted->start += *count;
    return HBK_OK;
}

hbk_status hbk_bytes_read(hbk_bytes *bytes, char *buffer, size_t size, size_t *count,
                          hbk_error *error) {
    if (bytes->producer.read)
        return bytes->producer.read(bytes->producer.self, buffer, size, count, error);
    *count = 0;
    for (size_t added = 1; added && *count < size; *count += added)
        HBK_TRY(read_converted(bytes, buffer + *count, size - *count, &added, error));
    return HBK_OK;
}

static hbk_status start_unpacking(hbk_bytes *bytes, hbk_error *error) {
    char magic[4] = {0};
    size_t count;
    HBK_TRY(hbk_bytes_read(bytes, magic, sizeof magic, &count, error));
    bytes->position = 0;
    if (memcmp(magic, "\x1F\x8B", 2) == 0) {
        bytes->is_gzip = inflateInit2(&bytes->gzip, 16 + MAX_WBITS) == Z_OK;
        return bytes->is_gzip ? HBK_OK : HBK_OUT_OF_MEMORY(error);
    }
    /* The second is a frame to be skipped, with which pzstd starts. */
    if (memcmp(magic, "\x28\xB5\x2F\xFD", 4) == 0 || memcmp(magic, "\x50\x2A\x4D\x18", 4) == 0) {
        bytes->zstd = ZSTD_createDStream();
        return bytes->zstd ? HBK_OK : HBK_OUT_OF_MEMORY(error);
    }
    return HBK_OK;
}

hbk_status hbk_bytes_open(hbk_context *context, const char *path, const char *origin,
                          const char *encoding, hbk_bytes **opened, hbk_error *error) {
    hbk_bytes *bytes = *opened = calloc(1, sizeof *bytes);
    if (!bytes)
        return HBK_OUT_OF_MEMORY(error);
    bytes->context = context;
    bytes->origin = origin;
    const bool is_standard_input = strcmp(path, "-") == 0;
    bytes->descriptor = is_standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    bytes->owned = !is_standard_input && bytes->descriptor >= 0;
    struct stat status;
    if (bytes->descriptor < 0 || fstat(bytes->descriptor, &status) != 0)
        return HBK_FAIL_ERRNO(error, origin, "read");
    bytes->is_pipe = bytes->keeping = !S_ISREG(status.st_mode);
    if (!bytes->is_pipe) {
        bytes->first = (size_t)lseek(bytes->descriptor, 0, SEEK_CUR);
        bytes->size = (size_t)status.st_size - bytes->first;
    }
    HBK_TRY(start_unpacking(bytes, error));
    if (encoding && (intptr_t)(bytes->converter = iconv_open("UTF-8", encoding)) == -1)
        return HBK_FAIL(error, HBK_BAD_USAGE, "encoding: '%s' is not one that `iconv -l` lists",
                        encoding);
    bytes->encoding = encoding;
    return HBK_OK;
}

hbk_status hbk_bytes_produce(hbk_text_maker producer, hbk_bytes **bytes, hbk_error *error) {
    if (!(*bytes = calloc(1, sizeof **bytes)))
        return HBK_OUT_OF_MEMORY(error);
    (*bytes)->producer = producer;
    (*bytes)->is_pipe = true;
    return HBK_OK;
}

void hbk_bytes_rewind(hbk_bytes *bytes) {
    if (bytes->producer.rewind)
        bytes->producer.rewind(bytes->producer.self);
    bytes->position = 0;
    bytes->mid_frame = false;
    stage *const stages[] = {&bytes->packed, &bytes->encoded, &bytes->converted};
    for (size_t i = 0; i < HBK_COUNT(stages); i++)
        stages[i]->start = stages[i]->end = 0;
    if (bytes->is_gzip)
        inflateReset(&bytes->gzip);
    if (bytes->zstd)
        ZSTD_DCtx_reset(bytes->zstd, ZSTD_reset_session_only);
    if (bytes->encoding)
        iconv(bytes->converter, NULL, NULL, NULL, NULL);
}

void hbk_bytes_never_rewind(hbk_bytes *bytes) {
    bytes->keeping = false;
}

double hbk_bytes_fraction(const hbk_bytes *bytes) {
    const size_t used = bytes->position - (bytes->packed.end - bytes->packed.start);
    return bytes->is_pipe ? -1 : used < bytes->size ? (double)used / (double)bytes->size : 1;
}

void hbk_bytes_close(hbk_bytes *bytes) {
    if (!bytes)
        return;
    if (bytes->owned)
        close(bytes->descriptor);
    if (bytes->is_gzip)
        inflateEnd(&bytes->gzip);
    ZSTD_freeDStream(bytes->zstd);
    if (bytes->encoding)
        iconv_close(bytes->converter);
    hbk_arena_free(&bytes->arena);
    free(bytes);
}
