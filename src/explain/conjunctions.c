#include "explain/conjunctions.h"

enum {
    BEAM = 8,
    REFINING_ROUNDS = 3,
    BIN_WORDS = HBK_FACET_BINS / 64,
};

/* What one more condition must multiply a rule's worth by. */
static const double PRICE = 1.05;

/* A condition, and the bins of its facet that meet it. */
typedef struct clause {
    hbk_condition condition;
    const hbk_facet *facet;
    uint64_t bins[BIN_WORDS];
} clause;

typedef struct offer {
    clause clause;
    double merit;
} offer;

typedef struct candidate {
    size_t count;
    clause clauses[HBK_MOST_CONDITIONS];
    double merit; /* its promise in the beam, and otherwise its worth */
} candidate;

typedef struct hbk_rule_search_room {
    uint32_t *left, *inside; /* rows not yet taken, and those that meet the candidate in hand */
    size_t left_count, inside_count;
    offer *promising, *worthy; /* for each facet */
} search_room;

hbk_status hbk_rule_search_start(hbk_rule_search *search, hbk_error *error) {
    hbk_arena *arena = search->job->arena;
    const size_t rows = search->facets->features.rows;
    HBK_TRY(HBK_NEW(arena, search->room, 1, error));
    search_room *room = search->room;
    HBK_TRY(HBK_NEW_UNSET(arena, room->left, rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, room->inside, rows, error));
    for (; room->left_count < rows; room->left_count++)
        room->left[room->left_count] = (uint32_t)room->left_count;
    HBK_TRY(HBK_NEW(arena, room->promising, search->facets->count, error));
    return HBK_NEW(arena, room->worthy, search->facets->count, error);
}

static bool bin_meets(const hbk_facet *facet, const hbk_condition *condition, size_t bin) {
    bool listed = false;
    for (size_t i = 0; i < condition->count; i++)
        listed |= condition->values[i] == (double)bin;
    switch (condition->relation) {
    case HBK_AT_MOST:
        return bin < facet->count && facet->values[bin] <= condition->values[0];
    case HBK_ABOVE:
        return bin <= facet->count && facet->values[bin] > condition->values[0];
    case HBK_AMONG:
        return listed;
    case HBK_NOT_AMONG:
        return !listed;
    case HBK_UNKNOWN:
        return bin == HBK_UNKNOWN_BIN;
    default:
        return bin == (condition->relation == HBK_DIFFERENT);
    }
}

static void mark_bins(clause *own) {
    for (size_t bin = 0; bin < HBK_FACET_BINS; bin++)
        own->bins[bin / 64] |= (uint64_t)bin_meets(own->facet, &own->condition, bin) << bin % 64;
}

static hbk_row_sums plus(hbk_row_sums one, hbk_row_sums other, double sign) {
    return (hbk_row_sums){one.weight + sign * other.weight, one.squares + sign * other.squares,
                          one.total + sign * other.total};
}

/* One facet's histogram of the rows in hand, and its best conditions so far. */
typedef struct scan {
    const hbk_rule_search *search;
    const hbk_facet *facet;
    hbk_row_sums bins[HBK_FACET_BINS], all;
    offer *promising, *worthy;
} scan;

static void propose(const scan *self, hbk_condition condition, hbk_row_sums sums) {
    const double least = 1e-9 * self->all.weight;
    if (sums.weight <= least || self->all.weight - sums.weight <= least)
        return;
    const hbk_merit merit = self->search->judge(self->search->aim, sums);
    condition.feature = self->facet->feature;
    condition.other = self->facet->other;
    if (merit.promise > self->promising->merit)
        *self->promising = (offer){{condition, self->facet}, merit.promise};
    if (merit.worth > self->worthy->merit)
        *self->worthy = (offer){{condition, self->facet}, merit.worth};
}

/* Of the cuts that no row lies between, the middle one. */
static void scan_ordered(const scan *self) {
    const hbk_row_sums known = plus(self->all, self->bins[HBK_UNKNOWN_BIN], -1);
    hbk_row_sums below = {0};
    for (size_t bin = 0, next; bin < self->facet->count; bin = next) {
        below = plus(below, self->bins[bin], 1);
        for (next = bin + 1; next < self->facet->count && self->bins[next].weight == 0;)
            next++;
        const double cut = self->facet->values[(bin + next - 1) / 2];
        propose(self, (hbk_condition){HBK_AT_MOST, .count = 1, .values = {cut}}, below);
        propose(self, (hbk_condition){HBK_ABOVE, .count = 1, .values = {cut}},
                plus(known, below, -1));
    }
}

/* Lists levels one at a time, each the one that does most for the promise. */
static void scan_levels(const scan *self, hbk_relation relation) {
    const double sign = relation == HBK_AMONG ? 1 : -1;
    hbk_condition condition = {relation};
    hbk_row_sums sums = relation == HBK_AMONG ? (hbk_row_sums){0} : self->all;
    const size_t most = HBK_MIN(HBK_MOST_LISTED, self->facet->count / 2);
    for (; condition.count < most; condition.count++) {
        hbk_condition longer = condition;
        size_t best = HBK_UNKNOWN_BIN;
        double best_promise = 0;
        longer.count++;
        for (size_t bin = 0; bin < self->facet->count; bin++) {
            const hbk_row_sums with = plus(sums, self->bins[bin], sign);
            if (self->bins[bin].weight == 0 || with.weight <= 0 ||
                bin_meets(self->facet, &condition, bin) == (relation == HBK_AMONG))
                continue;
            longer.values[condition.count] = (double)bin;
            propose(self, longer, with);
            const double promise = self->search->judge(self->search->aim, with).promise;
            best = promise > best_promise ? bin : best;
            best_promise = fmax(promise, best_promise);
        }
        if (best == HBK_UNKNOWN_BIN)
            return;
        condition.values[condition.count] = (double)best;
        sums = plus(sums, self->bins[best], sign);
    }
}

static hbk_status scan_facet(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker, (void)error;
    const hbk_rule_search *search = shared;
    const search_room *room = search->room;
    const hbk_facet *facet = &search->facets->facets[index];
    scan self = {search, facet, .promising = &room->promising[index],
                 .worthy = &room->worthy[index]};
    *self.promising = *self.worthy = (offer){0};
    for (size_t i = 0; i < room->inside_count; i++) {
        const uint32_t row = room->inside[i];
        hbk_row_sums_add(&self.bins[facet->bins[row]], search->weights[row], search->values[row]);
    }
    for (size_t bin = 0; bin < HBK_FACET_BINS; bin++)
        self.all = plus(self.all, self.bins[bin], 1);
    if (facet->kind == HBK_FACET_ORDERED) {
        scan_ordered(&self);
    } else if (facet->kind == HBK_FACET_LEVELS) {
        scan_levels(&self, HBK_AMONG);
        scan_levels(&self, HBK_NOT_AMONG);
    } else {
        for (size_t bin = facet->kind == HBK_FACET_TERM; bin < 2; bin++)
            propose(&self,
                    facet->kind == HBK_FACET_PAIR
                        ? (hbk_condition){bin ? HBK_DIFFERENT : HBK_SAME}
                        : (hbk_condition){HBK_AMONG, .count = 1, .values = {(double)bin}},
                    self.bins[bin]);
    }
    propose(&self, (hbk_condition){HBK_UNKNOWN}, self.bins[HBK_UNKNOWN_BIN]);
    return HBK_OK;
}

static bool meets(const clause *own, uint32_t row) {
    const uint8_t bin = own->facet->bins[row];
    return own->bins[bin / 64] >> bin % 64 & 1;
}

static void gather_rows(search_room *room, const candidate *base) {
    const uint32_t *from = room->left;
    room->inside_count = room->left_count;
    if (base->count == 0)
        memcpy(room->inside, from, room->left_count * sizeof *from);
    for (size_t c = 0; c < base->count; c++, from = room->inside) {
        size_t kept = 0;
        for (size_t i = 0; i < room->inside_count; i++) {
            const uint32_t row = room->inside[kept] = from[i];
            kept += meets(&base->clauses[c], row);
        }
        room->inside_count = kept;
    }
}

static candidate extended(const candidate *base, const offer *more) {
    candidate longer = *base;
    longer.clauses[longer.count] = more->clause;
    mark_bins(&longer.clauses[longer.count++]);
    longer.merit = more->merit;
    return longer;
}

static bool beats(double worth, size_t count, const candidate *best) {
    return worth > best->merit * pow(PRICE, (double)count - (double)best->count);
}

/* Keeps the beam in falling order. Equal promise means the same rows, reached another way. */
static void enter_beam(candidate beam[BEAM], const candidate *base, const offer *more) {
    size_t place = 0;
    while (place < BEAM && beam[place].merit > more->merit * (1 + 1e-12))
        place++;
    if (place == BEAM || beam[place].merit >= more->merit * (1 - 1e-12))
        return;
    memmove(beam + place + 1, beam + place, (BEAM - 1 - place) * sizeof *beam);
    beam[place] = extended(base, more);
}

/* Offers `base` itself and all its extensions to `best`, and those to `beam` unless it is NULL. */
static hbk_status extend(const hbk_rule_search *search, const candidate *base, candidate *best,
                         candidate *beam, hbk_error *error) {
    search_room *room = search->room;
    gather_rows(room, base);
    hbk_row_sums sums = {0};
    for (size_t i = 0; base->count && i < room->inside_count; i++)
        hbk_row_sums_add(&sums, search->weights[room->inside[i]], search->values[room->inside[i]]);
    const double worth = sums.weight > 0 ? search->judge(search->aim, sums).worth : 0;
    if (beats(worth, base->count, best)) {
        *best = *base;
        best->merit = worth;
    }
    HBK_TRY(hbk_parallel(search->job->context, NULL, search->facets->count, scan_facet,
                         (void *)search, error));
    for (size_t f = 0; f < search->facets->count; f++) {
        if (beats(room->worthy[f].merit, base->count + 1, best))
            *best = extended(base, &room->worthy[f]);
        if (beam)
            enter_beam(beam, base, &room->promising[f]);
    }
    return HBK_OK;
}

static hbk_status refine(const hbk_rule_search *search, candidate *best, hbk_error *error) {
    for (size_t step = 0, idle = 0;
         idle < best->count && best->count > 1 && step < REFINING_ROUNDS * search->most_conditions;
         step++) {
        const double before = best->merit;
        candidate rest = *best;
        const size_t dropped = step % best->count;
        memmove(rest.clauses + dropped, rest.clauses + dropped + 1,
                (--rest.count - dropped) * sizeof *rest.clauses);
        HBK_TRY(extend(search, &rest, best, NULL, error));
        idle = best->merit == before ? idle + 1 : 0;
    }
    return HBK_OK;
}

static void take_rows(search_room *room, const candidate *rule) {
    gather_rows(room, rule);
    size_t kept = 0;
    for (size_t i = 0, taken = 0; i < room->left_count; i++) {
        if (taken < room->inside_count && room->inside[taken] == room->left[i])
            taken++;
        else
            room->left[kept++] = room->left[i];
    }
    room->left_count = kept;
}

hbk_status hbk_rule_search_next(const hbk_rule_search *search, hbk_rule *rule, hbk_error *error) {
    candidate best = {0}, beam[BEAM] = {{.merit = 1}};
    for (size_t count = 0; count < search->most_conditions; count++) {
        candidate next[BEAM] = {{0}};
        for (size_t i = 0; i < BEAM && beam[i].merit > 0; i++)
            HBK_TRY(extend(search, &beam[i], &best, next, error));
        memcpy(beam, next, sizeof beam);
    }
    HBK_TRY(refine(search, &best, error));
    *rule = (hbk_rule){best.count};
    for (size_t c = 0; c < best.count; c++)
        rule->conditions[c] = best.clauses[c].condition;
    if (best.count)
        take_rows(search->room, &best);
    return HBK_OK;
}
