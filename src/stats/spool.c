#include "stats/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FEWEST_ROWS = 1 << 10,
    MOST_ROWS = 1 << 19,
    BUDGET = 160 << 20 /* bytes */
};

/* One block, which holds each field in turn. */
struct hbk_chunk {
    size_t first, count, capacity;
    char *block; /* NULL once it is in the file, at `first` times a row's bytes */
};

static size_t width_of(size_t field) {
    return field == HBK_FIELD(marks)    ? sizeof(uint8_t)
           : field <= HBK_FIELD(slices) ? sizeof(int32_t)
                                        : sizeof(double);
}

static size_t row_bytes(const hbk_spool *spool) {
    size_t bytes = 0;
    for (size_t field = 0; field < HBK_FIELD_COUNT; field++)
        bytes += (spool->kept >> field & 1) * width_of(field);
    return bytes;
}

static hbk_rows rows_in(const hbk_spool *spool, const struct hbk_chunk *chunk, char *block) {
    hbk_rows rows = {.first = chunk->first, .count = chunk->count};
    for (size_t field = HBK_FIELD_COUNT; field-- > 0;) { /* widest first, so that all are aligned */
        if (spool->kept >> field & 1) {
            rows.fields[field] = block;
            block += chunk->capacity * width_of(field);
        }
    }
    return rows;
}

hbk_rows hbk_rows_from(const hbk_rows *rows, size_t start, size_t most) {
    hbk_rows view = {.first = rows->first + start, .count = HBK_MIN(most, rows->count - start)};
    for (size_t field = 0; field < HBK_FIELD_COUNT; field++)
        if (rows->fields[field])
            view.fields[field] = (char *)rows->fields[field] + start * width_of(field);
    return view;
}

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/tmp";
}

static hbk_status open_file(hbk_spool *spool, hbk_error *error) {
    char *path = hbk_arena_format(spool->arena, "%s/holdback-XXXXXX", temporary_folder());
    if (!path)
        return HBK_OUT_OF_MEMORY(error);
    HBK_TRY(HBK_NEW_UNSET(spool->arena, spool->buffer, MOST_ROWS * row_bytes(spool), error));
    if ((spool->descriptor = mkostemp(path, O_CLOEXEC)) < 0)
        return HBK_FAIL_ERRNO(error, temporary_folder(), "make a temporary file (see TMPDIR)");
    spool->spilled = true;
    unlink(path);
    return HBK_OK;
}

static hbk_status transfer(const hbk_spool *spool, const struct hbk_chunk *chunk, char *block,
                           bool writing, hbk_error *error) {
    const size_t bytes = chunk->capacity * row_bytes(spool);
    for (size_t done = 0; done < bytes;) {
        const off_t place = (off_t)(chunk->first * row_bytes(spool) + done);
        const ssize_t moved = writing ? pwrite(spool->descriptor, block + done, bytes - done, place)
                                      : pread(spool->descriptor, block + done, bytes - done, place);
        if (moved <= 0)
            return HBK_FAIL_ERRNO(error, temporary_folder(),
                                  writing ? "write a temporary file (see TMPDIR)"
                                          : "read a temporary file");
        done += (size_t)moved;
    }
    return HBK_OK;
}

hbk_status hbk_spool_reserve(hbk_spool *spool, size_t count, hbk_error *error) {
    HBK_TRY(HBK_RESERVE(spool->arena, spool->chunks, spool->chunk_capacity, spool->chunk_count + 1,
                        error));
    struct hbk_chunk *chunk = &spool->chunks[spool->chunk_count];
    *chunk = (struct hbk_chunk){.first = spool->rows, .capacity = count};
    if (spool->may_spill && spool->bytes_held >= BUDGET && chunk[-1].capacity == count) {
        if (!spool->spilled)
            HBK_TRY(open_file(spool, error));
        HBK_TRY(transfer(spool, &chunk[-1], chunk[-1].block, true, error));
        chunk->block = chunk[-1].block;
        chunk[-1].block = NULL;
    } else {
        HBK_TRY(HBK_NEW_UNSET(spool->arena, chunk->block, count * row_bytes(spool), error));
        spool->bytes_held += count * row_bytes(spool);
    }
    spool->chunk_count++;
    return HBK_OK;
}

static struct hbk_chunk *last_chunk(const hbk_spool *spool) {
    return &spool->chunks[spool->chunk_count - 1];
}

hbk_status hbk_spool_extend(hbk_spool *spool, size_t wanted, hbk_rows *rows, hbk_error *error) {
    if (!spool->chunk_count || last_chunk(spool)->count == last_chunk(spool)->capacity) {
        const size_t ample = HBK_MAX(HBK_MAX(wanted, 8 * spool->rows), FEWEST_ROWS);
        HBK_TRY(hbk_spool_reserve(spool, HBK_MIN(ample, MOST_ROWS), error));
    }
    struct hbk_chunk *chunk = last_chunk(spool);
    const size_t start = chunk->count;
    chunk->count = HBK_MIN(start + wanted, chunk->capacity);
    const hbk_rows all = rows_in(spool, chunk, chunk->block);
    *rows = hbk_rows_from(&all, start, wanted);
    spool->rows += rows->count;
    return HBK_OK;
}

static inline void gather(char *to, const char *from, const uint32_t *chosen, size_t count,
                          size_t width) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, from + chosen[i] * width, width);
}

hbk_status hbk_spool_copy(hbk_spool *spool, const hbk_rows *from, const uint32_t *chosen,
                          size_t count, hbk_error *error) {
    hbk_rows to;
    for (size_t done = 0; done < count; done += to.count) {
        HBK_TRY(hbk_spool_extend(spool, count - done, &to, error));
#pragma GCC unroll 32 /* so that each width is a constant */
        for (size_t field = 0; field < HBK_FIELD_COUNT; field++)
            if (to.fields[field] && from->fields[field])
                gather(to.fields[field], from->fields[field], chosen + done, to.count,
                       width_of(field));
    }
    return HBK_OK;
}

static hbk_status go_over(const hbk_spool *spool, hbk_rows_visitor *visit, void *state,
                          bool editing, hbk_error *error) {
    for (size_t c = 0; c < spool->chunk_count; c++) {
        const struct hbk_chunk *chunk = &spool->chunks[c];
        if (!chunk->block)
            HBK_TRY(transfer(spool, chunk, spool->buffer, false, error));
        const hbk_rows rows = rows_in(spool, chunk, chunk->block ? chunk->block : spool->buffer);
        HBK_TRY(visit(state, &rows, error));
        if (!chunk->block && editing)
            HBK_TRY(transfer(spool, chunk, spool->buffer, true, error));
    }
    return HBK_OK;
}

hbk_status hbk_spool_visit(const hbk_spool *spool, hbk_rows_visitor *visit, void *state,
                           hbk_error *error) {
    return go_over(spool, visit, state, false, error);
}

hbk_status hbk_spool_edit(hbk_spool *spool, hbk_rows_visitor *edit, void *state, hbk_error *error) {
    return go_over(spool, edit, state, true, error);
}

void hbk_spool_close(hbk_spool *spool) {
    if (spool->spilled)
        close(spool->descriptor);
    spool->spilled = false;
}
