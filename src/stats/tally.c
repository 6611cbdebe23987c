#include "stats/tally.h"

#include "base/random.h"

#include <math.h>

enum {
    SPARE_LINES = 64,
    MOST_SHARES = 8,
    ROWS_FOR_A_SHARE = 1 << 17,
    SHARES_BUDGET = 200 << 20 /* bytes */
};

static hbk_status count_clusters(void *state, const hbk_rows *rows, hbk_error *error) {
    hbk_tally *tally = state;
    for (size_t i = 0; i < rows->count && tally->clusters.count <= HBK_MOST_UNITS; i++)
        if (rows->marks[i] && hbk_key_find(&tally->clusters, hbk_cluster_at(rows, i)) == SIZE_MAX)
            HBK_TRY(hbk_key_add(&tally->clusters, &tally->arena, hbk_cluster_at(rows, i), error));
    return HBK_OK;
}

static void find_units(const hbk_tally *tally, const hbk_rows *rows, uint32_t *restrict units) {
    const size_t count = rows->count;
    if (tally->unit_count == 1)
        memset(units, 0, count * sizeof *units);
    else if (tally->pooled)
        HBK_CHOOSE(hbk_context_isa(tally->layout->trial->context), hbk_pool_clusters)
    (rows, tally->salt, HBK_MOST_UNITS - 1, units);
    else for (size_t i = 0; i < count; i++) units[i] =
        rows->marks[i] ? (uint32_t)hbk_key_find(&tally->clusters, hbk_cluster_at(rows, i)) : 0;
}

static hbk_status find_line(hbk_tally *tally, size_t unit, size_t layer, double **line,
                            hbk_error *error) {
    const size_t width = tally->layout->summed_width;
    double **found = &tally->lines[layer * tally->unit_count + unit];
    if (!*found) {
        if (!tally->spare_count) {
            HBK_TRY(HBK_NEW(&tally->arena, tally->spare, SPARE_LINES * width, error));
            tally->spare_count = SPARE_LINES;
        }
        *found = tally->spare + --tally->spare_count * width;
    }
    *line = *found;
    return HBK_OK;
}

/* Moves a row that was left to chance into its stratum's layer, and adds an anchor to the strata.
 */
static hbk_status calibrate_row(hbk_tally *tally, const hbk_cases *cases, size_t row, size_t unit,
                                double **line, hbk_error *error) {
    const hbk_trial *trial = tally->layout->trial;
    const hbk_rows *rows = &cases->rows;
    const size_t stratum = hbk_stratum_at(&trial->strata, rows, row);
    for (size_t measure = 0; rows->marks[row] & HBK_ANCHOR && measure < trial->measures;
         measure++) {
        double *head = *line + hbk_stratum_start(tally->layout, stratum, measure);
        head[0] += hbk_size_at(rows, measure, row);
        head[1] += cases->masses[measure][row];
    }
    if (!(rows->marks[row] & HBK_LABELLED))
        return HBK_OK;
    return find_line(tally, unit, 1 + stratum, line, error);
}

static size_t unknown_band(const hbk_layout *layout, const hbk_supposed *row) {
    size_t band = 0;
    for (size_t model = 0; model < layout->trial->models; model++) {
        const double score = row->models[model].score;
        const size_t bin = layout->has[HBK_BINS] ? hbk_bin_of(&layout->bins[model], score)
                                                 : (size_t)(fmin(fmax(score, 0), 0.999) * 128);
        band = layout->trial->models == 1 ? bin : 16 * band + bin / (HBK_MOST_BINS / 16);
    }
    return band * HBK_SIDE_COUNT + row->sides;
}

static hbk_status add_unknowable(hbk_tally *tally, const hbk_cases *cases, size_t row,
                                 hbk_error *error) {
    const hbk_layout *layout = tally->layout;
    const hbk_trial *trial = layout->trial;
    const hbk_rows *rows = &cases->rows;
    hbk_supposed supposed = {.sides = cases->sides[row]};
    for (size_t model = 0; model < trial->models; model++)
        supposed.models[model].score = rows->models[model].scores[row];
    for (size_t measure = 0; measure < trial->measures; measure++)
        supposed.masses[measure] =
            hbk_size_at(rows, measure, row) * hbk_copies_at(trial, rows, row);
    double **lines = &tally->unknown[unknown_band(layout, &supposed)];
    if (!*lines)
        HBK_TRY(HBK_NEW(&tally->arena, *lines, 2 * layout->width, error));
    hbk_layout_suppose(layout, supposed, *lines);
    supposed.target = 1;
    hbk_layout_suppose(layout, supposed, *lines + layout->width);
    return HBK_OK;
}

static hbk_status add_unusual(hbk_tally *tally, const hbk_cases *cases, const uint32_t *units,
                              double **lines, hbk_error *error) {
    const hbk_trial *trial = tally->layout->trial;
    const hbk_rows *rows = &cases->rows;
    FOR_EACH_MARKED (i, rows, HBK_BY_CHANCE | HBK_UNKNOWABLE) {
        if (hbk_is_unknowable(trial, rows->marks[i])) {
            tally->unknowable++;
            lines[i][HBK_UNKNOWABLE_COUNT]++;
            if (hbk_trial_task(trial) == HBK_BINARY)
                HBK_TRY(add_unknowable(tally, cases, i, error));
        } else if (trial->strata.calibrated) {
            HBK_TRY(calibrate_row(tally, cases, i, units[i], &lines[i], error));
        }
    }
    return HBK_OK;
}

static void rank_weight(hbk_weight_summary *summary, double weight) {
    if (weight <= summary->heaviest[HBK_HEAVIEST_KEPT - 1])
        return;
    size_t place = HBK_HEAVIEST_KEPT - 1;
    for (; place > 0 && summary->heaviest[place - 1] < weight; place--)
        summary->heaviest[place] = summary->heaviest[place - 1];
    summary->heaviest[place] = weight;
}

static void add_weight(hbk_weight_summary *summary, double weight) {
    summary->total += weight;
    summary->squares += weight * weight;
    rank_weight(summary, weight);
}

static void add_weights(const hbk_trial *trial, const hbk_rows *rows, hbk_weight_summary *summary) {
    uint16_t plain = 0;
    for (size_t i = 0, count = rows->weights ? 0 : rows->count; i < count; i++)
        plain += (rows->marks[i] & (HBK_LABELLED | HBK_BY_CHANCE)) == HBK_LABELLED;
    for (; plain && summary->heaviest[HBK_HEAVIEST_KEPT - 1] < 1; plain--)
        add_weight(summary, 1);
    summary->total += plain;
    summary->squares += plain;
    FOR_EACH_MARKED (i, rows, rows->weights ? HBK_LABELLED : HBK_BY_CHANCE) {
        const bool by_chance = rows->marks[i] & HBK_BY_CHANCE;
        if (rows->marks[i] & HBK_LABELLED)
            add_weight(summary,
                       hbk_size_at(rows, HBK_BY_COUNT, i) *
                           (by_chance ? hbk_odds_at(&trial->strata, rows, HBK_BY_COUNT, i) : 1));
    }
}

static hbk_status add_cases(void *state, const hbk_cases *cases, hbk_error *error) {
    hbk_tally *tally = state;
    const hbk_rows *rows = &cases->rows;
    const size_t count = rows->count, width = tally->layout->summed_width;
    const uint8_t *marks = rows->marks;
    uint32_t units[HBK_CASE_BLOCK];
    double *lines[HBK_CASE_BLOCK], *first_line = tally->lines[0];
    find_units(tally, rows, units);
    for (size_t i = 0; i < count; i++)
        lines[i] = first_line + units[i] * (uint32_t)width;
    if (!cases->again) {
        for (size_t i = 0; i < count; i++)
            tally->row_counts[units[i]] += marks[i] & HBK_KEPT;
        HBK_TRY(add_unusual(tally, cases, units, lines, error));
        add_weights(tally->layout->trial, rows, &tally->weights);
        if (tally->crowds.trial)
            hbk_crowds_add(&tally->crowds, cases, units);
    }
    hbk_layout_add(tally->layout, cases, lines);
    return HBK_OK;
}

static hbk_status start_units(hbk_tally *tally, hbk_error *error) {
    const hbk_layout *layout = tally->layout;
    HBK_TRY(hbk_spool_visit(&layout->trial->ledger->spool, count_clusters, tally, error));
    tally->pooled = tally->clusters.count > HBK_MOST_UNITS;
    tally->unit_count = tally->pooled ? HBK_MOST_UNITS : HBK_MAX(tally->clusters.count, 1);
    tally->crowds.trial = layout->trial;
    tally->crowds.with_sums =
        layout->has[HBK_BINS] || layout->has[HBK_LOSSES] || layout->has[HBK_RELIABILITY];
    tally->crowds.unit_count = tally->unit_count;
    tally->crowds.pooled = tally->pooled;
    return HBK_OK;
}

static hbk_status make_lines(hbk_tally *tally, hbk_error *error) {
    const hbk_layout *layout = tally->layout;
    double *sums;
    HBK_TRY(HBK_NEW(&tally->arena, sums, tally->unit_count * layout->summed_width, error));
    HBK_TRY(HBK_NEW(&tally->arena, tally->lines, tally->unit_count * layout->layers, error));
    for (size_t unit = 0; unit < tally->unit_count; unit++)
        tally->lines[unit] = sums + unit * layout->summed_width;
    if (!tally->crowds.trial || !(layout->trial->ledger->spool.kept & HBK_KEEP(clusters)))
        return HBK_OK;
    return HBK_NEW(&tally->arena, tally->crowds.by_unit,
                   tally->unit_count * hbk_crowds_width(layout->trial), error);
}

/* Either may be NULL. The sum may keep the other's memory. */
static void merge_lines(double **sum, double *other, size_t width) {
    for (size_t place = 0; *sum && other && place < width; place++)
        (*sum)[place] += other[place];
    *sum = *sum ? *sum : other;
}

static void merge(hbk_tally *tally, const hbk_tally *other) {
    const hbk_layout *layout = tally->layout;
    for (size_t line = 0; line < tally->unit_count * layout->layers; line++)
        merge_lines(&tally->lines[line], other->lines[line], layout->summed_width);
    for (size_t band = 0; band < HBK_UNKNOWN_BANDS; band++)
        merge_lines(&tally->unknown[band], other->unknown[band], 2 * layout->width);
    tally->unknowable += other->unknowable;
    tally->weights.total += other->weights.total;
    tally->weights.squares += other->weights.squares;
    for (size_t i = 0; i < HBK_HEAVIEST_KEPT; i++)
        rank_weight(&tally->weights, other->weights.heaviest[i]);
    if (tally->crowds.trial)
        hbk_crowds_merge(&tally->crowds, &other->crowds);
}

/* It depends on the log alone, so that the sums are the same at any number of threads. */
static size_t count_shares(const hbk_tally *tally) {
    const hbk_layout *layout = tally->layout;
    const hbk_ledger *ledger = layout->trial->ledger;
    const size_t lines =
        HBK_MIN(tally->unit_count + ledger->census.explored, tally->unit_count * layout->layers);
    size_t shares = MOST_SHARES;
    while (shares > 1 && (shares * ROWS_FOR_A_SHARE > ledger->spool.rows ||
                          shares * lines * layout->summed_width * sizeof(double) > SHARES_BUDGET))
        shares /= 2;
    return shares;
}

static hbk_status tally_shares(hbk_tally *shares, size_t count, hbk_error *error) {
    const hbk_layout *layout = shares->layout;
    for (size_t i = 0; i < count; i++)
        HBK_TRY(make_lines(&shares[i], error));
    HBK_TRY(hbk_cases_share(layout->trial, HBK_WEIGH_OUTCOMES, add_cases, shares, sizeof *shares,
                            count, error));
    for (size_t i = 0; i < count; i++)
        for (size_t unit = 0; unit < shares->unit_count; unit++)
            shares[i].lines[unit][HBK_ROW_COUNT] = (double)shares[i].row_counts[unit];
    for (size_t i = 1; i < count; i++)
        merge(shares, &shares[i]);
    for (size_t band = 0; band < HBK_UNKNOWN_BANDS; band++)
        for (size_t label = 0; shares->unknown[band] && label < 2; label++)
            hbk_layout_derive(layout, 1, shares->unknown[band] + label * layout->width);
    return HBK_OK;
}

hbk_status hbk_tally_rows(const hbk_layout *layout, bool resampled, uint64_t seed, hbk_arena *arena,
                          hbk_tally *tally, hbk_error *error) {
    hbk_random stream = hbk_random_stream(seed, "units", 0);
    *tally = (hbk_tally){.layout = layout, .salt = hbk_random_bits(&stream), .unit_count = 1};
    hbk_status status = resampled ? start_units(tally, error) : HBK_OK;
    hbk_arena_adopt(arena, &tally->arena);
    HBK_TRY(status);
    const size_t count = count_shares(tally);
    hbk_tally *shares;
    HBK_TRY(HBK_NEW_UNSET(arena, shares, count, error));
    for (size_t i = 0; i < count; i++)
        shares[i] = *tally;
    status = tally_shares(shares, count, error);
    for (size_t i = 0; i < count; i++)
        hbk_arena_adopt(arena, &shares[i].arena);
    *tally = shares[0];
    return status;
}
