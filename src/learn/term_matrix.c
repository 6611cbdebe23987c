#include "learn/term_matrix.h"

#include "base/sort.h"
#include "feature/vocabulary.h"

enum {
    MOST_CANDIDATES = 1 << 22 /* a term first met after so many others is a rare one */
};

typedef struct candidate {
    size_t last_entry; /* plus one */
    uint32_t rows, column;
} candidate;

/* Until the terms are chosen, an entry's column is its code in `all`. */
typedef struct collector {
    hbk_arena *arena;
    hbk_dictionary all;
    candidate *candidates;
    hbk_sparse_entry *entries;
    size_t candidate_capacity, entry_capacity, entry_count;
    size_t row_start, row_terms;
    hbk_status status;
    hbk_error *error;
} collector;

static hbk_status count_term(collector *c, hbk_text term) {
    const size_t known = c->all.count;
    int32_t code;
    if (known < MOST_CANDIDATES)
        HBK_TRY(hbk_dictionary_add(&c->all, c->arena, term, &code, c->error));
    else if ((code = hbk_dictionary_find(&c->all, term)) < 0)
        return HBK_OK;
    if (c->all.count > known) {
        HBK_TRY(HBK_RESERVE(c->arena, c->candidates, c->candidate_capacity, known + 1, c->error));
        c->candidates[code] = (candidate){0};
    }
    candidate *seen = &c->candidates[code];
    if (seen->last_entry <= c->row_start) {
        HBK_TRY(HBK_RESERVE(c->arena, c->entries, c->entry_capacity, c->entry_count + 1, c->error));
        c->entries[c->entry_count++] = (hbk_sparse_entry){(uint32_t)code, 0};
        seen->last_entry = c->entry_count;
        seen->rows++;
    }
    c->entries[seen->last_entry - 1].value++;
    return HBK_OK;
}

static void collect(void *user, hbk_text term) {
    collector *c = user;
    c->row_terms++;
    if (c->status == HBK_OK)
        c->status = count_term(c, term);
}

static hbk_status choose_terms(collector *c, size_t rows, size_t most_terms,
                               hbk_term_matrix *matrix, hbk_error *error) {
    uint64_t *keys;
    uint32_t *order;
    size_t count = 0;
    HBK_TRY(HBK_NEW_UNSET(c->arena, keys, c->all.count, error));
    HBK_TRY(HBK_NEW_UNSET(c->arena, order, c->all.count, error));
    for (uint32_t code = 0; code < c->all.count; code++) {
        keys[count] = rows - c->candidates[code].rows;
        order[count] = code;
        count += c->candidates[code].rows > 1;
    }
    HBK_TRY(hbk_sort_keys(keys, order, count, error));
    matrix->columns = 1 + HBK_MIN(count, most_terms);
    HBK_TRY(HBK_NEW(c->arena, matrix->terms, matrix->columns, error));
    HBK_TRY(HBK_NEW(c->arena, matrix->counts, matrix->columns, error));
    HBK_TRY(HBK_NEW(c->arena, matrix->rarities, matrix->columns, error));
    for (uint32_t j = 1; j < matrix->columns; j++) {
        candidate *chosen = &c->candidates[order[j - 1]];
        chosen->column = j;
        matrix->terms[j] = hbk_dictionary_level(&c->all, (int32_t)order[j - 1]);
        matrix->counts[j] = chosen->rows;
        matrix->rarities[j] =
            (float)(log(1 + (double)rows / chosen->rows) / log(1 + (double)rows / 2));
    }
    return HBK_OK;
}

static void keep_chosen(const collector *c, size_t table_rows, hbk_term_matrix *matrix) {
    size_t kept = 0;
    for (size_t row = 0, at = 0; row < table_rows; matrix->starts[++row] = kept) {
        for (; at < matrix->starts[row + 1]; at++) {
            const uint32_t column = c->candidates[c->entries[at].column].column;
            if (column)
                c->entries[kept++] =
                    (hbk_sparse_entry){column, c->entries[at].value * matrix->rarities[column]};
        }
    }
    matrix->entries = c->entries;
}

hbk_status hbk_term_matrix_make(const hbk_column *column, size_t table_rows, const uint32_t *rows,
                                size_t count, hbk_templates templates, size_t most_terms,
                                hbk_arena *arena, hbk_term_matrix *matrix, hbk_error *error) {
    collector c = {.arena = arena, .error = error};
    HBK_TRY(HBK_NEW(arena, matrix->starts, table_rows + 1, error));
    HBK_TRY(HBK_RESERVE(arena, c.entries, c.entry_capacity, 1, error));
    for (size_t row = 0, next = 0; row < table_rows; matrix->starts[++row] = c.entry_count) {
        if (next == count || rows[next] != row)
            continue;
        next++;
        c.row_start = c.entry_count;
        c.row_terms = 0;
        double shapes[HBK_TEXT_SHAPES];
        hbk_visit_terms(hbk_text_at(column, row), templates, collect, &c, shapes);
        HBK_TRY(c.status);
        for (size_t at = c.row_start; at < c.entry_count; at++)
            c.entries[at].value *= (float)hbk_term_scale(c.row_terms);
    }
    HBK_TRY(choose_terms(&c, count, most_terms, matrix, error));
    keep_chosen(&c, table_rows, matrix);
    return HBK_OK;
}
