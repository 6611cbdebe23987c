#include "learn/features.h"

#include "base/random.h"
#include "feature/calendar.h"
#include "feature/vocabulary.h"
#include "learn/column_kind.h"
#include "learn/design.h"
#include "learn/lesson.h"

#include <stdio.h>

const hbk_option hbk_feature_options_declared[] = {
    {"most_levels", HBK_OPTION_INTEGER, offsetof(hbk_feature_options, most_levels), "N",
     "a category keeps its N commonest levels apart", .fallback = "250", .least = 1,
     .most = HBK_MOST_LEVELS},
    {"statistic_levels", HBK_OPTION_INTEGER, offsetof(hbk_feature_options, statistic_levels), "N",
     "a category with more levels also gives each level's mean label", .fallback = "32", .least = 1,
     .most = INFINITY},
    {"templates", HBK_OPTION_LIST, offsetof(hbk_feature_options, templates), "A,B",
     "what to take from text: words, pairs, characters, first, last, length; all by default"},
    {"text_affix", HBK_OPTION_INTEGER, offsetof(hbk_feature_options, text_affix), "N",
     "the templates first and last take up to N characters", .fallback = "4", .least = 1,
     .most = HBK_MOST_AFFIX},
    {"text_terms", HBK_OPTION_INTEGER, offsetof(hbk_feature_options, text_terms), "N",
     "how many of a text's terms become features of their own", .fallback = "24",
     .most = HBK_MOST_TERM_FEATURES},
    {"text_l2", HBK_OPTION_NUMBER, offsetof(hbk_feature_options, text_l2), "X",
     "penalty on the weights of a text's terms", .fallback = "0.03", .most = INFINITY,
     .exclusive = true},
    {"use", HBK_OPTION_LIST, offsetof(hbk_feature_options, use), "A,B",
     "columns to keep although they look like identifiers"},
    {0},
};

hbk_status hbk_lesson_add(hbk_lesson *lesson, hbk_feature feature, const char *suffix,
                          const char *quoted, hbk_error *error) {
    hbk_arena *arena = lesson->job->arena;
    hbk_input *input = &lesson->inputs[lesson->input_count - 1];
    const size_t count = lesson->feature_count + 1;
    if (count > HBK_MOST_FEATURES)
        return HBK_FAIL(error, HBK_BAD_DATA, "there are more than %d features", HBK_MOST_FEATURES);
    HBK_TRY(HBK_RESERVE(arena, lesson->features, lesson->feature_capacity, count, error));
    HBK_TRY(HBK_RESERVE(arena, lesson->columns, lesson->column_capacity, count, error));
    feature.name = quoted   ? hbk_arena_format(arena, "%s: %s '%s'", input->name, suffix, quoted)
                   : suffix ? hbk_arena_format(arena, "%s: %s", input->name, suffix)
                            : input->name;
    feature.input = (uint32_t)(lesson->input_count - 1);
    lesson->features[lesson->feature_count++] = feature;
    input->feature_count++;
    return feature.name ? HBK_OK : HBK_OUT_OF_MEMORY(error);
}

hbk_status hbk_lesson_add_outputs(hbk_lesson *lesson, hbk_feature_kind kind, const char *suffix,
                                  hbk_error *error) {
    const size_t outputs = hbk_dataset_outputs(lesson->raw);
    for (uint32_t k = 0; k < outputs; k++) {
        char numbered[64];
        snprintf(numbered, sizeof numbered, "%s, class %u", suffix, k + 1);
        HBK_TRY(hbk_lesson_add(lesson, (hbk_feature){.kind = kind, .index = k},
                               outputs > 1 ? numbered : suffix, NULL, error));
    }
    return HBK_OK;
}

hbk_status hbk_lesson_apply(hbk_lesson *lesson, const hbk_column *column, hbk_error *error) {
    const hbk_input *input = &lesson->inputs[lesson->input_count - 1];
    return hbk_featurize_input(input, lesson->features + input->first_feature, column,
                               lesson->raw->features->rows, lesson->job->arena,
                               lesson->columns + input->first_feature, error);
}

hbk_status hbk_lesson_fold(hbk_lesson *lesson, hbk_error *error) {
    if (lesson->folds)
        return HBK_OK;
    HBK_TRY(HBK_NEW_UNSET(lesson->job->arena, lesson->folds, lesson->row_count, error));
    hbk_random random = hbk_random_stream(lesson->job->seed, "feature folds", 0);
    const uint64_t *groups = lesson->options->groups;
    for (size_t i = 0; i < lesson->row_count; i++) {
        const uint64_t group = groups ? groups[lesson->rows[i]] : 0;
        hbk_random own = hbk_random_at(&random, group);
        lesson->folds[i] = (uint8_t)hbk_random_below(group ? &own : &random, HBK_INNER_FOLDS);
    }
    return HBK_OK;
}

/* A part that takes two values at most, such as the month in a fortnight's data, only repeats what
 * the time itself says. */
static bool is_worth_having(const hbk_lesson *lesson, const hbk_column *column,
                            hbk_calendar_part part) {
    uint32_t seen = 0;
    for (size_t i = 0; i < lesson->row_count; i++) {
        const double value = hbk_calendar(hbk_number_at(column, lesson->rows[i]), part);
        seen |= isnan(value) ? 0 : 1U << (unsigned)value;
        if (__builtin_popcount(seen) > (part == HBK_MONTH ? 2 : 1))
            return true;
    }
    return false;
}

static hbk_status learn_number(hbk_lesson *lesson, const hbk_column *column, hbk_error *error) {
    HBK_TRY(hbk_lesson_add(lesson, (hbk_feature){.kind = HBK_FEATURE_NUMBER}, NULL, NULL, error));
    for (hbk_calendar_part part = 0; column->type == HBK_TIME && part < HBK_CALENDAR_PARTS; part++)
        if (is_worth_having(lesson, column, part))
            HBK_TRY(hbk_lesson_add(lesson,
                                   (hbk_feature){.kind = HBK_FEATURE_CALENDAR, .index = part},
                                   hbk_calendar_name(part), NULL, error));
    return hbk_lesson_apply(lesson, column, error);
}

static bool is_listed(const hbk_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], name) == 0)
            return true;
    return false;
}

static hbk_status learn_column(hbk_lesson *lesson, const hbk_column *column, hbk_column_kind kind,
                               hbk_error *error) {
    const hbk_type type = kind == HBK_COLUMN_FREE_TEXT ? HBK_TEXT : column->type;
    lesson->inputs[lesson->input_count++] =
        (hbk_input){column->name, type, .first_feature = lesson->feature_count};
    const hbk_status status = type == HBK_TEXT       ? hbk_learn_text(lesson, column, error)
                              : type == HBK_CATEGORY ? hbk_learn_category(lesson, column, error)
                                                     : learn_number(lesson, column, error);
    hbk_arena_free(&lesson->scratch);
    return status;
}

static bool is_left_out(hbk_column_kind kind) {
    return kind == HBK_COLUMN_CONSTANT || kind == HBK_COLUMN_IDENTIFIER;
}

/* If nothing varies, as can happen in one fold, a constant is kept: the model then gives the mean.
 */
static hbk_status judge_columns(const hbk_lesson *lesson, hbk_column_kind *kinds,
                                hbk_error *error) {
    const hbk_table *table = lesson->raw->features;
    size_t usable = 0, constant = table->column_count;
    for (size_t c = 0; c < table->column_count; c++) {
        const hbk_column *column = &table->columns[c];
        HBK_TRY(hbk_column_kind_of(column, lesson->rows, lesson->row_count, &kinds[c], error));
        if (kinds[c] == HBK_COLUMN_IDENTIFIER && is_listed(&lesson->options->use, column->name))
            kinds[c] = column->type == HBK_CATEGORY ? HBK_COLUMN_FREE_TEXT : HBK_COLUMN_USABLE;
        usable += !is_left_out(kinds[c]);
        constant = kinds[c] == HBK_COLUMN_CONSTANT ? c : constant;
    }
    if (usable)
        return HBK_OK;
    if (constant == table->column_count)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s has no column to learn from but identifiers; --set use=COL keeps one",
                        table->origin ? table->origin : "the data");
    const hbk_column *kept = &table->columns[constant];
    const bool no_levels = kept->type == HBK_CATEGORY && kept->codes[lesson->rows[0]] < 0;
    kinds[constant] = no_levels ? HBK_COLUMN_FREE_TEXT : HBK_COLUMN_USABLE;
    return HBK_OK;
}

hbk_status hbk_learn_features(const hbk_job *job, const hbk_dataset *raw,
                              const hbk_feature_options *options, hbk_featurizer *featurizer,
                              hbk_table *features, hbk_error *error) {
    const hbk_table *table = raw->features;
    hbk_lesson lesson = {.job = job, .raw = raw, .options = options};
    hbk_column_kind *kinds;
    hbk_left_out *left_out;
    HBK_TRY(hbk_weighted_rows(raw, job->arena, &lesson.rows, &lesson.row_count, error));
    HBK_TRY(HBK_NEW(job->arena, lesson.inputs, table->column_count, error));
    HBK_TRY(HBK_NEW(job->arena, kinds, table->column_count, error));
    HBK_TRY(HBK_NEW(job->arena, left_out, table->column_count, error));
    HBK_TRY(judge_columns(&lesson, kinds, error));
    for (size_t c = 0; c < table->column_count; c++) {
        if (is_left_out(kinds[c]))
            left_out[c - lesson.input_count] =
                (hbk_left_out){table->columns[c].name, kinds[c] == HBK_COLUMN_IDENTIFIER};
        else
            HBK_TRY(learn_column(&lesson, &table->columns[c], kinds[c], error));
    }
    hbk_arena_release(job->arena, lesson.rows);
    hbk_arena_release(job->arena, lesson.folds);
    *featurizer = (hbk_featurizer){.input_count = lesson.input_count,
                                   .feature_count = lesson.feature_count,
                                   .left_out_count = table->column_count - lesson.input_count,
                                   .inputs = lesson.inputs,
                                   .features = lesson.features,
                                   .left_out = left_out};
    *features = *table;
    features->columns = lesson.columns;
    features->column_count = lesson.feature_count;
    return HBK_OK;
}
