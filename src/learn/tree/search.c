#include "learn/tree/search.h"

#include <string.h>

enum {
    NOISE_DRAWS = 4096
};

static const double most_rule = 0x1p60;

static size_t share_of(size_t count, double share) {
    return HBK_MIN(count, (size_t)HBK_MAX(1, lround((double)count * share)));
}

static bool varies(const hbk_bins *bins, size_t feature) {
    const uint8_t *column = hbk_bins_column(bins, feature);
    return memcmp(column, column + 1, bins->rows - 1) != 0;
}

static hbk_status draw_noise(const hbk_job *job, hbk_search *self, hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(job->arena, self->noise_draws, NOISE_DRAWS + HBK_MOST_BINS, error));
    hbk_random random = hbk_random_stream(job->seed, "split noise", 0);
    for (size_t i = 0; i < NOISE_DRAWS + HBK_MOST_BINS; i++)
        self->noise_draws[i] = (float)hbk_random_normal(&random);
    return HBK_OK;
}

hbk_status hbk_search_open(const hbk_job *job, const hbk_bins *bins, const hbk_growth *growth,
                           hbk_search *search, hbk_error *error) {
    hbk_arena *arena = job->arena;
    *search = (hbk_search){.isa = hbk_context_isa(job->context), .bins = bins, .growth = growth};
    HBK_TRY(HBK_NEW(arena, search->varying, bins->features, error));
    for (uint32_t feature = 0; feature < bins->features; feature++)
        if (varies(bins, feature))
            search->varying[search->varying_count++] = feature;
    search->feature_count = share_of(search->varying_count, growth->tree_share);
    search->split_features = growth->split_features
                                 ? growth->split_features
                                 : share_of(search->feature_count, growth->split_share);
    HBK_TRY(HBK_NEW(arena, search->features, search->feature_count, error));
    HBK_TRY(HBK_NEW(arena, search->slots, search->feature_count, error));
    HBK_TRY(HBK_NEW(arena, search->drawn, search->feature_count, error));
    HBK_TRY(HBK_NEW(arena, search->classes.places, growth->classes, error));
    HBK_TRY(HBK_NEW(arena, search->classes.weights, growth->classes, error));
    HBK_TRY(HBK_NEW(arena, search->classes.scratch, growth->classes * HBK_MOST_BINS, error));
    return growth->noise > 0 ? draw_noise(job, search, error) : HBK_OK;
}

/* Keeps five bits, so that the order of a sum does not show. */
static double coarsen(double value) {
    int exponent;
    const double fraction = frexp(value, &exponent);
    return ldexp(floor(fraction * 32 + 0.4321) / 32, exponent);
}

void hbk_search_start_tree(hbk_search *search, const hbk_sample *sample, hbk_random random) {
    const hbk_growth *growth = search->growth;
    const hbk_moments moments = sample->moments;
    const hbk_pair_scale scale = sample->scale;
    search->gain_unit = (double)scale.hessian / scale.gradient / scale.gradient;
    search->row_hessian = coarsen(moments.hessian / moments.weight) * scale.hessian;
    const double chance_gain = coarsen(moments.square / moments.hessian) / search->gain_unit;
    const double least = growth->min_leaf > 1 ? growth->min_leaf * search->row_hessian : 1;
    search->rules =
        (hbk_split_rules){.least_hessian = (int32_t)HBK_MIN(HBK_MAX(least, 1), INT32_MAX),
                          .l1 = (float)HBK_MIN(growth->l1 * scale.gradient, most_rule),
                          .l2 = (float)HBK_MIN(growth->l2 * scale.hessian, most_rule),
                          .level_cost = (float)HBK_MIN(growth->level_cost * chance_gain, most_rule),
                          .level_smoothing = (float)(growth->level_smoothing * search->row_hessian),
                          .noise = (float)(growth->noise * sqrt(chance_gain)),
                          .directions = growth->directions,
                          .classes = growth->classes ? &search->classes : NULL};
    search->random = random;
    /* Selection sampling keeps the features in order. */
    for (uint32_t seen = 0, count = 0; count < search->feature_count; seen++)
        if (hbk_random_below(&search->random, search->varying_count - seen) <
            search->feature_count - count) {
            search->slots[count] = count;
            search->features[count++] = search->varying[seen];
        }
}

static void list_classes(hbk_node_classes *classes, size_t class_count, hbk_rows rows) {
    memset(classes->weights, 0, class_count * sizeof *classes->weights);
    for (size_t i = 0; i < rows.count; i++)
        classes->weights[hbk_gradient(rows.pairs[i])] += hbk_hessian(rows.pairs[i]);
    classes->count = 0;
    int32_t most = 0;
    for (uint32_t label = 0; label < class_count; label++) {
        const int32_t weight = classes->weights[label];
        classes->heaviest = weight > most ? label : classes->heaviest;
        most = HBK_MAX(most, weight);
        classes->places[label] = (uint16_t)classes->count;
        classes->weights[classes->count] = weight;
        classes->count += weight > 0;
    }
}

void hbk_search_start_node(hbk_search *search, hbk_pair sum, hbk_rows rows) {
    search->rules.total = sum;
    search->rules.rows = rows;
    search->drawn_before = search->drawn_count = 0;
    search->cost_known = !search->growth->targets;
    if (search->growth->classes)
        list_classes(&search->classes, search->growth->classes, rows);
}

bool hbk_search_draw(hbk_search *search) {
    const size_t start = search->drawn_before += search->drawn_count;
    const size_t left = search->feature_count - start;
    uint32_t *slots = search->slots + start;
    search->drawn_count = HBK_MIN(search->split_features, left);
    uint64_t bits = 0;
    for (size_t i = 0; i < search->drawn_count; i++) {
        bits = i % 2 ? bits >> 32 : hbk_random_bits(&search->random);
        const size_t chosen = i + ((uint32_t)bits * (left - i) >> 32);
        const uint32_t slot = slots[chosen];
        slots[chosen] = slots[i];
        slots[i] = slot;
        search->drawn[i] = search->features[slot];
    }
    return search->drawn_count > 0;
}

/* A forest's nodes differ widely in how mixed they are, and so in what chance gains. */
static double node_impurity(const hbk_search *self) {
    const double weight = hbk_hessian(self->rules.total);
    double impurity = 0;
    if (self->rules.classes) {
        for (size_t place = 0; place < self->classes.count; place++)
            impurity += self->classes.weights[place] * (1 - self->classes.weights[place] / weight);
        return impurity / weight;
    }
    const hbk_rows rows = self->rules.rows;
    const double mean = hbk_gradient(self->rules.total) / weight;
    for (size_t i = 0; i < rows.count; i++) {
        const double excess = hbk_gradient(rows.pairs[i]) - mean * hbk_hessian(rows.pairs[i]);
        impurity += excess * excess / hbk_hessian(rows.pairs[i]);
    }
    return impurity / weight;
}

void hbk_search_drawn(hbk_search *search, const hbk_pair *histogram, bool whole, hbk_split *best) {
    for (size_t i = 0; i < search->drawn_count; i++) {
        const hbk_binning *binning = &search->bins->binnings[search->drawn[i]];
        if (!search->cost_known && binning->category && binning->count > 2) {
            const double chance_gain = coarsen(node_impurity(search) * search->row_hessian);
            search->rules.level_cost = (float)(search->growth->level_cost * chance_gain);
            search->cost_known = true;
        }
        if (search->noise_draws)
            search->rules.draws =
                search->noise_draws + hbk_random_below(&search->random, NOISE_DRAWS);
        const size_t slot = whole ? search->slots[search->drawn_before + i] : i;
        HBK_CHOOSE(search->isa, hbk_find_split)
        (search->bins, &search->rules, histogram ? histogram + slot * HBK_SLOT_PAIRS : NULL,
         search->drawn[i], best);
    }
}
