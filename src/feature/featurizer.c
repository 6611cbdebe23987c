#include "feature/featurizer.h"

#include "feature/calendar.h"
#include "feature/vocabulary.h"

hbk_status hbk_featurizer_wants(const hbk_featurizer *featurizer, hbk_arena *arena,
                                hbk_want **wants, hbk_error *error) {
    HBK_TRY(HBK_NEW(arena, *wants, featurizer->input_count, error));
    for (size_t i = 0; i < featurizer->input_count; i++) {
        const hbk_input *input = &featurizer->inputs[i];
        (*wants)[i] = (hbk_want){.name = input->name,
                                 .type = input->type,
                                 .floats_allowed = input->type == HBK_NUMBER,
                                 .levels = input->levels};
    }
    return HBK_OK;
}

hbk_status hbk_recode(const hbk_dictionary *levels, size_t rows, hbk_arena *arena,
                      hbk_column *column, hbk_error *error) {
    int32_t *new_codes, *codes;
    HBK_TRY(HBK_NEW_UNSET(arena, new_codes, column->levels->count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, codes, rows, error));
    for (size_t old = 0; old < column->levels->count; old++) {
        const int32_t code =
            hbk_dictionary_find(levels, hbk_dictionary_level(column->levels, (int32_t)old));
        new_codes[old] = code < 0 ? HBK_UNSEEN_CODE : code;
    }
    for (size_t row = 0; row < rows; row++)
        codes[row] = column->codes[row] < 0 ? column->codes[row] : new_codes[column->codes[row]];
    hbk_arena_release(arena, new_codes);
    column->codes = codes;
    column->levels = levels;
    return HBK_OK;
}

/* Inputs mostly keep the table's order, so the search starts after the last one found. */
static const hbk_column *find_column(const hbk_table *table, const char *name, size_t *next) {
    for (size_t tried = 0; tried < table->column_count; tried++) {
        const hbk_column *column = &table->columns[(*next)++ % table->column_count];
        if (strcmp(column->name, name) == 0)
            return column;
    }
    return NULL;
}

hbk_status hbk_featurizer_bind(const hbk_featurizer *featurizer, const hbk_table *table,
                               hbk_arena *arena, hbk_table *inputs, hbk_error *error) {
    hbk_column *columns;
    HBK_TRY(HBK_NEW(arena, columns, featurizer->input_count, error));
    for (size_t i = 0, next = 0; i < featurizer->input_count; i++) {
        const hbk_input *input = &featurizer->inputs[i];
        const hbk_column *column = find_column(table, input->name, &next);
        if (!column || (column->type != input->type &&
                        (column->type != HBK_CATEGORY || input->type != HBK_TEXT)))
            return HBK_FAIL(error, HBK_BAD_DATA, "%s has no %s column '%s'",
                            table->origin ? table->origin : "the data", hbk_type_name(input->type),
                            input->name);
        columns[i] = *column;
        if (input->type == HBK_CATEGORY && column->levels != input->levels)
            HBK_TRY(hbk_recode(input->levels, table->rows, arena, &columns[i], error));
    }
    *inputs = *table;
    inputs->columns = columns;
    inputs->column_count = featurizer->input_count;
    return HBK_OK;
}

/* `value` is a number, a time, or a code; NaN where it is missing or unseen. */
static inline double derive(const hbk_feature *feature, const hbk_input *input, double value) {
    switch (feature->kind) {
    case HBK_FEATURE_NONZERO:
        return fabs(value) <= 1e-35F ? NAN : value;
    case HBK_FEATURE_CODE:
        return value <= -1 || value >= feature->level_count ? feature->level_count - 1
                                                            : trunc(value) + 0.0;
    case HBK_FEATURE_CATEGORY:
        return value < feature->level_count ? value : NAN;
    case HBK_FEATURE_LEVEL_VALUE:
    case HBK_FEATURE_LEVEL_SHARE:
        return feature->values[isnan(value) ? input->levels->count : (size_t)value];
    case HBK_FEATURE_CALENDAR:
        return hbk_calendar(value, (hbk_calendar_part)feature->index);
    default:
        return value;
    }
}

static double pick(const hbk_feature *feature, const hbk_text_reading *reading) {
    return feature->kind == HBK_FEATURE_TEXT_SHAPE   ? reading->shapes[feature->index]
           : feature->kind == HBK_FEATURE_TEXT_SCORE ? reading->scores[feature->index]
                                                     : reading->has[feature->index];
}

static bool is_shared(const hbk_feature *feature, const hbk_input *input) {
    return feature->kind == HBK_FEATURE_NUMBER ||
           (feature->kind == HBK_FEATURE_CATEGORY && feature->level_count == input->levels->count);
}

static hbk_status start_column(const hbk_feature *feature, const hbk_input *input, size_t rows,
                               hbk_arena *arena, hbk_column *column, hbk_error *error) {
    *column = (hbk_column){.name = feature->name, .type = HBK_NUMBER};
    if (!hbk_feature_is_category(feature))
        return HBK_NEW_UNSET(arena, column->numbers, rows, error);
    column->type = HBK_CATEGORY;
    if (input->levels) {
        hbk_dictionary *first_levels;
        HBK_TRY(HBK_NEW(arena, first_levels, 1, error));
        *first_levels = *input->levels;
        first_levels->count = feature->level_count;
        column->levels = first_levels;
    }
    return HBK_NEW_UNSET(arena, column->codes, rows, error);
}

static void fill_column(const hbk_feature *feature, const hbk_input *input, const hbk_column *from,
                        size_t rows, hbk_column *column) {
    for (size_t row = 0; row < rows; row++) {
        const double value = derive(feature, input, hbk_feature_at(from, row));
        if (column->type == HBK_CATEGORY)
            column->codes[row] = isnan(value) ? HBK_MISSING_CODE : (int32_t)value;
        else
            column->numbers[row] = value;
    }
}

static void fill_text_columns(const hbk_feature *features, const hbk_input *input,
                              const hbk_column *from, size_t rows, hbk_column *columns) {
    hbk_text_reading reading;
    for (size_t row = 0; row < rows; row++) {
        hbk_read_text(input->vocabulary, hbk_text_at(from, row), &reading);
        for (size_t f = 0; f < input->feature_count; f++)
            columns[f].numbers[row] = pick(&features[f], &reading);
    }
}

hbk_status hbk_featurize_input(const hbk_input *input, const hbk_feature *features,
                               const hbk_column *from, size_t rows, hbk_arena *arena,
                               hbk_column *columns, hbk_error *error) {
    for (size_t f = 0; f < input->feature_count; f++) {
        if (is_shared(&features[f], input)) {
            columns[f] = *from;
            columns[f].name = features[f].name;
            columns[f].type = input->type == HBK_CATEGORY ? HBK_CATEGORY : HBK_NUMBER;
            columns[f].levels = input->levels;
            continue;
        }
        HBK_TRY(start_column(&features[f], input, rows, arena, &columns[f], error));
        if (input->type != HBK_TEXT)
            fill_column(&features[f], input, from, rows, &columns[f]);
    }
    if (input->type == HBK_TEXT)
        fill_text_columns(features, input, from, rows, columns);
    return HBK_OK;
}

hbk_status hbk_featurize(const hbk_featurizer *featurizer, const hbk_table *inputs,
                         hbk_arena *arena, hbk_table *features, hbk_error *error) {
    hbk_column *columns;
    HBK_TRY(HBK_NEW(arena, columns, featurizer->feature_count, error));
    for (size_t i = 0; i < featurizer->input_count; i++) {
        const hbk_input *input = &featurizer->inputs[i];
        HBK_TRY(hbk_featurize_input(input, featurizer->features + input->first_feature,
                                    &inputs->columns[i], inputs->rows, arena,
                                    columns + input->first_feature, error));
    }
    *features = *inputs;
    features->columns = columns;
    features->column_count = featurizer->feature_count;
    return HBK_OK;
}

static double code_of(const hbk_input *input, size_t i, const double *numbers,
                      const hbk_text *texts) {
    const double code = texts ? hbk_dictionary_find(input->levels, texts[i]) : numbers[i];
    return code >= 0 && code < (double)input->levels->count ? floor(code) : NAN;
}

/* Apart, so that rows without text do not pay for its stack. */
static __attribute__((noinline)) void
featurize_text(const hbk_input *input, const hbk_feature *features, hbk_text text, double *values) {
    hbk_text_reading reading;
    hbk_read_text(input->vocabulary, text, &reading);
    for (size_t f = 0; f < input->feature_count; f++)
        values[f] = pick(&features[f], &reading);
}

void hbk_featurize_row(const hbk_featurizer *featurizer, const double *numbers,
                       const hbk_text *texts, double *features) {
    for (size_t i = 0; i < featurizer->input_count; i++) {
        const hbk_input *input = &featurizer->inputs[i];
        const hbk_feature *own = featurizer->features + input->first_feature;
        double *values = features + input->first_feature;
        if (input->type == HBK_TEXT) {
            featurize_text(input, own, texts ? texts[i] : hbk_text_of(""), values);
            continue;
        }
        const double value =
            input->type == HBK_CATEGORY ? code_of(input, i, numbers, texts) : numbers[i];
        for (size_t f = 0; f < input->feature_count; f++)
            values[f] = derive(&own[f], input, value);
    }
}

bool hbk_featurizer_is_plain(const hbk_featurizer *featurizer) {
    for (size_t f = 0; f < featurizer->feature_count; f++) {
        const hbk_feature *feature = &featurizer->features[f];
        if (feature->input != f || !is_shared(feature, &featurizer->inputs[f]))
            return false;
    }
    return featurizer->feature_count == featurizer->input_count;
}

void hbk_features_row(const hbk_table *features, size_t row, double *values) {
    for (size_t f = 0; f < features->column_count; f++)
        values[f] = hbk_feature_at(&features->columns[f], row);
}
