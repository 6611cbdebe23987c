#include "explain/facets.h"

#include "base/sort.h"
#include "explain/domain.h"

enum {
    MOST_PAIRS = 32,
    FEWEST_SHARED = 4, /* levels; fewer are words such as yes, no and unknown */
    MOST_COMPARED = 200,
    QUANTILES = 100,
    MOST_LOOKED = 10000,
};

typedef struct facet_work {
    const hbk_facets *facets;
    const hbk_domain *domains;
} facet_work;

static void add_cut(hbk_facet *facet, double cut) {
    if (isfinite(cut) && (!facet->count || cut > facet->values[facet->count - 1]))
        facet->values[facet->count++] = cut;
}

/* For a part of a time or a text, which has no domain. */
static hbk_status cut_at_quantiles(const hbk_column *column, size_t rows, hbk_facet *facet,
                                   hbk_error *error) {
    double looked[MOST_LOOKED];
    const size_t count = HBK_MIN(rows, MOST_LOOKED);
    for (size_t i = 0; i < count; i++)
        looked[i] = round(100 * hbk_feature_at(column, hbk_spaced(i, count, rows))) / 100;
    HBK_TRY(hbk_sort_numbers(looked, count, error));
    for (size_t i = 0; count && i < QUANTILES; i++)
        add_cut(facet, looked[hbk_spaced(i, QUANTILES, count)]);
    return HBK_OK;
}

static bool is_flag(const hbk_column *column, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        const double value = hbk_feature_at(column, row);
        if (value != 0 && value != 1 && !isnan(value))
            return false;
    }
    return true;
}

static uint8_t bin_of(const hbk_facet *facet, double value) {
    if (isnan(value))
        return HBK_UNKNOWN_BIN;
    if (facet->kind != HBK_FACET_ORDERED)
        return (uint8_t)HBK_MIN(value, HBK_OTHER_BIN);
    size_t bin = 0;
    for (size_t step = HBK_FACET_BINS / 2; step; step /= 2)
        bin += step * (facet->values[HBK_MIN(bin + step, facet->count + 1) - 1] < value);
    return (uint8_t)bin;
}

static void bin_pairs(const hbk_facets *facets, hbk_facet *facet) {
    hbk_rule same = {1, {{HBK_SAME, facet->feature, facet->other}}}, different = same;
    different.conditions->relation = HBK_DIFFERENT;
    for (size_t row = 0; row < facets->features.rows; row++)
        facet->bins[row] = hbk_rule_holds(facets->featurizer, &same, &facets->features, row) ? 0
                           : hbk_rule_holds(facets->featurizer, &different, &facets->features, row)
                               ? 1
                               : HBK_OTHER_BIN;
}

static hbk_status fill_facet(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker;
    const facet_work *work = shared;
    hbk_facet *facet = &work->facets->facets[index];
    const hbk_feature *feature = &work->facets->featurizer->features[facet->feature];
    const hbk_column *column = &work->facets->features.columns[facet->feature];
    const hbk_domain *domain = &work->domains[feature->input];
    const size_t rows = work->facets->features.rows;
    if (facet->kind == HBK_FACET_PAIR) {
        bin_pairs(work->facets, facet);
        return HBK_OK;
    }
    if (facet->kind != HBK_FACET_ORDERED) {
        facet->count = HBK_MIN(feature->level_count, HBK_OTHER_BIN);
    } else if (feature->kind > HBK_FEATURE_NONZERO) {
        HBK_TRY(cut_at_quantiles(column, rows, facet, error));
    } else if (is_flag(column, rows)) {
        facet->kind = HBK_FACET_FLAG;
    } else if (domain->count) {
        const size_t picks = HBK_MIN(domain->count - 1, HBK_OTHER_BIN - 1);
        for (size_t i = 0; i < picks; i++)
            add_cut(facet, domain->spans[hbk_spaced(i, picks, domain->count - 1)].high);
    }
    facet->values[HBK_MIN(facet->count, HBK_OTHER_BIN - 1)] = INFINITY;
    for (size_t row = 0; row < rows; row++)
        facet->bins[row] = bin_of(facet, hbk_feature_at(column, row));
    return HBK_OK;
}

static bool share_levels(const hbk_featurizer *featurizer, const hbk_facet *one,
                         const hbk_facet *other) {
    const hbk_feature *first = &featurizer->features[one->feature];
    const hbk_feature *second = &featurizer->features[other->feature];
    if (first->kind != HBK_FEATURE_CATEGORY || second->kind != HBK_FEATURE_CATEGORY)
        return false;
    const size_t compared = HBK_MIN(first->level_count, MOST_COMPARED);
    size_t shared = 0;
    for (int32_t code = 0; (size_t)code < compared; code++)
        shared += hbk_dictionary_find(
                      featurizer->inputs[second->input].levels,
                      hbk_dictionary_level(featurizer->inputs[first->input].levels, code)) >= 0;
    return shared >= FEWEST_SHARED && 2 * shared >= compared;
}

static void list_facets(const hbk_wording *wording, hbk_facets *facets) {
    const hbk_featurizer *featurizer = facets->featurizer;
    for (uint32_t f = 0; f < featurizer->feature_count; f++) {
        const hbk_feature_kind kind = featurizer->features[f].kind;
        if (hbk_is_hidden(wording, featurizer->features[f].input) ||
            kind == HBK_FEATURE_LEVEL_VALUE || kind == HBK_FEATURE_LEVEL_SHARE ||
            kind == HBK_FEATURE_TEXT_SCORE)
            continue;
        const bool coded = kind == HBK_FEATURE_CATEGORY || kind == HBK_FEATURE_CODE;
        facets->facets[facets->count++] =
            (hbk_facet){coded                           ? HBK_FACET_LEVELS
                        : kind == HBK_FEATURE_TEXT_TERM ? HBK_FACET_TERM
                                                        : HBK_FACET_ORDERED,
                        f};
    }
    const hbk_facet *end = facets->facets + facets->count;
    const size_t most = facets->count + MOST_PAIRS;
    for (const hbk_facet *one = facets->facets; one < end; one++)
        for (const hbk_facet *other = one + 1; other < end && facets->count < most; other++)
            if (share_levels(featurizer, one, other))
                facets->facets[facets->count++] =
                    (hbk_facet){HBK_FACET_PAIR, one->feature, other->feature};
}

hbk_status hbk_facets_find(const hbk_job *job, const hbk_model *model, const hbk_wording *wording,
                           const hbk_table *inputs, hbk_facets *facets, hbk_error *error) {
    hbk_domain *domains;
    *facets = (hbk_facets){&model->featurizer};
    HBK_TRY(hbk_domains_find(job, model, inputs, &domains, error));
    HBK_TRY(hbk_featurize(&model->featurizer, inputs, job->arena, &facets->features, error));
    HBK_TRY(
        HBK_NEW(job->arena, facets->facets, model->featurizer.feature_count + MOST_PAIRS, error));
    list_facets(wording, facets);
    for (size_t i = 0; i < facets->count; i++)
        HBK_TRY(HBK_NEW_UNSET(job->arena, facets->facets[i].bins, inputs->rows, error));
    facet_work work = {facets, domains};
    return hbk_parallel(job->context, NULL, facets->count, fill_facet, &work, error);
}
