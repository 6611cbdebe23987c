#include "explain/domain.h"

#include "base/sort.h"

#include <stdlib.h>

enum {
    GRID = 100,          /* cuts at quantiles */
    MOST_CUTS = 512,     /* of the trees' */
    MOST_LEVELS = 256,   /* of a category */
    MOST_LOOKED = 10000, /* rows */
    FEWEST_FOR_QUANTILES = 20,
    MOST_DECIMALS = 22, /* powers of ten up to this one are exact */
};

typedef struct number_list {
    double *items;
    size_t count, capacity;
} number_list;

static hbk_status add_number(number_list *list, double number, hbk_arena *arena, hbk_error *error) {
    HBK_TRY(HBK_RESERVE(arena, list->items, list->capacity, list->count + 1, error));
    list->items[list->count++] = number;
    return HBK_OK;
}

static hbk_status sort_distinct(number_list *list, hbk_error *error) {
    HBK_TRY(hbk_sort_numbers(list->items, list->count, error));
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!kept || list->items[i] != list->items[kept - 1])
            list->items[kept++] = list->items[i];
    list->count = kept;
    return HBK_OK;
}

static hbk_status gather_splits(const hbk_model *model, number_list *cuts, hbk_arena *arena,
                                hbk_error *error) {
    const hbk_trees *trees = &model->predictor.trees;
    for (const hbk_node *node = trees->nodes; node < trees->nodes + trees->node_count; node++) {
        if (node->flags & (HBK_NODE_LEAF | HBK_NODE_CATEGORY) || !(fabs(node->threshold) < 1e38))
            continue;
        const hbk_feature *feature = &model->featurizer.features[node->feature];
        if (feature->kind == HBK_FEATURE_NUMBER || feature->kind == HBK_FEATURE_NONZERO)
            HBK_TRY(add_number(&cuts[feature->input], node->threshold, arena, error));
    }
    return HBK_OK;
}

/* The multiple of 10 to the minus `decimals` that is next above `cut`, or next at or below it. */
static double beside(double cut, int decimals, bool above) {
    const double scale = pow(10, abs(decimals));
    const double steps = round(decimals < 0 ? cut / scale : cut * scale);
    const double nearest = decimals < 0 ? steps * scale : steps / scale;
    const double moved = steps + (above ? nearest <= cut : -(nearest > cut));
    return (decimals < 0 ? moved * scale : moved / scale) + 0.0;
}

/* Finds the span of the numbers above `from` and up to `to`; false if they hold no integer. */
static bool span_between(double from, double to, int decimals, bool whole, hbk_span *span) {
    for (; decimals <= (whole ? 0 : MOST_DECIMALS); decimals++) {
        *span = (hbk_span){beside(from, decimals, true), beside(to, decimals, false)};
        if (isinf(from) || isinf(to))
            span->low = span->high = isinf(from) ? span->high : span->low;
        if (from < span->low && span->low <= span->high && span->high <= to)
            return true;
    }
    *span = (hbk_span){to, to};
    return !whole && isfinite(to);
}

static double quantile_at(const hbk_domain *domain, double share) {
    const double place = share * (double)(domain->quantile_count - 1);
    const size_t before = (size_t)place, after = HBK_MIN(before + 1, domain->quantile_count - 1);
    const double part = place - (double)before;
    return part ? domain->quantiles[before] * (1 - part) + domain->quantiles[after] * part
                : domain->quantiles[before];
}

/* Enough to tell apart a hundredth of the middle half of the rows. */
static int decimals_for(const hbk_domain *domain) {
    const double middle = quantile_at(domain, 0.75) - quantile_at(domain, 0.25);
    const double spread = middle > 0 ? middle : quantile_at(domain, 1) - quantile_at(domain, 0);
    const double decimals = spread > 0 ? ceil(-log10(spread / 100)) : 2;
    return (int)fmax(fmin(decimals, domain->whole ? 0 : MOST_DECIMALS), -MOST_DECIMALS);
}

static hbk_status make_spans(const number_list *cuts, hbk_arena *arena, hbk_domain *domain,
                             hbk_error *error) {
    const size_t count = HBK_MIN(cuts->count, MOST_CUTS);
    const int decimals = decimals_for(domain);
    hbk_span *spans;
    HBK_TRY(HBK_NEW(arena, spans, count + 1, error));
    double from = -INFINITY;
    for (size_t i = 0; i <= count; i++) {
        const double to = i < count ? cuts->items[hbk_spaced(i, count, cuts->count)] : INFINITY;
        domain->count += span_between(from, to, decimals, domain->whole, &spans[domain->count]);
        from = to;
    }
    domain->spans = spans;
    return HBK_OK;
}

static bool are_whole(const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (numbers[i] != floor(numbers[i]))
            return false;
    return true;
}

/* No tree that was fitted to integers splits three times without passing one. */
static bool splits_suit_integers(const number_list *cuts) {
    for (size_t i = 2; i < cuts->count; i++)
        if (floor(cuts->items[i]) == floor(cuts->items[i - 2]))
            return false;
    return true;
}

/* From the best witness that there is: the profile, enough rows, or the splits themselves. */
static hbk_status find_quantiles(const hbk_model *model, const hbk_table *rows, size_t input,
                                 const number_list *cuts, hbk_arena *arena, hbk_domain *domain,
                                 hbk_error *error) {
    const double *profiled = model->profile.inputs ? model->profile.inputs[input].quantiles : NULL;
    const size_t looked = HBK_MIN(rows->rows, MOST_LOOKED);
    number_list seen = {0};
    for (size_t i = 0; i < looked; i++) {
        const double value =
            hbk_number_at(&rows->columns[input], hbk_spaced(i, looked, rows->rows));
        if (fabs(value) < 1e300)
            HBK_TRY(add_number(&seen, value, arena, error));
    }
    domain->whole = are_whole(seen.items, seen.count);
    if (profiled && isfinite(profiled[0])) {
        domain->whole &= are_whole(profiled, HBK_PROFILE_QUANTILES);
        domain->quantiles = profiled;
        domain->quantile_count = HBK_PROFILE_QUANTILES;
        return HBK_OK;
    }
    if (seen.count < FEWEST_FOR_QUANTILES) {
        domain->whole &= splits_suit_integers(cuts);
        for (size_t i = 0; i < cuts->count; i++)
            HBK_TRY(add_number(&seen, cuts->items[i], arena, error));
    }
    domain->quantiles = seen.items;
    domain->quantile_count = seen.count;
    return hbk_sort_numbers(seen.items, seen.count, error);
}

static hbk_status find_numbers(const hbk_model *model, const hbk_table *rows, size_t input,
                               number_list *cuts, hbk_arena *arena, hbk_domain *domain,
                               hbk_error *error) {
    const hbk_predictor *predictor = &model->predictor;
    HBK_TRY(sort_distinct(cuts, error));
    HBK_TRY(find_quantiles(model, rows, input, cuts, arena, domain, error));
    if (domain->quantile_count == 0)
        return HBK_OK;
    if (!predictor->trees.count || predictor->linear.term_count ||
        model->featurizer.inputs[input].feature_count > 1) {
        const double greatest = quantile_at(domain, 1);
        for (size_t i = 0; i <= GRID; i++) {
            const double cut = quantile_at(domain, (double)i / GRID);
            HBK_TRY(add_number(cuts, fmin(cut, nextafter(greatest, -INFINITY)), arena, error));
        }
        HBK_TRY(sort_distinct(cuts, error));
    }
    return cuts->count ? make_spans(cuts, arena, domain, error) : HBK_OK;
}

static hbk_status list_levels(size_t count, hbk_arena *arena, hbk_domain *domain,
                              hbk_error *error) {
    hbk_span *spans;
    *domain = (hbk_domain){.count = HBK_MIN(count, MOST_LEVELS), .whole = true};
    HBK_TRY(HBK_NEW(arena, spans, domain->count, error));
    for (size_t code = 0; code < domain->count; code++)
        spans[code] = (hbk_span){(double)code, (double)code};
    domain->spans = spans;
    return HBK_OK;
}

hbk_status hbk_domains_find(const hbk_job *job, const hbk_model *model, const hbk_table *rows,
                            hbk_domain **domains, hbk_error *error) {
    const hbk_featurizer *featurizer = &model->featurizer;
    number_list *cuts;
    HBK_TRY(HBK_NEW(job->arena, *domains, featurizer->input_count, error));
    HBK_TRY(HBK_NEW(job->arena, cuts, featurizer->input_count, error));
    HBK_TRY(gather_splits(model, cuts, job->arena, error));
    for (size_t i = 0; i < featurizer->input_count; i++) {
        const hbk_input *input = &featurizer->inputs[i];
        const hbk_feature *first = &featurizer->features[input->first_feature];
        hbk_domain *domain = &(*domains)[i];
        if (input->type == HBK_TEXT || input->feature_count == 0)
            continue;
        if (input->levels)
            HBK_TRY(list_levels(input->levels->count, job->arena, domain, error));
        else if (first->kind == HBK_FEATURE_CODE)
            HBK_TRY(list_levels(first->level_count - 1, job->arena, domain, error));
        else
            HBK_TRY(find_numbers(model, rows, i, &cuts[i], job->arena, domain, error));
    }
    return HBK_OK;
}

double hbk_domain_rank(const hbk_domain *domain, double value) {
    const double *quantiles = domain->quantiles;
    const size_t last = domain->quantile_count - 1;
    const double range = quantiles[last] - quantiles[0];
    /* A small part in the value itself keeps apart the values that no row lies between. */
    const double tilt = atan((value - quantiles[0]) / (range > 0 ? range : 1)) / 100;
    if (value <= quantiles[0] || value > quantiles[last])
        return (value > quantiles[0]) + tilt;
    size_t below = 0, above = last;
    while (above - below > 1) {
        const size_t middle = (below + above) / 2;
        *(quantiles[middle] < value ? &below : &above) = middle;
    }
    const double part = (value - quantiles[below]) / (quantiles[above] - quantiles[below]);
    return ((double)below + part) / (double)last + tilt;
}
