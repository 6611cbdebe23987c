#include "explain/paths.h"

#include "explain/unknown.h"

enum {
    MOST_TABLED = 10 /* players, for a table with a place for each way to fail them */
};

static hbk_status average_background(const hbk_case_table *background, hbk_arena *arena,
                                     hbk_path_plan *plan, hbk_error *error) {
    const hbk_model *model = plan->model;
    const size_t rows = background->inputs.rows, outputs = model->predictor.outputs;
    const size_t count = model->featurizer.feature_count * outputs;
    double *features, *margins, *credits, total = 0;
    HBK_TRY(
        hbk_featurize(&model->featurizer, &background->inputs, arena, &plan->background, error));
    HBK_TRY(HBK_NEW(arena, plan->shares, rows, error));
    HBK_TRY(HBK_NEW(arena, features, model->featurizer.feature_count, error));
    HBK_TRY(HBK_NEW(arena, margins, outputs, error));
    HBK_TRY(HBK_NEW(arena, credits, count, error));
    for (size_t row = 0; row < rows; row++)
        total += hbk_case_weight(background, row);
    for (size_t row = 0; row < rows; row++) {
        const double share = plan->shares[row] = hbk_case_weight(background, row) / total;
        hbk_features_row(&plan->background, row, features);
        hbk_predictor_margins(&model->predictor, features, margins);
        hbk_linear_credit(&plan->simple, features, memset(credits, 0, count * sizeof *credits));
        for (size_t k = 0; k < outputs; k++)
            plan->base_margins[k] += share * margins[k];
        for (size_t i = 0; i < count; i++)
            plan->base_credits[i] += share * credits[i];
    }
    return HBK_OK;
}

static size_t factor_feature(const hbk_linear_part *linear, const hbk_term *term, size_t i) {
    return linear->terms[linear->factors[term->first + i].term].feature;
}

/* Without a background, a product's mean is shared equally, as `hbk_linear_credit` shares it. */
static void share_product_means(hbk_path_plan *plan) {
    const hbk_linear_part *linear = &plan->model->predictor.linear;
    for (size_t t = plan->simple.term_count; t < linear->term_count; t++)
        for (size_t i = 0; i < linear->terms[t].size; i++)
            for (size_t k = 0; k < linear->outputs; k++)
                plan->base_credits[factor_feature(linear, &linear->terms[t], i) * linear->outputs +
                                   k] +=
                    linear->means[t * linear->outputs + k] / linear->terms[t].size;
}

hbk_status hbk_path_plan_new(const hbk_shap_plan *trees, bool pairs,
                             const hbk_case_table *background, hbk_arena *arena,
                             hbk_path_plan *plan, hbk_error *error) {
    const hbk_model *model = trees->model;
    const hbk_linear_part *linear = &model->predictor.linear;
    *plan = (hbk_path_plan){model, pairs, 2 * trees->most_points, trees->most_depth,
                            .simple = hbk_without_products(linear)};
    for (size_t t = plan->simple.term_count; t < linear->term_count; t++)
        plan->most_players = HBK_MAX(plan->most_players, linear->terms[t].size);
    if (plan->most_players > HBK_MOST_PLAYERS)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "a path of the model's has over %d columns, which is too many for "
                        "interactions or an exact background; try --method sampled",
                        HBK_MOST_PLAYERS);
    if (pairs && model->featurizer.input_count > HBK_MOST_PAIRED)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "the model has %zu columns, and interactions take at most %d",
                        model->featurizer.input_count, HBK_MOST_PAIRED);
    for (size_t count = 1; count <= (plan->most_players + 1) / 2; count++)
        HBK_TRY(hbk_quadrature_new(count, arena, &plan->rules[count], error));
    const size_t outputs = model->predictor.outputs;
    HBK_TRY(HBK_NEW(arena, plan->base_margins, outputs, error));
    HBK_TRY(HBK_NEW(arena, plan->base_credits, model->featurizer.feature_count * outputs, error));
    if (background)
        return average_background(background, arena, plan, error);
    hbk_base_margins(model, plan->base_margins);
    share_product_means(plan);
    return HBK_OK;
}

/* The factors that depend on whether their input is known, in order of their places on the path. */
typedef struct product {
    size_t count;
    uint8_t places[HBK_MOST_PLAYERS];
    double unknown[HBK_MOST_PLAYERS], gain[HBK_MOST_PLAYERS];
} product;

static void add_factor(product *factors, size_t place, double known, double unknown) {
    factors->places[factors->count] = (uint8_t)place;
    factors->unknown[factors->count] = unknown;
    factors->gain[factors->count++] = known - unknown;
}

/* Adds to a credit for each place or, with pairs, for each `hbk_pair_index` of places. */
static void credit_product(const hbk_path_plan *plan, const product *factors, double scale,
                           double *credits) {
    const size_t count = factors->count;
    const hbk_quadrature *rule = &plan->rules[(count + 1) / 2];
    for (size_t point = 0; point < rule->count; point++) {
        double at[HBK_MOST_PLAYERS], after[HBK_MOST_PLAYERS + 1];
        after[count] = 1;
        for (size_t i = count; i-- > 0;) {
            at[i] = factors->unknown[i] + factors->gain[i] * rule->points[point];
            after[i] = after[i + 1] * at[i];
        }
        double before = scale * rule->weights[point];
        for (size_t i = 0; i < count; before *= at[i++]) {
            const size_t first = factors->places[i];
            double *own = &credits[plan->pairs ? hbk_pair_index(first, first) : first];
            double between = before * factors->gain[i];
            *own += between * after[i + 1];
            for (size_t j = i + 1; plan->pairs && j < count; between *= at[j++]) {
                const size_t second = factors->places[j];
                const double both = between * factors->gain[j] * after[j + 1];
                credits[hbk_pair_index(first, second)] += both;
                credits[hbk_pair_index(second, second)] -= both / 2;
                *own -= both / 2;
            }
        }
    }
}

typedef struct walker {
    const hbk_path_plan *plan;
    hbk_path_rows rows;
    size_t all;         /* the rows, and then the background's */
    double *values;     /* features by `all` */
    uint64_t *failures; /* for each depth, `all` sets of the places whose conditions a row fails */

    const hbk_tree *tree;
    size_t player_count;
    uint32_t players[HBK_MOST_PLAYERS];
    double covers[HBK_MOST_PLAYERS];

    /* At a leaf: the distinct failures, and which of them each row has. */
    uint64_t *kinds, *background_kinds;
    uint32_t *kind_of;
    double *background_shares, *credits, *amounts;
} walker;

static size_t credit_count(const hbk_path_plan *plan, size_t players) {
    return plan->pairs ? hbk_pair_index(0, players) : players;
}

static size_t find_kinds(const uint64_t *failures, size_t count, size_t players, uint64_t *kinds,
                         uint32_t *kind_of) {
    uint32_t table[1 << MOST_TABLED], found = 0;
    const bool tabled = players <= MOST_TABLED;
    memset(table, 0, tabled ? sizeof *table << players : 0);
    for (size_t row = 0; row < count; row++) {
        uint32_t fresh = 0, *known = tabled ? &table[failures[row]] : &fresh;
        if (!*known) {
            kinds[found] = failures[row];
            *known = ++found;
        }
        kind_of[row] = *known - 1;
    }
    return found;
}

static void credit_kind(const walker *self, uint64_t failed, size_t background_kinds,
                        double *credits) {
    product factors;
    factors.count = 0;
    if (self->plan->background.rows == 0) {
        for (size_t place = 0; place < self->player_count; place++)
            add_factor(&factors, place, !(failed >> place & 1), self->covers[place]);
        credit_product(self->plan, &factors, 1, credits);
    }
    for (size_t b = 0; b < background_kinds; b++) {
        const uint64_t other = self->background_kinds[b];
        if (failed & other)
            continue;
        factors.count = 0;
        for (uint64_t left = failed | other; left; left &= left - 1) {
            const size_t place = (size_t)__builtin_ctzll(left);
            add_factor(&factors, place, (double)(other >> place & 1),
                       (double)(failed >> place & 1));
        }
        credit_product(self->plan, &factors, self->background_shares[b], credits);
    }
}

static double *effects_of(const walker *self, size_t one, size_t other) {
    const size_t index =
        self->plan->pairs ? hbk_pair_index(HBK_MIN(one, other), HBK_MAX(one, other)) : one;
    return self->rows.effects + index * self->rows.features->rows + self->rows.start;
}

/* Gives each row its kind's credits, times its amount. */
static void pay_out(const walker *self) {
    const size_t width = credit_count(self->plan, self->player_count);
    const double *credits = self->credits;
    for (size_t second = 0; second < self->player_count; second++) {
        for (size_t first = self->plan->pairs ? 0 : second; first <= second; first++, credits++) {
            double *restrict effects =
                effects_of(self, self->players[first], self->players[second]);
            for (size_t row = 0; row < self->rows.count; row++)
                effects[row] += self->amounts[row] * credits[self->kind_of[row] * width];
        }
    }
}

static void credit_leaf(const walker *self, const hbk_node *leaf, const uint64_t *failures) {
    const hbk_predictor *predictor = &self->plan->model->predictor;
    const size_t rows = self->rows.count, players = self->player_count;
    const size_t width = credit_count(self->plan, players),
                 leaf_width = predictor->trees.leaf_width;
    const size_t others = find_kinds(failures + rows, self->all - rows, players,
                                     self->background_kinds, self->kind_of);
    memset(self->background_shares, 0, others * sizeof *self->background_shares);
    for (size_t b = 0; b < self->all - rows; b++)
        self->background_shares[self->kind_of[b]] += self->plan->shares[b];
    const size_t kinds = find_kinds(failures, rows, players, self->kinds, self->kind_of);
    memset(self->credits, 0, kinds * width * sizeof *self->credits);
    for (size_t kind = 0; kind < kinds; kind++)
        credit_kind(self, self->kinds[kind], others, self->credits + kind * width);
    for (size_t row = 0; row < rows; row++) {
        const double *mix = self->rows.mix + row * predictor->outputs + self->tree->output;
        double amount = leaf_width == 1 ? leaf->value * *mix : 0;
        for (size_t k = 0; leaf_width > 1 && k < leaf_width; k++)
            amount += predictor->trees.leaf_values[leaf->values + k] * mix[k];
        self->amounts[row] = amount;
    }
    pay_out(self);
}

/* The input's place among the players, which it joins if it is not one. */
static size_t place_of(walker *self, size_t feature) {
    const uint32_t input = self->plan->model->featurizer.features[feature].input;
    size_t place = 0;
    while (place < self->player_count && self->players[place] != input)
        place++;
    if (place == self->player_count) {
        self->players[self->player_count++] = input;
        self->covers[place] = 1;
    }
    return place;
}

static void walk(walker *self, size_t index, const uint64_t *failures, uint64_t *below) {
    const hbk_trees *trees = &self->plan->model->predictor.trees;
    const hbk_node node = trees->nodes[self->tree->root + index];
    if (node.flags & HBK_NODE_LEAF) {
        credit_leaf(self, &node, failures);
        return;
    }
    const size_t players = self->player_count, place = place_of(self, node.feature),
                 all = self->all;
    const double cover = self->covers[place], *values = self->values + node.feature * all;
    for (size_t side = 0; side < 2; side++) {
        for (size_t row = 0; row < all; row++)
            below[row] = failures[row] |
                         (uint64_t)(hbk_goes_left(trees, &node, values[row]) == side) << place;
        self->covers[place] =
            cover * hbk_child_share(trees->covers + self->tree->root + node.left, side);
        walk(self, node.left + side, below, below + all);
    }
    self->covers[place] = cover;
    self->player_count = players;
}

/* Sets each player's factor of a polynomial's product, for one of all the rows. */
static void find_factors(walker *self, const hbk_term *term, size_t row, double *factors) {
    const hbk_linear_part *linear = &self->plan->model->predictor.linear;
    for (size_t i = 0; i < term->size; i++)
        factors[i] = 1;
    for (size_t i = 0; i < term->size; i++) {
        const hbk_factor factor = linear->factors[term->first + i];
        const hbk_term *powers = &linear->terms[factor.term];
        double p[HBK_MOST_DEGREE + 1];
        hbk_powers(linear->steps + powers->first, factor.degree,
                   self->values[powers->feature * self->all + row], p);
        factors[place_of(self, powers->feature)] *= p[factor.degree];
    }
}

/* Without a background, an unknown factor is its mean, which is 0. */
static void credit_polynomial(walker *self, const hbk_term *term) {
    const hbk_linear_part *linear = &self->plan->model->predictor.linear;
    const size_t rows = self->rows.count, others = self->all - rows;
    self->player_count = 0;
    for (size_t row = 0; row < rows; row++) {
        double known[HBK_MOST_PLAYERS] = {0}, unknown[HBK_MOST_PLAYERS] = {0};
        find_factors(self, term, row, known);
        const size_t width = credit_count(self->plan, self->player_count);
        double *credits = memset(self->credits + row * width, 0, width * sizeof *credits);
        for (size_t b = 0; b < HBK_MAX(others, 1); b++) {
            if (others)
                find_factors(self, term, rows + b, unknown);
            product factors;
            factors.count = 0;
            for (size_t place = 0; place < self->player_count; place++)
                add_factor(&factors, place, known[place], unknown[place]);
            credit_product(self->plan, &factors, others ? self->plan->shares[b] : 1, credits);
        }
        self->kind_of[row] = (uint32_t)row;
        self->amounts[row] = 0;
        for (size_t k = 0; k < linear->outputs; k++)
            self->amounts[row] += linear->weights[term->slot * linear->outputs + k] *
                                  self->rows.mix[row * linear->outputs + k];
    }
    pay_out(self);
}

static hbk_status credit_simple_terms(const walker *self, hbk_arena *arena, hbk_error *error) {
    const hbk_featurizer *featurizer = &self->plan->model->featurizer;
    const size_t outputs = self->plan->simple.outputs, count = featurizer->feature_count * outputs;
    double *features, *credits;
    HBK_TRY(HBK_NEW(arena, features, featurizer->feature_count, error));
    HBK_TRY(HBK_NEW(arena, credits, count, error));
    for (size_t row = 0; row < self->rows.count; row++) {
        hbk_features_row(self->rows.features, self->rows.start + row, features);
        hbk_linear_credit(&self->plan->simple, features,
                          memset(credits, 0, count * sizeof *credits));
        for (size_t i = 0; i < count; i++) {
            const size_t input = featurizer->features[i / outputs].input;
            effects_of(self, input, input)[row] += (credits[i] - self->plan->base_credits[i]) *
                                                   self->rows.mix[row * outputs + i % outputs];
        }
    }
    return HBK_OK;
}

static hbk_status start_walker(walker *self, hbk_arena *arena, hbk_error *error) {
    const hbk_path_plan *plan = self->plan;
    const size_t rows = self->rows.count, all = self->all = rows + plan->background.rows;
    const size_t features = plan->model->featurizer.feature_count;
    HBK_TRY(HBK_NEW_UNSET(arena, self->values, features * all, error));
    for (size_t f = 0; f < features; f++)
        for (size_t row = 0; row < all; row++)
            self->values[f * all + row] =
                row < rows
                    ? hbk_feature_at(&self->rows.features->columns[f], self->rows.start + row)
                    : hbk_feature_at(&plan->background.columns[f], row - rows);
    HBK_TRY(HBK_NEW(arena, self->failures, (plan->most_depth + 1) * all, error));
    HBK_TRY(HBK_NEW(arena, self->kinds, rows, error));
    HBK_TRY(HBK_NEW(arena, self->background_kinds, all, error));
    HBK_TRY(HBK_NEW(arena, self->kind_of, all, error));
    HBK_TRY(HBK_NEW(arena, self->background_shares, all, error));
    HBK_TRY(HBK_NEW(arena, self->amounts, rows, error));
    return HBK_NEW(arena, self->credits, rows * credit_count(plan, plan->most_players), error);
}

hbk_status hbk_credit_paths(const hbk_path_plan *plan, hbk_path_rows rows, hbk_arena *arena,
                            hbk_error *error) {
    const hbk_predictor *predictor = &plan->model->predictor;
    walker self = {plan, rows};
    HBK_TRY(start_walker(&self, arena, error));
    for (size_t tree = 0; tree < predictor->trees.count; tree++) {
        self.tree = &predictor->trees.trees[tree];
        walk(&self, 0, self.failures, self.failures + self.all);
    }
    for (size_t t = plan->simple.term_count; t < predictor->linear.term_count; t++)
        credit_polynomial(&self, &predictor->linear.terms[t]);
    return predictor->linear.term_count ? credit_simple_terms(&self, arena, error) : HBK_OK;
}
