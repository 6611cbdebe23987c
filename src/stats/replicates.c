#include "stats/replicates.h"

static size_t count_entries(const hbk_tally *tally) {
    const size_t width = tally->layout->summed_width;
    size_t count = 0;
    for (size_t line = 0; line < tally->layout->layers * tally->unit_count; line++)
        for (size_t place = 0; tally->lines[line] && place < width; place++)
            count += tally->lines[line][place] != 0;
    return count;
}

hbk_status hbk_sparse_tally_of(const hbk_tally *tally, hbk_arena *arena, hbk_sparse_tally *sparse,
                               hbk_error *error) {
    const hbk_layout *layout = tally->layout;
    const size_t room = count_entries(tally) + 1, width = layout->summed_width;
    sparse->unit_count = tally->unit_count;
    HBK_TRY(HBK_NEW_UNSET(arena, sparse->ends, tally->unit_count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, sparse->places, room, error));
    HBK_TRY(HBK_NEW_UNSET(arena, sparse->values, room, error));
    size_t count = 0;
    for (size_t unit = 0; unit < tally->unit_count; sparse->ends[unit++] = count) {
        for (size_t layer = 0; layer < layout->layers; layer++) {
            const double *line = tally->lines[layer * tally->unit_count + unit];
            for (size_t place = 0; line && place < width; place++) {
                sparse->places[count] = (uint32_t)(layer * layout->width + place);
                sparse->values[count] = line[place];
                count += line[place] != 0;
            }
        }
    }
    return HBK_OK;
}

hbk_status hbk_replicate_sums_new(const hbk_tally *tally, hbk_arena *arena,
                                  hbk_replicate_sums *sums, hbk_error *error) {
    const hbk_layout *layout = tally->layout;
    HBK_TRY(HBK_NEW_UNSET(arena, sums->multipliers, tally->unit_count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, sums->layers, layout->layers * layout->width, error));
    return HBK_NEW_UNSET(arena, sums->totals, layout->width, error);
}
