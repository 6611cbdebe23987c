#include "audit/repeats.h"

#include "base/sort.h"
#include "report/cell.h"
#include "stats/key_index.h"
#include "table/canonical.h"

#include <math.h>

enum {
    BLOCK_ROWS = 4096,
    TIMES_CHANCE = 5, /* how much commoner than by chance repeats must be */
};

typedef struct hashing {
    const hbk_table *table;
    bool by_text;   /* the hashes are to be compared with another table's */
    bool scrambled; /* each column starts at another row, which shows what repeats by chance */
    uint64_t *hashes;
} hashing;

static uint64_t cell_bits(const hbk_column *column, size_t row, bool by_text) {
    if (column->type == HBK_TEXT || (column->type == HBK_CATEGORY && by_text))
        return hbk_level_key(hbk_text_at(column, row));
    if (column->type == HBK_CATEGORY)
        return (uint64_t)column->codes[row];
    return hbk_sort_key(hbk_number_at(column, row));
}

static hbk_status hash_block(void *shared, size_t block, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const hashing *work = shared;
    const size_t rows = work->table->rows, start = block * BLOCK_ROWS;
    const size_t count = HBK_MIN(BLOCK_ROWS, rows - start);
    uint64_t *hashes = memset(work->hashes + start, 0, count * sizeof *hashes);
    for (size_t c = 0; c < work->table->column_count; c++) {
        const hbk_column column = work->table->columns[c];
        size_t row = (start + (work->scrambled ? hbk_scramble(c) % rows : 0)) % rows;
        for (size_t i = 0; i < count; i++, row = row + 1 == rows ? 0 : row + 1)
            hashes[i] = hbk_scramble(hashes[i] + cell_bits(&column, row, work->by_text) + 1);
    }
    return HBK_OK;
}

/* Keys of the rows with weight, of one side or of two in turn. */
typedef struct keyed {
    uint64_t *keys;
    uint32_t *items;      /* the row, or on the second side SECOND_SIDE */
    size_t count, judged; /* `judged` are on the last side */
} keyed;

static const uint32_t SECOND_SIDE = UINT32_MAX;

typedef enum key_kind {
    ROW_KEYS,
    SCRAMBLED_ROW_KEYS,
    GROUP_KEYS
} key_kind;

static hbk_status sort_keys_of(const hbk_job *job, const hbk_side *sides, size_t side_count,
                               key_kind kind, keyed *all, hbk_error *error) {
    const size_t room = sides[0].table->rows + (side_count > 1 ? sides[1].table->rows : 0);
    *all = (keyed){0};
    HBK_TRY(HBK_NEW_UNSET(job->arena, all->keys, room, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, all->items, room, error));
    for (size_t side = 0; side < side_count; side++) {
        const size_t rows = sides[side].table->rows, before = all->count;
        hashing work = {sides[side].table, side_count > 1, kind == SCRAMBLED_ROW_KEYS,
                        all->keys + before};
        if (kind != GROUP_KEYS)
            HBK_TRY(hbk_parallel(job->context, NULL, (rows + BLOCK_ROWS - 1) / BLOCK_ROWS,
                                 hash_block, &work, error));
        const uint64_t *keys = kind == GROUP_KEYS ? sides[side].groups : work.hashes;
        for (uint32_t row = 0; row < rows; row++) {
            if (keys[row] == 0 || (sides[side].weights && !(sides[side].weights[row] > 0)))
                continue;
            all->keys[all->count] = keys[row];
            all->items[all->count++] = side ? SECOND_SIDE : row;
        }
        all->judged = all->count - before;
    }
    return hbk_sort_keys(all->keys, all->items, all->count, error);
}

typedef struct repeats {
    double rows, share;
} repeats;

/* With two sides, the rows of the second whose key the first has. With one, the rows whose key an
 * earlier row has, unless that is of their own group. */
static hbk_status count_repeats(const hbk_job *job, const hbk_side *sides, size_t side_count,
                                key_kind kind, repeats *found, hbk_error *error) {
    keyed all;
    HBK_TRY(sort_keys_of(job, sides, side_count, kind, &all, error));
    const uint64_t *groups = sides[0].groups;
    size_t count = 0;
    for (size_t i = 1, first = 0; i < all.count; i++) {
        const uint32_t item = all.items[i], earliest = all.items[first];
        if (all.keys[i] != all.keys[first])
            first = i;
        else if (side_count > 1)
            count += item == SECOND_SIDE && earliest != SECOND_SIDE;
        else
            count += !(groups && groups[item] && groups[item] == groups[earliest]);
    }
    *found = (repeats){(double)count, count ? (double)count / (double)all.judged : 0};
    hbk_arena_release(job->arena, all.keys);
    hbk_arena_release(job->arena, all.items);
    return HBK_OK;
}

/* Where columns take few values, rows are bound to repeat, and will in deployment too. */
static hbk_status count_copies(const hbk_job *job, const hbk_side *sides, size_t side_count,
                               double least_share, repeats *found, hbk_error *error) {
    repeats by_chance = {0};
    HBK_TRY(count_repeats(job, sides, side_count, ROW_KEYS, found, error));
    if (found->share > least_share)
        HBK_TRY(count_repeats(job, sides, side_count, SCRAMBLED_ROW_KEYS, &by_chance, error));
    if (found->share <= least_share || found->rows < TIMES_CHANCE * (by_chance.rows + 1))
        *found = (repeats){0};
    return HBK_OK;
}

hbk_status hbk_find_duplicates(const hbk_job *job, const hbk_survey *survey, hbk_error *error) {
    const hbk_subject *subject = &survey->subject;
    hbk_table table = {subject->data.features->rows};
    HBK_TRY(HBK_NEW(job->arena, table.columns, survey->count + 1, error));
    for (size_t c = 0; c < survey->count; c++)
        if (survey->columns[c].nature == HBK_ORDINARY)
            table.columns[table.column_count++] = *survey->columns[c].column;
    /* Copies have the same time, and a split by time never parts those. */
    if (subject->times || table.column_count < 2)
        return HBK_OK;
    if (subject->label)
        table.columns[table.column_count++] =
            (hbk_column){subject->label, HBK_NUMBER, (double *)subject->data.targets};
    repeats found;
    HBK_TRY(count_copies(job, &(hbk_side){&table, subject->data.weights, subject->groups}, 1, 0.01,
                         &found, error));
    if (found.rows > 0)
        hbk_finding(job->result, "duplicates", found.share >= 0.05 ? HBK_WARNING : HBK_NOTE, NULL,
                    "%s rows (%.1f%%) repeat an earlier row in all but identifiers, far more than "
                    "chance explains. A split puts copies on both sides, and the test then rewards "
                    "memory; drop them, or keep them together with --group",
                    hbk_readable(found.rows).text, 100 * found.share);
    return HBK_OK;
}

static hbk_severity severity_of(double share) {
    return share >= 0.2 ? HBK_SERIOUS : share >= 0.01 ? HBK_WARNING : HBK_NOTE;
}

hbk_status hbk_find_overlap(const hbk_job *job, const hbk_side sides[2], const char *group_name,
                            hbk_error *error) {
    const char *first = sides[0].table->origin, *second = sides[1].table->origin;
    repeats found;
    HBK_TRY(count_copies(job, sides, 2, 0, &found, error));
    if (found.rows > 0)
        hbk_finding(job->result, "duplicates", severity_of(found.share), NULL,
                    "%s rows of %s (%.3g%%) are also in %s. A test on them rewards memory; drop "
                    "them from one of the two",
                    hbk_readable(found.rows).text, second, 100 * found.share, first);
    if (!sides[0].groups || !sides[1].groups)
        return HBK_OK;
    HBK_TRY(count_repeats(job, sides, 2, GROUP_KEYS, &found, error));
    if (found.rows > 0)
        hbk_finding(job->result, "shared_groups", severity_of(found.share), group_name,
                    "%s rows of %s (%.3g%%) have a '%s' that is also in %s. A test on them "
                    "overstates how the model does on new ones; use `holdback split --group`",
                    hbk_readable(found.rows).text, second, 100 * found.share, group_name, first);
    return HBK_OK;
}

void hbk_find_late_rows(const hbk_side sides[2], const double *const times[2],
                        const char *time_name, hbk_result *result) {
    double earliest = INFINITY, late = 0, rows = 0;
    for (size_t row = 0; row < sides[1].table->rows; row++)
        earliest = fmin(earliest, times[1][row]);
    for (size_t row = 0; row < sides[0].table->rows; row++) {
        const bool used = !sides[0].weights || sides[0].weights[row] > 0;
        rows += used;
        late += used && times[0][row] > earliest;
    }
    if (late > 0)
        hbk_finding(result, "time_overlap", severity_of(late / rows), time_name,
                    "%s rows of %s (%.3g%%) are later than the earliest of %s, so a model would "
                    "learn from the future of its test; use `holdback split --time`",
                    hbk_readable(late).text, sides[0].table->origin, 100 * late / rows,
                    sides[1].table->origin);
}
