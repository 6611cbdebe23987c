#include "explain/wording.h"

#include "stats/labels.h"
#include "table/canonical.h"

enum {
    COLUMN,
    VALUE,
    NAME,
    CODE,
    SENTENCE,
    HIDDEN,
    FIXED,
    FIELDS
};

static const char *const field_names[FIELDS] = {"column",   "value",  "name", "code",
                                                "sentence", "hidden", "fixed"};

hbk_status hbk_input_named(const hbk_featurizer *featurizer, const char *option, const char *name,
                           size_t *input, hbk_error *error) {
    hbk_arena arena = {0};
    const char **names;
    HBK_TRY(HBK_NEW(&arena, names, featurizer->input_count, error));
    for (size_t i = 0; i < featurizer->input_count; i++)
        names[i] = featurizer->inputs[i].name;
    const hbk_source model = {
        .origin = "the model", .column_count = featurizer->input_count, .names = names};
    const hbk_status status = hbk_source_find(&model, name, input, error);
    hbk_arena_free(&arena);
    return option ? hbk_error_within(error, status == HBK_OK ? status : HBK_BAD_USAGE, option)
                  : status;
}

/* A misspelt `hidden` would show what must not be shown, so every column must be a known one. */
static hbk_status place_fields(const hbk_source *source, size_t places[FIELDS], hbk_error *error) {
    hbk_error absent;
    for (size_t field = 0; field < FIELDS; field++)
        if (hbk_source_find(source, field_names[field], &places[field], field ? &absent : error) !=
            HBK_OK) {
            if (field == COLUMN)
                return HBK_BAD_DATA;
            places[field] = SIZE_MAX;
        }
    for (size_t column = 0; column < source->column_count; column++) {
        size_t field = 0;
        while (field < FIELDS && places[field] != column)
            field++;
        if (field == FIELDS)
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "%s: wording has no column '%s'; it has column, value, name, code, "
                            "sentence, hidden and fixed",
                            source->origin, source->names[column]);
    }
    return HBK_OK;
}

/* A field that is absent or empty is NULL. */
static hbk_status copy_fields(const hbk_table *table, size_t row, const size_t places[FIELDS],
                              hbk_arena *arena, const char *fields[FIELDS], hbk_error *error) {
    for (size_t field = 0; field < FIELDS; field++) {
        hbk_level_buffer buffer;
        hbk_text text = {0};
        if (places[field] != SIZE_MAX)
            text = hbk_trim(hbk_text_at(&table->columns[places[field]], row));
        if (text.length && (field == VALUE || field >= HIDDEN))
            text = hbk_canonical(text, &buffer);
        fields[field] = text.length ? hbk_arena_text(arena, text.bytes, text.length) : NULL;
        if (text.length && !fields[field])
            return HBK_OUT_OF_MEMORY(error);
    }
    return HBK_OK;
}

static hbk_status take_entry(const hbk_featurizer *featurizer, const char *const fields[FIELDS],
                             hbk_column_words *columns, hbk_value_words *phrases,
                             size_t *phrase_count, hbk_error *error) {
    size_t input;
    HBK_TRY(hbk_input_named(featurizer, NULL, fields[COLUMN] ? fields[COLUMN] : "", &input, error));
    hbk_column_words *words = &columns[input];
    for (size_t field = HIDDEN; field <= FIXED; field++) {
        const int truth = fields[field] ? hbk_truth_of(fields[field]) : 0;
        if (truth < 0)
            return HBK_FAIL(error, HBK_BAD_DATA, "%s is '%s', and must be yes or no",
                            field_names[field], fields[field]);
        *(field == HIDDEN ? &words->hidden : &words->fixed) |= truth;
    }
    words->name = fields[NAME] ? fields[NAME] : words->name;
    words->code = fields[CODE] ? fields[CODE] : words->code;
    if (fields[VALUE] && !fields[SENTENCE])
        return HBK_FAIL(error, HBK_BAD_DATA, "a value needs a sentence to stand for it");
    if (fields[VALUE])
        phrases[(*phrase_count)++] = (hbk_value_words){input, fields[VALUE], fields[SENTENCE]};
    else if (fields[SENTENCE])
        words->sentence = fields[SENTENCE];
    return HBK_OK;
}

hbk_status hbk_wording_read(const hbk_featurizer *featurizer, hbk_source *source, hbk_arena *arena,
                            hbk_wording *wording, hbk_error *error) {
    size_t places[FIELDS];
    hbk_want wants[FIELDS];
    hbk_table table;
    hbk_column_words *columns;
    hbk_value_words *phrases;
    HBK_TRY(place_fields(source, places, error));
    for (size_t column = 0; column < source->column_count; column++)
        wants[column] = (hbk_want){source->names[column], HBK_TEXT};
    HBK_TRY(hbk_source_read_all(source, wants, source->column_count, &table, error));
    HBK_TRY(HBK_NEW(arena, columns, featurizer->input_count, error));
    HBK_TRY(HBK_NEW(arena, phrases, table.rows, error));
    for (size_t i = 0; wording->columns && i < featurizer->input_count; i++)
        columns[i] = (hbk_column_words){.hidden = wording->columns[i].hidden,
                                        .fixed = wording->columns[i].fixed};
    *wording = (hbk_wording){columns, phrases};
    for (size_t row = 0; row < table.rows; row++) {
        const char *fields[FIELDS];
        HBK_TRY(copy_fields(&table, row, places, arena, fields, error));
        const hbk_status status =
            take_entry(featurizer, fields, columns, phrases, &wording->phrase_count, error);
        if (status != HBK_OK) {
            hbk_error_place(error, &table, row, NULL);
            return status;
        }
    }
    return HBK_OK;
}

hbk_status hbk_wording_mark(const hbk_featurizer *featurizer, hbk_list hidden, hbk_list fixed,
                            hbk_arena *arena, hbk_wording *wording, hbk_error *error) {
    if (hidden.count + fixed.count == 0)
        return HBK_OK;
    hbk_column_words *columns;
    size_t input;
    HBK_TRY(HBK_NEW(arena, columns, featurizer->input_count, error));
    if (wording->columns)
        memcpy(columns, wording->columns, featurizer->input_count * sizeof *columns);
    wording->columns = columns;
    for (size_t i = 0; i < hidden.count; i++) {
        HBK_TRY(hbk_input_named(featurizer, "--hide", hidden.items[i], &input, error));
        columns[input].hidden = true;
    }
    for (size_t i = 0; i < fixed.count; i++) {
        HBK_TRY(hbk_input_named(featurizer, "--fixed", fixed.items[i], &input, error));
        columns[input].fixed = true;
    }
    return HBK_OK;
}
