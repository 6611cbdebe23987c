#include "explain/topics.h"

static hbk_status add_source(const hbk_speaker *speaker, uint32_t first, uint32_t second,
                             bool shown, bool all, hbk_arena *arena, hbk_topics *topics,
                             hbk_error *error) {
    const hbk_wording *wording = &speaker->wording;
    hbk_effect_source *source = &topics->sources[topics->count++];
    *source = (hbk_effect_source){HBK_NO_TOPIC, {first, second}};
    if (!shown || hbk_is_hidden(wording, first) || hbk_is_hidden(wording, second)) {
        topics->hides = true;
        return HBK_OK;
    }
    const char *names[2];
    for (size_t i = 0; i < 2; i++) {
        const size_t input = source->inputs[i];
        const char *code = wording->columns ? wording->columns[input].code : NULL;
        names[i] = all    ? speaker->featurizer->inputs[input].name
                   : code ? code
                          : hbk_shown_name(speaker, input);
    }
    const char *name =
        first == second ? names[0] : hbk_arena_format(arena, "%s & %s", names[0], names[1]);
    if (!name)
        return HBK_OUT_OF_MEMORY(error);
    const size_t before = topics->names.count;
    HBK_TRY(hbk_dictionary_add(&topics->names, arena, hbk_text_of(name), &source->topic, error));
    if (topics->names.count == before && (all || !wording->columns))
        return HBK_FAIL(error, HBK_BAD_DATA, "the model has two columns named '%s'", name);
    return HBK_OK;
}

hbk_status hbk_topics_find(const hbk_speaker *speaker, bool pairs, bool all, hbk_arena *arena,
                           hbk_topics *topics, hbk_error *error) {
    const size_t inputs = speaker->featurizer->input_count;
    *topics = (hbk_topics){0};
    HBK_TRY(HBK_NEW(arena, topics->sources, pairs ? inputs * (inputs + 1) / 2 : inputs, error));
    for (uint32_t second = 0; second < inputs; second++)
        for (uint32_t first = pairs ? 0 : second; first <= second; first++)
            HBK_TRY(add_source(speaker, first, second, all || !pairs || first != second, all, arena,
                               topics, error));
    return HBK_OK;
}

hbk_status hbk_topics_gather(const hbk_topics *topics, double *effects, size_t rows,
                             hbk_arena *arena, double **sums, double **rest, hbk_error *error) {
    HBK_TRY(HBK_NEW(arena, *rest, rows, error));
    *sums = effects;
    if (topics->names.count == topics->count)
        return HBK_OK;
    HBK_TRY(HBK_NEW(arena, *sums, topics->names.count * rows, error));
    for (size_t i = 0; i < topics->count; i++) {
        const int32_t topic = topics->sources[i].topic;
        double *sum = topic == HBK_NO_TOPIC ? *rest : *sums + topic * rows;
        for (size_t row = 0; row < rows; row++)
            sum[row] += effects[i * rows + row];
    }
    return HBK_OK;
}
