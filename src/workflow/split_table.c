#include "workflow/split_table.h"

#include "workflow/gap.h"

#include <math.h>

#define FIELD(name) offsetof(hbk_split_options, name)

const hbk_option hbk_split_options_declared[] = {
    {"test-share", HBK_OPTION_NUMBER, FIELD(test_share), "SHARE", "how much goes to the test",
     .fallback = "0.2", .most = 1, .exclusive = true},
    {"validation-share", HBK_OPTION_NUMBER, FIELD(validation_share), "SHARE",
     "how much goes to validation", .most = 1, .exclusive = true},
    {"folds", HBK_OPTION_INTEGER, FIELD(folds), "K", "make this many folds in place of one split",
     .least = 2, .most = HBK_MOST_FOLDS},
    HBK_GAP(hbk_split_options),
    {0},
};

static const char *const PART_NAMES[] = {"train", "validation", "test", "unused"};

/* Rarer levels are one stratum together, so a label with many values is not stratified at all. */
enum {
    LEAST_STRATUM_ROWS = 5
};

enum role_column {
    STRATA,
    GROUP,
    DRAW,
    TIME,
    OWN_TIME,
    ROLE_COUNT,
};

typedef struct splitter {
    const hbk_job *job;
    hbk_table table;
    const hbk_column *role[ROLE_COUNT]; /* NULL where there is none */
    hbk_split_rules rules;
    hbk_subset all;
    hbk_dictionary *part_names;
} splitter;

static hbk_status read_table(splitter *state, hbk_source *source, const hbk_roles *roles,
                             const char *gap, size_t passed, hbk_error *error) {
    const hbk_want role_wants[ROLE_COUNT] = {
        {roles->strata ? roles->strata : roles->label, HBK_CATEGORY},
        {roles->group, HBK_KEY},
        {roles->draw, HBK_KEY},
        {roles->time, HBK_TIME, .only_ordered = !hbk_gap_is_duration(gap)},
        {roles->time, HBK_ANY}};
    hbk_want *wants;
    size_t count = 0;
    HBK_TRY(HBK_NEW(state->job->arena, wants, passed + ROLE_COUNT + 1, error));
    for (; count < passed; count++)
        wants[count] = hbk_source_verbatim(source, count);
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (role_wants[role].name)
            wants[count++] = role_wants[role];
    if (count == 0)
        wants[count++] = hbk_source_verbatim(source, 0); /* only to count the rows */
    HBK_TRY(hbk_source_read_all(source, wants, count, &state->table, error));
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (role_wants[role].name)
            state->role[role] = &state->table.columns[passed++];
    return HBK_OK;
}

static hbk_status find_strata(splitter *state, hbk_error *error) {
    const hbk_column *column = state->role[STRATA];
    uint32_t *strata, *sizes, *numbers;
    HBK_TRY(HBK_NEW_UNSET(state->job->arena, strata, state->table.rows, error));
    HBK_TRY(HBK_NEW(state->job->arena, sizes, column->levels->count + 1, error));
    HBK_TRY(HBK_NEW(state->job->arena, numbers, column->levels->count + 1, error));
    for (size_t row = 0; row < state->table.rows; row++)
        sizes[column->codes[row] + 1]++;
    state->rules.stratum_count = 1;
    for (size_t level = 0; level <= column->levels->count; level++)
        if (sizes[level] >= LEAST_STRATUM_ROWS)
            numbers[level] = (uint32_t)state->rules.stratum_count++;
    for (size_t row = 0; row < state->table.rows; row++)
        strata[row] = numbers[column->codes[row] + 1];
    state->rules.strata = strata;
    return HBK_OK;
}

static hbk_status find_rules(splitter *state, const char *gap, hbk_error *error) {
    const hbk_column *const *role = state->role;
    HBK_TRY(hbk_subset_all(state->table.rows, state->job->arena, &state->all, error));
    state->rules = (hbk_split_rules){.groups = role[GROUP] ? role[GROUP]->keys : NULL,
                                     .draws = role[DRAW] ? role[DRAW]->keys : NULL,
                                     .times = role[TIME] ? role[TIME]->numbers : NULL};
    HBK_TRY(hbk_read_gap(gap, role[OWN_TIME], &state->rules.gap, error));
    if (role[TIME])
        HBK_TRY(hbk_require_times(&state->table, role[TIME]->name, state->rules.times, state->all,
                                  error));
    return role[STRATA] ? find_strata(state, error) : HBK_OK;
}

/* `parts` has the rows of each part but the unused one. Their sizes go to `sizes`. */
static hbk_status make_parts(const splitter *state, const char *name, const hbk_subset *parts,
                             hbk_value *sizes, hbk_column *column, hbk_error *error) {
    *column = (hbk_column){name, HBK_CATEGORY, .levels = state->part_names};
    if (!name)
        return HBK_OUT_OF_MEMORY(error);
    HBK_TRY(HBK_NEW_UNSET(state->job->arena, column->codes, state->table.rows, error));
    for (size_t row = 0; row < state->table.rows; row++)
        column->codes[row] = HBK_PART_UNUSED;
    size_t unused = state->table.rows;
    for (int32_t part = 0; part < HBK_PART_UNUSED; part++) {
        for (size_t i = 0; i < parts[part].count; i++)
            column->codes[parts[part].rows[i]] = part;
        unused -= parts[part].count;
        if (parts[part].count > 0)
            hbk_put_count(sizes, PART_NAMES[part], parts[part].count);
    }
    hbk_put_count(sizes, PART_NAMES[HBK_PART_UNUSED], unused);
    return HBK_OK;
}

static hbk_status split_once(const splitter *state, const hbk_split_options *options,
                             hbk_column *column, hbk_error *error) {
    const hbk_job *job = state->job;
    hbk_fold outer, inner = {0};
    HBK_TRY(hbk_split_once(&state->rules, state->all, options->test_share, job->seed, job->arena,
                           &outer, error));
    inner.training = outer.training;
    if (!isnan(options->validation_share))
        HBK_TRY(hbk_split_once(&state->rules, outer.training,
                               options->validation_share / (1 - options->test_share), job->seed,
                               job->arena, &inner, error));
    const hbk_subset parts[] = {inner.training, inner.held_out, outer.held_out};
    hbk_value *sizes =
        hbk_caption(hbk_put_object(&job->result->root, "parts"), "Rows in each part");
    return make_parts(state, "part", parts, sizes, column, error);
}

static hbk_status split_into_folds(const splitter *state, size_t count, hbk_column *columns,
                                   hbk_error *error) {
    const hbk_job *job = state->job;
    hbk_fold folds[HBK_MOST_FOLDS];
    HBK_TRY(hbk_split_folds(&state->rules, state->all, count, job->seed, job->arena, folds, error));
    columns[0] = (hbk_column){"fold", HBK_NUMBER};
    HBK_TRY(HBK_NEW_UNSET(job->arena, columns[0].numbers, state->table.rows, error));
    for (size_t row = 0; row < state->table.rows; row++)
        columns[0].numbers[row] = NAN;
    hbk_value *lines = hbk_caption(hbk_put_array(&job->result->root, "folds"), "Rows in each fold");
    for (size_t fold = 1; fold <= count; fold++) {
        const hbk_subset parts[] = {folds[fold - 1].training, {0}, folds[fold - 1].held_out};
        for (size_t i = 0; i < parts[HBK_PART_TEST].count; i++)
            columns[0].numbers[parts[HBK_PART_TEST].rows[i]] = (double)fold;
        hbk_value *sizes = hbk_put_object(lines, NULL);
        hbk_put_count(sizes, "fold", fold);
        HBK_TRY(make_parts(state, hbk_arena_format(job->arena, "fold_%zu", fold), parts, sizes,
                           &columns[fold], error));
    }
    return HBK_OK;
}

hbk_status hbk_split_source(const hbk_job *job, hbk_source *source, const hbk_roles *roles,
                            const hbk_split_options *options, bool with_rows,
                            hbk_split_table *split, hbk_error *error) {
    const bool folded = options->folds != HBK_UNSET;
    if (folded && !isnan(options->validation_share))
        return HBK_FAIL(error, HBK_BAD_USAGE, "--folds and --validation-share exclude each other");
    if (options->test_share + options->validation_share >= 1)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--test-share and --validation-share leave nothing to train on");
    splitter state = {job};
    const size_t passed = with_rows ? source->column_count : 0;
    HBK_TRY(read_table(&state, source, roles, options->gap, passed, error));
    HBK_TRY(find_rules(&state, options->gap, error));
    HBK_TRY(HBK_NEW(job->arena, state.part_names, 1, error));
    for (int32_t part = 0, code; part <= HBK_PART_UNUSED; part++)
        HBK_TRY(hbk_dictionary_add(state.part_names, job->arena, hbk_text_of(PART_NAMES[part]),
                                   &code, error));
    split->rows = split->sides = state.table;
    split->rows.column_count = passed;
    split->sides.column_count = folded ? 1 + (size_t)options->folds : 1;
    HBK_TRY(HBK_NEW(job->arena, split->sides.columns, split->sides.column_count, error));
    hbk_detail(hbk_put_count(&job->result->root, "rows", state.table.rows));
    return hbk_error_within(
        error,
        folded ? split_into_folds(&state, (size_t)options->folds, split->sides.columns, error)
               : split_once(&state, options, split->sides.columns, error),
        source->origin);
}
