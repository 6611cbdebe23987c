#include "explain/reasons.h"

#include "explain/words.h"

typedef enum text_part {
    VALUE,
    SENTENCE,
    WORDS
} text_part;

/* Keeps `best` in order of size; of equal effects, the earlier topic comes first. Returns how many
 * it holds. */
static size_t rank_topics(const hbk_reason_layout *layout, const double *sums, size_t spacing,
                          uint32_t *best, double *rest) {
    size_t count = 0;
    for (uint32_t topic = 0; topic < layout->topics->names.count; topic++) {
        const double effect = sums[topic * spacing];
        if (effect == 0 || effect * layout->side < 0) {
            *rest += effect;
            continue;
        }
        size_t place = count;
        for (; place && fabs(sums[best[place - 1] * spacing]) < fabs(effect); place--)
            best[place] = best[place - 1];
        best[place] = topic;
        if (count < layout->top)
            count++;
        else
            *rest += sums[best[layout->top] * spacing];
    }
    return count;
}

static const hbk_effect_source *chief_source(const hbk_topics *topics, hbk_reason_rows rows,
                                             size_t row, int32_t topic) {
    if (topics->names.count == topics->count)
        return &topics->sources[topic];
    const size_t spacing = rows.inputs->rows;
    const double sign = copysign(1, rows.sums[topic * spacing + row]);
    const hbk_effect_source *chief = topics->sources;
    double most = -INFINITY;
    for (size_t i = 0; i < topics->count; i++) {
        if (topics->sources[i].topic != topic)
            continue;
        const double effect = sign * rows.explanation->effects[i * spacing + row];
        chief = effect > most ? &topics->sources[i] : chief;
        most = fmax(most, effect);
    }
    return chief;
}

static void say_part(const hbk_reason_layout *layout, hbk_reason_rows rows, size_t row,
                     int32_t topic, text_part part, hbk_buffer *out) {
    const hbk_effect_source *source = chief_source(layout->topics, rows, row, topic);
    for (size_t i = 0; i < 1 + (size_t)(source->inputs[0] != source->inputs[1]); i++) {
        const size_t at = source->inputs[i];
        const hbk_input *input = &layout->speaker->featurizer->inputs[at];
        hbk_value_room room;
        const hbk_text value = hbk_cell_text(input, &rows.inputs->columns[at], row, &room);
        hbk_buffer_put(out, i == 0 ? "" : part == VALUE ? " & " : " and ");
        if (part == VALUE)
            hbk_buffer_add(out, value);
        else if (part == SENTENCE)
            hbk_say_value(layout->speaker, at, value, out);
        else if (input->type == HBK_TEXT)
            hbk_say_words(input->vocabulary, hbk_text_at(&rows.inputs->columns[at], row),
                          (size_t)rows.explanation->outputs[row],
                          rows.sums[topic * rows.inputs->rows + row], out);
    }
}

static hbk_status put_part(const hbk_reason_layout *layout, hbk_reason_rows rows, size_t rank,
                           text_part part, const int32_t *topics, hbk_arena *arena,
                           hbk_column *column, hbk_error *error) {
    static const char *const names[] = {"value", "sentence", "words"};
    hbk_text_column texts;
    HBK_TRY(hbk_text_column_start(hbk_arena_format(arena, "%s_%zu", names[part], rank),
                                  rows.inputs->rows, arena, column, &texts, error));
    for (size_t row = 0; row < rows.inputs->rows; row++) {
        if (topics[row] >= 0)
            say_part(layout, rows, row, topics[row], part, &texts.buffer);
        hbk_text_column_end(&texts);
    }
    return hbk_text_column_finish(&texts, arena, error);
}

static hbk_status start_reason(const hbk_dictionary *names, size_t rank, size_t rows,
                               hbk_arena *arena, hbk_column *columns, hbk_error *error) {
    columns[0] =
        (hbk_column){hbk_arena_format(arena, "reason_%zu", rank), HBK_CATEGORY, .levels = names};
    columns[2] = (hbk_column){hbk_arena_format(arena, "effect_%zu", rank), HBK_NUMBER};
    if (!columns[0].name || !columns[2].name)
        return HBK_OUT_OF_MEMORY(error);
    HBK_TRY(HBK_NEW_UNSET(arena, columns[0].codes, rows, error));
    return HBK_NEW_UNSET(arena, columns[2].numbers, rows, error);
}

hbk_status hbk_top_reasons(const hbk_reason_layout *layout, hbk_reason_rows rows, hbk_arena *arena,
                           hbk_column *columns, hbk_error *error) {
    const size_t count = rows.inputs->rows, width = hbk_reason_columns(layout);
    uint32_t *best;
    HBK_TRY(HBK_NEW(arena, best, layout->top + 1, error));
    for (size_t i = 0; i < layout->top; i++)
        HBK_TRY(
            start_reason(&layout->topics->names, i + 1, count, arena, columns + i * width, error));
    for (size_t row = 0; row < count; row++) {
        const size_t found = rank_topics(layout, rows.sums + row, count, best, &rows.rest[row]);
        for (size_t i = 0; i < layout->top; i++) {
            hbk_column *reason = columns + i * width;
            reason[0].codes[row] = i < found ? (int32_t)best[i] : HBK_MISSING_CODE;
            reason[2].numbers[row] = i < found ? rows.sums[best[i] * count + row] : 0;
        }
    }
    for (size_t rank = 1; rank <= layout->top; rank++, columns += width) {
        const int32_t *topics = columns[0].codes;
        HBK_TRY(put_part(layout, rows, rank, VALUE, topics, arena, &columns[1], error));
        if (layout->sentences)
            HBK_TRY(put_part(layout, rows, rank, SENTENCE, topics, arena, &columns[3], error));
        if (layout->words)
            HBK_TRY(put_part(layout, rows, rank, WORDS, topics, arena, &columns[width - 1], error));
    }
    return HBK_OK;
}
