#include "split/split.h"

#include "base/sort.h"
#include "split/units.h"

#include <math.h>
#include <stdbool.h>

enum side {
    TRAINING,
    HELD_OUT,
    LEFT_OUT,
};

/* Of the groups that span a cut in time, one in this many is held out. */
enum {
    SPANNING_GROUPS_PER_HELD_OUT = 3
};

/* One request for folds. `sides` is for the fold in hand, by position in the subset. */
typedef struct division {
    const hbk_split_rules *rules;
    hbk_subset subset;
    size_t fold_count;
    double share; /* held out, where there is one fold */
    hbk_random random;
    hbk_units units;
    uint8_t *sides;
    hbk_arena scratch;
} division;

hbk_status hbk_subset_all(size_t rows, hbk_arena *arena, hbk_subset *subset, hbk_error *error) {
    uint32_t *all;
    HBK_TRY(HBK_NEW_UNSET(arena, all, rows, error));
    for (uint32_t row = 0; row < rows; row++)
        all[row] = row;
    *subset = (hbk_subset){all, rows};
    return HBK_OK;
}

static hbk_status rows_on(hbk_subset subset, const uint8_t *sides, enum side side, hbk_arena *arena,
                          hbk_subset *chosen, hbk_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < subset.count; i++)
        count += sides[i] == side;
    uint32_t *rows;
    HBK_TRY(HBK_NEW_UNSET(arena, rows, count, error));
    *chosen = (hbk_subset){rows, count};
    for (size_t i = 0; i < subset.count; i++)
        if (sides[i] == side)
            *rows++ = subset.rows[i];
    return HBK_OK;
}

static hbk_status fold_of(hbk_subset subset, const uint8_t *sides, hbk_arena *arena, hbk_fold *fold,
                          hbk_error *error) {
    HBK_TRY(rows_on(subset, sides, TRAINING, arena, &fold->training, error));
    return rows_on(subset, sides, HELD_OUT, arena, &fold->held_out, error);
}

static hbk_status too_few(size_t count, const char *things, size_t needed, hbk_error *error) {
    return HBK_FAIL(error, HBK_BAD_DATA, "too few %s to split: %zu, where %zu are needed", things,
                    count, needed);
}

static hbk_status divide_at_random(division *plan, hbk_arena *arena, hbk_fold *folds,
                                   hbk_error *error) {
    const size_t part_count = HBK_MAX(plan->fold_count, 2);
    if (plan->units.count < part_count)
        return too_few(plan->units.count,
                       plan->units.count == plan->subset.count ? "rows" : "groups", part_count,
                       error);
    double shares[HBK_MOST_FOLDS] = {plan->share, 1 - plan->share};
    for (size_t part = 0; plan->fold_count > 1 && part < part_count; part++)
        shares[part] = 1.0 / (double)part_count;
    uint8_t *parts;
    HBK_TRY(HBK_NEW_UNSET(&plan->scratch, parts, plan->subset.count, error));
    HBK_TRY(hbk_units_deal(plan->rules, plan->subset, &plan->units, shares, part_count,
                           &plan->random, &plan->scratch, parts, error));
    for (size_t fold = 0; fold < plan->fold_count; fold++) {
        for (size_t i = 0; i < plan->subset.count; i++)
            plan->sides[i] = parts[i] == fold ? HELD_OUT : TRAINING;
        HBK_TRY(fold_of(plan->subset, plan->sides, arena, &folds[fold], error));
    }
    return HBK_OK;
}

/* Sets `cuts` to the time at which each fold's held-out period begins, then infinity. */
static hbk_status choose_cuts(division *plan, double *cuts, hbk_error *error) {
    const size_t rows = plan->subset.count, folds = plan->fold_count;
    double *times;
    uint32_t *earlier; /* how many rows precede each distinct time */
    HBK_TRY(HBK_NEW_UNSET(&plan->scratch, times, rows, error));
    HBK_TRY(HBK_NEW_UNSET(&plan->scratch, earlier, rows, error));
    for (size_t i = 0; i < rows; i++)
        times[i] = plan->rules->times[plan->subset.rows[i]];
    HBK_TRY(hbk_sort_numbers(times, rows, error));
    size_t distinct = 0;
    for (uint32_t i = 0; i < rows; i++)
        if (i == 0 || times[i] != times[i - 1])
            earlier[distinct++] = i;
    if (distinct <= folds)
        return too_few(distinct, "distinct times", folds + 1, error);

    for (size_t fold = 0, at = 1; fold < folds; fold++, at++) {
        const double share =
            folds == 1 ? 1 - plan->share : (double)(fold + 1) / (double)(folds + 1);
        const double wanted = share * (double)rows;
        while (at + folds - fold < distinct &&
               fabs(earlier[at + 1] - wanted) < fabs(earlier[at] - wanted))
            at++;
        cuts[fold] = times[earlier[at]];
    }
    cuts[folds] = INFINITY;
    return HBK_OK;
}

/* Gives each unit that has rows on both sides to one of them. */
static hbk_status settle_spanning_units(division *plan, hbk_error *error) {
    const hbk_units *units = &plan->units;
    uint32_t *spanning;
    size_t count = 0;
    HBK_TRY(HBK_NEW_UNSET(&plan->scratch, spanning, units->count, error));
    for (uint32_t unit = 0; unit < units->count; unit++) {
        bool has[LEFT_OUT + 1] = {false};
        for (size_t i = units->starts[unit]; i < units->starts[unit + 1]; i++)
            has[plan->sides[units->members[i]]] = true;
        if (has[TRAINING] && has[HELD_OUT])
            spanning[count++] = unit;
    }
    hbk_random_shuffle(&plan->random, spanning, count);
    for (size_t turn = 0; turn < count; turn++) {
        const enum side lost = turn % SPANNING_GROUPS_PER_HELD_OUT == 0 ? TRAINING : HELD_OUT;
        for (size_t i = units->starts[spanning[turn]]; i < units->starts[spanning[turn] + 1]; i++)
            if (plan->sides[units->members[i]] == lost)
                plan->sides[units->members[i]] = LEFT_OUT;
    }
    hbk_arena_release(&plan->scratch, spanning);
    return HBK_OK;
}

static hbk_status divide_by_time(division *plan, hbk_arena *arena, hbk_fold *folds,
                                 hbk_error *error) {
    double cuts[HBK_MOST_FOLDS + 1] = {0};
    HBK_TRY(choose_cuts(plan, cuts, error));
    for (size_t fold = 0; fold < plan->fold_count; fold++) {
        size_t early = 0;
        for (size_t i = 0; i < plan->subset.count; i++) {
            const double time = plan->rules->times[plan->subset.rows[i]];
            plan->sides[i] = time + plan->rules->gap < cuts[fold]          ? TRAINING
                             : time >= cuts[fold] && time < cuts[fold + 1] ? HELD_OUT
                                                                           : LEFT_OUT;
            early += plan->sides[i] == TRAINING;
        }
        if (early == 0)
            return HBK_FAIL(error, HBK_BAD_DATA, "the gap leaves no earlier row to train on");
        HBK_TRY(settle_spanning_units(plan, error));
        HBK_TRY(fold_of(plan->subset, plan->sides, arena, &folds[fold], error));
        if (folds[fold].training.count == 0 || folds[fold].held_out.count == 0)
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "too few groups to split: one group is alone on one side of a cut in "
                            "time, and has rows on the other");
    }
    return HBK_OK;
}

static hbk_status divide(division *plan, uint64_t seed, hbk_arena *arena, hbk_fold *folds,
                         hbk_error *error) {
    hbk_status status;
    plan->random = hbk_random_stream(seed, "split", plan->fold_count);
    HBK_TRY_OR_CLEANUP(HBK_NEW_UNSET(&plan->scratch, plan->sides, plan->subset.count, error));
    HBK_TRY_OR_CLEANUP(
        hbk_units_find(plan->rules, plan->subset, &plan->scratch, &plan->units, error));
    status = plan->rules->times ? divide_by_time(plan, arena, folds, error)
                                : divide_at_random(plan, arena, folds, error);
cleanup:
    hbk_arena_free(&plan->scratch);
    return status;
}

hbk_status hbk_split_once(const hbk_split_rules *rules, hbk_subset subset, double share,
                          uint64_t seed, hbk_arena *arena, hbk_fold *fold, hbk_error *error) {
    return divide(&(division){rules, subset, 1, share}, seed, arena, fold, error);
}

hbk_status hbk_split_folds(const hbk_split_rules *rules, hbk_subset subset, size_t count,
                           uint64_t seed, hbk_arena *arena, hbk_fold *folds, hbk_error *error) {
    return divide(&(division){rules, subset, count}, seed, arena, folds, error);
}

hbk_status hbk_split_given(const uint32_t *parts, hbk_subset subset, uint32_t part,
                           hbk_arena *arena, hbk_fold *fold, hbk_error *error) {
    uint8_t *sides;
    HBK_TRY(HBK_NEW_UNSET(arena, sides, subset.count, error));
    for (size_t i = 0; i < subset.count; i++)
        sides[i] = parts[subset.rows[i]] == part ? HELD_OUT : TRAINING;
    HBK_TRY(fold_of(subset, sides, arena, fold, error));
    hbk_arena_release(arena, sides);
    return HBK_OK;
}
