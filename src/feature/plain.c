/* The featurizer of an imported model. */
#include "feature/featurizer.h"

static hbk_status copy_levels(const hbk_plain_column *column, hbk_arena *arena, hbk_input *input,
                              hbk_error *error) {
    hbk_dictionary *levels;
    HBK_TRY(HBK_NEW(arena, levels, 1, error));
    for (size_t i = 0; i < column->level_count; i++) {
        int32_t code;
        HBK_TRY(hbk_dictionary_add(levels, arena, hbk_text_of(column->levels[i]), &code, error));
        if ((size_t)code != i)
            return HBK_FAIL(error, HBK_BAD_DATA, "the category '%s' has the level '%s' twice",
                            column->name, column->levels[i]);
    }
    input->type = HBK_CATEGORY;
    input->levels = levels;
    return HBK_OK;
}

hbk_status hbk_featurizer_plain(const hbk_plain_column *columns, size_t count, hbk_arena *arena,
                                hbk_featurizer *featurizer, hbk_error *error) {
    hbk_input *inputs;
    hbk_feature *features;
    HBK_TRY(HBK_NEW(arena, inputs, count, error));
    HBK_TRY(HBK_NEW(arena, features, count, error));
    for (size_t i = 0; i < count; i++) {
        const hbk_plain_column *column = &columns[i];
        const char *name = hbk_arena_text(arena, column->name, strlen(column->name));
        if (!name)
            return HBK_OUT_OF_MEMORY(error);
        inputs[i] = (hbk_input){name, HBK_NUMBER, .first_feature = i, .feature_count = 1};
        features[i] = (hbk_feature){name, column->kind, .input = (uint32_t)i};
        if (column->kind != HBK_FEATURE_CODE && column->kind != HBK_FEATURE_CATEGORY)
            continue;
        if (column->level_count == 0 || column->level_count > HBK_MOST_LEVELS)
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "the category '%s' has %zu levels, and must have from 1 to %d", name,
                            column->level_count, HBK_MOST_LEVELS);
        features[i].level_count = (uint32_t)column->level_count;
        if (column->kind == HBK_FEATURE_CATEGORY)
            HBK_TRY(copy_levels(column, arena, &inputs[i], error));
    }
    *featurizer = (hbk_featurizer){
        .input_count = count, .feature_count = count, .inputs = inputs, .features = features};
    return HBK_OK;
}
