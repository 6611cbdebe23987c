#include "learn/tree/split.h"

#include "base/vector/lanes.h"

/* One pass over bins in order, trying a cut after each. */
typedef struct scan {
    const hbk_split_rules *rules;
    const hbk_pair *pairs;
    size_t width;
    bool first_goes_right; /* the first bin, which holds the missing values */
    float direction, cost;
} scan;

typedef struct cut {
    uint32_t last_left;
    float gain, merit;
} cut;

/* With a and b the sides' shares of H + 2 l2, the two terms of the gain are
 * ((G_left b - G_right a)^2 / (a b) + (G_left + G_right)^2) / (H + 2 l2). This form does not
 * subtract large numbers, so single precision is enough. */
typedef struct gain_terms {
    float inverse_total, constant;
} gain_terms;

HBK_INLINE gain_terms terms_of(const scan *self) {
    const hbk_split_rules *rules = self->rules;
    const float hessian = (float)hbk_hessian(rules->total);
    const float inverse_total = 1 / (hessian + 2 * rules->l2);
    if (rules->l2 == 0)
        return (gain_terms){inverse_total, self->cost};
    const float gradient = (float)hbk_after_l1(hbk_gradient(rules->total), rules->l1);
    return (gain_terms){inverse_total, self->cost + gradient * gradient * inverse_total *
                                                        (rules->l2 / (hessian + rules->l2))};
}

/* The sum over classes of the squared excess of each on the left. */
HBK_INLINE hbk_vf32 class_contrast(const scan *self, size_t bin, hbk_vf32 left_share) {
    const hbk_node_classes *classes = self->rules->classes;
    hbk_vf32 sum = {0};
    for (size_t place = 0; place < classes->count; place++) {
        const int32_t *running = classes->scratch + place * self->width;
        const int32_t skipped = self->first_goes_right ? running[0] : 0;
        const hbk_vf32 excess = hbk_to_floats(hbk_load_i32(running + bin) - skipped) -
                                (float)classes->weights[place] * left_share;
        sum += excess * excess;
    }
    return sum;
}

typedef enum scan_kind {
    PLAIN,
    CONSTRAINED, /* by l1 or a direction */
    CLASSES,
} scan_kind;

HBK_INLINE hbk_vf32 gains_at(const scan *self, size_t bin, hbk_vi32 gradient, hbk_vi32 hessian,
                             gain_terms terms, const scan_kind kind) {
    const hbk_split_rules *rules = self->rules;
    const hbk_vf32 a = (hbk_to_floats(hessian) + rules->l2) * terms.inverse_total;
    const hbk_vf32 b =
        (hbk_to_floats(hbk_hessian(rules->total) - hessian) + rules->l2) * terms.inverse_total;
    if (kind == CLASSES)
        return class_contrast(self, bin, a) / (a * b) * terms.inverse_total - terms.constant;
    hbk_vf32 left = hbk_to_floats(gradient);
    hbk_vf32 right = hbk_to_floats(hbk_gradient(rules->total) - gradient);
    if (kind == PLAIN) {
        const hbk_vf32 contrast = right * a - left * b;
        return contrast * contrast / (a * b) * terms.inverse_total - terms.constant;
    }
    left -= hbk_clamp_floats(left, -rules->l1, rules->l1);
    right -= hbk_clamp_floats(right, -rules->l1, rules->l1);
    const float whole = (float)hbk_after_l1(hbk_gradient(rules->total), rules->l1);
    const hbk_vf32 contrast = right * a - left * b;
    const hbk_vf32 gains =
        (contrast * contrast / (a * b) + (left + right - whole) * (left + right + whole)) *
            terms.inverse_total -
        terms.constant;
    return hbk_choose_floats(contrast * self->direction >= 0, gains, hbk_splat_f32(0));
}

HBK_INLINE bool scan_as(const scan *given, cut *best, const scan_kind kind) {
    const hbk_split_rules rules = *given->rules;
    scan self = *given;
    self.rules = &rules;
    const gain_terms terms = terms_of(&self);
    const hbk_pair skipped = self.first_goes_right ? self.pairs[0] : 0;
    const int32_t most_hessian = hbk_hessian(rules.total) - rules.least_hessian;
    hbk_vi32 gradients = hbk_splat_i32(-hbk_gradient(skipped));
    hbk_vi32 hessians = hbk_splat_i32(-hbk_hessian(skipped));
    hbk_vf32 top = hbk_splat_f32(-INFINITY);
    float gains[HBK_MOST_BINS], merits[HBK_MOST_BINS];
    for (size_t bin = 0; bin < self.width; bin += HBK_WORDS) {
        hbk_vi32 own_hessian, own_gradient;
        hbk_load_halves(self.pairs + bin, &own_hessian, &own_gradient);
        const hbk_vi32 hessian = hbk_running_sums(own_hessian, &hessians);
        const hbk_vi32 gradient = hbk_running_sums(own_gradient, &gradients);
        const hbk_vf32 gain = gains_at(&self, bin, gradient, hessian, terms, kind);
        const hbk_vi32 usable = (own_hessian > 0) & (hessian >= rules.least_hessian) &
                                (hessian <= most_hessian) & (gain > 0);
        hbk_vf32 merit = gain;
        if (rules.noise > 0)
            merit = hbk_square_roots(gain) + rules.noise * hbk_load_f32(rules.draws + bin);
        merit = hbk_choose_floats(usable, merit, hbk_splat_f32(-INFINITY));
        hbk_store_f32(gains + bin, gain);
        hbk_store_f32(merits + bin, merit);
        top = hbk_greater_floats(top, merit);
    }
    if (!hbk_lane_bits(top > best->merit))
        return false;
    for (size_t lane = 0; lane < HBK_WORDS; lane++)
        best->merit = HBK_MAX(best->merit, top[lane]);
    for (size_t bin = 0; bin < self.width; bin += HBK_WORDS) {
        const uint32_t found = hbk_lane_bits(hbk_load_f32(merits + bin) == best->merit);
        if (found) {
            best->last_left = (uint32_t)bin + (uint32_t)__builtin_ctz(found);
            best->gain = gains[best->last_left];
            break;
        }
    }
    return true;
}

/* Returns whether `best` was bettered. */
static bool scan_bins(const scan *self, cut *best) {
    if (self->rules->classes)
        return scan_as(self, best, CLASSES);
    if (self->rules->l1 > 0 || self->direction != 0)
        return scan_as(self, best, CONSTRAINED);
    return scan_as(self, best, PLAIN);
}

/* Leaves in the scratch space each class's running weight over the bins, or over their `ranks`. */
static void sum_classes(const hbk_split_rules *rules, const uint8_t *column, const uint8_t *ranks,
                        size_t width) {
    const hbk_node_classes *classes = rules->classes;
    int32_t *restrict weights = classes->scratch;
    memset(weights, 0, classes->count * width * sizeof *weights);
    for (size_t i = 0; i < rules->rows.count; i++) {
        const hbk_pair pair = rules->rows.pairs[i];
        const uint8_t bin = column[rules->rows.numbers[i]];
        weights[classes->places[hbk_gradient(pair)] * width + (ranks ? ranks[bin] : bin)] +=
            hbk_hessian(pair);
    }
    for (size_t place = 0; place < classes->count; place++, weights += width) {
        hbk_vi32 carried = {0};
        for (size_t bin = 0; bin < width; bin += HBK_WORDS)
            hbk_store_i32(weights + bin, hbk_running_sums(hbk_load_i32(weights + bin), &carried));
    }
}

static hbk_pair sum_pairs(const hbk_pair *pairs, size_t count) {
    hbk_pair sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += pairs[i];
    return sum;
}

static bool is_heavier_side(hbk_pair side, hbk_pair total) {
    return hbk_hessian(side) > hbk_hessian(total - side);
}

/* Some of a feature's bins in an order of their own, with gaps where `pairs` is 0. */
typedef struct bin_order {
    size_t count;
    uint8_t bins[HBK_MOST_BINS], ranks[HBK_MOST_BINS];
    hbk_pair pairs[HBK_MOST_BINS];
} bin_order;

/* Ranks the bins of a few rows, which costs less than clearing and scanning a whole slot. */
static void order_few_rows(hbk_rows rows, const uint8_t *cells, size_t stride, bin_order *order) {
    uint8_t bins[HBK_FEW_ROWS] = {0}, ranks[HBK_FEW_ROWS];
    for (size_t i = 0; i < rows.count; i++)
        bins[i] = cells[rows.numbers[i] * stride];
    for (size_t start = 0; start < rows.count; start += HBK_VECTOR_BYTES) {
        const hbk_vu8 own = hbk_load_u8(bins + start);
        hbk_vu8 below = -(hbk_vu8)(own != HBK_MISSING_BIN);
        for (size_t i = 0; i < rows.count; i++)
            below -= (hbk_vu8)(own > bins[i]);
        hbk_store_u8(ranks + start, below);
    }
    order->count = rows.count + 1;
    for (size_t start = 0; start < order->count; start += 16)
        memset(order->pairs + start, 0, 16 * sizeof *order->pairs);
    for (size_t i = 0; i < rows.count; i++) {
        order->pairs[ranks[i]] += rows.pairs[i];
        order->bins[ranks[i]] = bins[i];
        order->ranks[bins[i]] = ranks[i];
    }
}

/* The bin in the middle of the empty ones that follow a cut, or the last if all are empty. */
static uint32_t centre_cut(const scan *pass, const bin_order *order, uint32_t last_left,
                           uint32_t bin_count) {
    uint32_t next = last_left + 1;
    while (next < pass->width && pass->pairs[next] == 0)
        next++;
    if (next == pass->width)
        return bin_count - 1;
    return order ? (order->bins[last_left] + order->bins[next] - 1U) / 2
                 : (last_left + next - 1) / 2;
}

static hbk_bin_set bins_up_to(uint32_t last, bool with_missing) {
    hbk_bin_set set;
    for (uint32_t word = 0; word < HBK_COUNT(set.words); word++)
        set.words[word] = word < last / 32 ? ~0U : word == last / 32 ? ~0U >> (31 - last % 32) : 0;
    set.words[0] -= !with_missing;
    return set;
}

/* Reads `slot`, or `order` if that is given. */
static void split_number(const hbk_bins *bins, const hbk_split_rules *rules, const hbk_pair *slot,
                         const bin_order *order, uint32_t feature, hbk_split *best) {
    const hbk_binning *binning = &bins->binnings[feature];
    scan pass = {.rules = rules,
                 .pairs = order ? order->pairs : slot,
                 .width = hbk_whole_vectors(order ? order->count : binning->count),
                 .first_goes_right = true,
                 .direction = rules->directions ? rules->directions[feature] : 0};
    const hbk_pair missing = pass.pairs[HBK_MISSING_BIN];
    if (rules->classes)
        sum_classes(rules, hbk_bins_column(bins, feature), order ? order->ranks : NULL, pass.width);
    cut found = {.merit = best->merit};
    const bool bettered = scan_bins(&pass, &found);
    pass.first_goes_right = false;
    bool missing_left = missing != 0 && scan_bins(&pass, &found);
    if (!bettered && !missing_left)
        return;
    if (found.last_left == HBK_MISSING_BIN) {
        found.last_left = (uint32_t)pass.width - 1;
        missing_left = false;
    }
    const hbk_pair left = sum_pairs(pass.pairs + 1, found.last_left) + (missing_left ? missing : 0);
    const uint32_t last_left = centre_cut(&pass, order, found.last_left, binning->count);
    if (missing == 0)
        missing_left = is_heavier_side(left, rules->total);
    *best = (hbk_split){.left_bins = bins_up_to(last_left, missing_left),
                        .left = left,
                        .feature = feature,
                        .last_left = last_left,
                        .gain = found.gain,
                        .merit = found.merit};
}

/* Orders the bins that a node's rows are in by their mean gradient in `by`. The best subset for
 * one output is a prefix of that order (Fisher 1958). */
static void order_levels(const hbk_pair *slot, const hbk_pair *by, uint32_t bin_count,
                         float smoothing, bin_order *order) {
    const hbk_pair total = sum_pairs(by, bin_count);
    const float mean = (float)hbk_gradient(total) / (float)hbk_hessian(total);
    int32_t keys[HBK_MOST_BINS + HBK_WORDS];
    size_t count = 0;
    for (uint32_t bin = 0; bin < bin_count; bin++) {
        keys[count] = (int32_t)bin;
        count += slot[bin] != 0;
    }
    for (size_t i = 0; i < count; i++) {
        const float hessian = (float)hbk_hessian(by[keys[i]]);
        const float excess =
            ((float)hbk_gradient(by[keys[i]]) - mean * hessian) / (hessian + smoothing);
        int32_t bits;
        memcpy(&bits, &excess, sizeof bits);
        keys[i] |= (bits < 0 ? bits ^ INT32_MAX : bits) & -HBK_MOST_BINS;
    }
    hbk_store_i32(keys + count, hbk_splat_i32(INT32_MAX));
    memset(order->pairs, 0, hbk_whole_vectors(count) * sizeof *order->pairs);
    for (size_t start = 0; start < count; start += HBK_WORDS) {
        const hbk_vi32 own = hbk_load_i32(keys + start);
        hbk_vi32 ranks = {0};
        for (size_t i = 0; i < count; i++)
            ranks -= own > keys[i];
        for (size_t lane = 0; lane < HBK_MIN(HBK_WORDS, count - start); lane++) {
            const uint8_t bin = (uint8_t)keys[start + lane];
            order->bins[ranks[lane]] = bin;
            order->ranks[bin] = (uint8_t)ranks[lane];
            order->pairs[ranks[lane]] = slot[bin];
        }
    }
    order->count = count;
}

/* With many classes, levels are ordered by their share of the heaviest. */
static void order_levels_by_class(const hbk_split_rules *rules, const uint8_t *column,
                                  const hbk_pair *slot, uint32_t bin_count, bin_order *order) {
    hbk_pair shares[HBK_MOST_BINS] = {0};
    for (size_t i = 0; i < rules->rows.count; i++) {
        const hbk_pair pair = rules->rows.pairs[i];
        const bool heaviest = (uint32_t)hbk_gradient(pair) == rules->classes->heaviest;
        shares[column[rules->rows.numbers[i]]] +=
            hbk_make_pair(heaviest ? hbk_hessian(pair) : 0, hbk_hessian(pair));
    }
    order_levels(slot, shares, bin_count, 0, order);
}

static void split_category(const hbk_bins *bins, const hbk_split_rules *rules, const hbk_pair *slot,
                           uint32_t feature, hbk_split *best) {
    const uint32_t bin_count = bins->binnings[feature].count;
    const uint8_t *column = hbk_bins_column(bins, feature);
    bin_order order;
    if (rules->classes)
        order_levels_by_class(rules, column, slot, bin_count, &order);
    else
        order_levels(slot, slot, bin_count, rules->level_smoothing, &order);
    if (order.count < 2)
        return;
    const scan pass = {.rules = rules,
                       .pairs = order.pairs,
                       .width = hbk_whole_vectors(order.count),
                       .cost = rules->level_cost * (float)(order.count - 2)};
    if (rules->classes)
        sum_classes(rules, column, order.ranks, pass.width);
    cut found = {.merit = best->merit};
    if (!scan_bins(&pass, &found))
        return;
    /* Levels that the node has not seen go right: with the missing ones, or the heavier side. */
    const hbk_pair prefix = sum_pairs(order.pairs, found.last_left + 1);
    const bool flipped = slot[HBK_MISSING_BIN] ? order.ranks[HBK_MISSING_BIN] <= found.last_left
                                               : is_heavier_side(prefix, rules->total);
    *best = (hbk_split){.left = flipped ? rules->total - prefix : prefix,
                        .feature = feature,
                        .gain = found.gain,
                        .merit = found.merit};
    for (size_t rank = 0; rank < order.count; rank++)
        if ((rank <= found.last_left) != flipped)
            best->left_bins.words[order.bins[rank] / 32] |= 1U << order.bins[rank] % 32;
}

void HBK_KERNEL(hbk_find_split)(const hbk_bins *bins, const hbk_split_rules *rules,
                                const hbk_pair *slot, uint32_t feature, hbk_split *best) {
    const hbk_binning *binning = &bins->binnings[feature];
    const uint8_t *cells = bins->by_row + feature;
    bin_order order;
    if (!slot && !binning->category && binning->count > rules->rows.count) {
        order_few_rows(rules->rows, cells, bins->row_bytes, &order);
        split_number(bins, rules, NULL, &order, feature, best);
        return;
    }
    if (!slot) {
        memset(order.pairs, 0, hbk_whole_vectors(binning->count) * sizeof *order.pairs);
        for (size_t i = 0; i < rules->rows.count; i++)
            order.pairs[cells[rules->rows.numbers[i] * bins->row_bytes]] += rules->rows.pairs[i];
        slot = order.pairs;
    }
    if (binning->category)
        split_category(bins, rules, slot, feature, best);
    else
        split_number(bins, rules, slot, NULL, feature, best);
}
