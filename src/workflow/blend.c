#include "workflow/blend.h"

#include "learn/calibration.h"

#include <math.h>

enum {
    SHARE_STEPS = 10
};

/* In units of log-likelihood. With little evidence it spreads the shares evenly. */
static const double CONCENTRATION_PENALTY = 4;

/* The share of the loss that may be given up for a smaller model. */
static const double LEAST_GAIN = 0.001;

/* A forest's votes can be unanimous, so this much of the classes' shares is mixed in. */
static const double PRIOR_SHARE = 0.02;

static void mix(const hbk_truth *truth, const hbk_shortlist *shortlist, const double *shares,
                double *margins) {
    const size_t count = truth->rows * truth->outputs;
    memset(margins, 0, count * sizeof *margins);
    for (size_t trial = 0; trial < shortlist->count; trial++)
        for (size_t i = 0; shares[trial] > 0 && i < count; i++)
            margins[i] += shares[trial] * shortlist->trials[trial].margins[i];
}

typedef struct blender {
    const hbk_truth *truth;
    const hbk_shortlist *shortlist;
    double rows; /* effective */
    double *margins;
    double picks[HBK_MOST_MEMBERS]; /* the shares, up to a factor */
} blender;

static void shares_of(const blender *blend, double *shares) {
    double total = 0;
    for (size_t trial = 0; trial < blend->shortlist->count; trial++)
        total += blend->picks[trial];
    for (size_t trial = 0; trial < blend->shortlist->count; trial++)
        shares[trial] = blend->picks[trial] / total;
}

/* The negative log-likelihood of a row, on average, with its part of the penalty. */
static double cost_of(const blender *blend) {
    double shares[HBK_MOST_MEMBERS], concentration = 0;
    shares_of(blend, shares);
    for (size_t trial = 0; trial < blend->shortlist->count; trial++)
        concentration += shares[trial] * shares[trial];
    mix(blend->truth, blend->shortlist, shares, blend->margins);
    const double loss =
        hbk_mean_loss(blend->truth, blend->shortlist->trials[0].folds[0].link, blend->margins);
    return (blend->truth->task == HBK_REGRESSION ? log(loss) / 2 : loss) +
           CONCENTRATION_PENALTY * concentration / blend->rows;
}

/* Forward selection with replacement (Caruana et al. 2004). */
static void pick_one(blender *blend) {
    size_t best = 0;
    double least = INFINITY;
    for (size_t trial = 0; trial < blend->shortlist->count; trial++) {
        blend->picks[trial]++;
        const double cost = cost_of(blend);
        blend->picks[trial]--;
        if (cost < least) {
            least = cost;
            best = trial;
        }
    }
    blend->picks[best]++;
}

/* Every member slows scoring as much as the leading one does, so it has to earn its place. */
static void drop_idle_members(blender *blend) {
    const double cost = cost_of(blend);
    const double most = cost + LEAST_GAIN * (blend->truth->task == HBK_REGRESSION ? 1 : cost);
    double left = SHARE_STEPS;
    for (int size = 1; size < SHARE_STEPS / 2; size++) {
        for (size_t trial = 0; trial < blend->shortlist->count; trial++) {
            if (blend->picks[trial] != size || left == size)
                continue;
            blend->picks[trial] = 0;
            if (cost_of(blend) > most)
                blend->picks[trial] = size;
            else
                left -= size;
        }
    }
}

hbk_status hbk_choose_shares(const hbk_truth *truth, const hbk_shortlist *shortlist,
                             hbk_arena *arena, double shares[HBK_MOST_MEMBERS], hbk_error *error) {
    blender blend = {truth, shortlist, hbk_truth_effective_rows(truth)};
    HBK_TRY(HBK_NEW_UNSET(arena, blend.margins, truth->rows * truth->outputs, error));
    for (int step = 0; step < SHARE_STEPS; step++)
        pick_one(&blend);
    drop_idle_members(&blend);
    shares_of(&blend, shares);
    hbk_arena_release(arena, blend.margins);
    return HBK_OK;
}

/* The margins are logits already, so the calibration is folded into them. */
static void calibrate_logits(const hbk_truth *truth, const double *margins, double *offsets,
                             hbk_recipe *recipe) {
    const hbk_rescaling rescaling = hbk_fit_rescaling(truth, margins);
    if (!rescaling.helps)
        return;
    offsets[0] = rescaling.shift;
    recipe->scale = rescaling.slope;
    recipe->offsets = offsets;
}

static hbk_status calibrate_votes(const hbk_truth *truth, double *margins, double *offsets,
                                  hbk_arena *arena, hbk_recipe *recipe, hbk_error *error) {
    const double classes = (double)HBK_MAX(truth->outputs, 2);
    const double rows = hbk_truth_effective_rows(truth);
    double *shifts;
    HBK_TRY(HBK_NEW(arena, shifts, truth->outputs, error));
    HBK_TRY(hbk_baseline_answers(truth, offsets, error));
    for (size_t output = 0; output < truth->outputs; output++)
        offsets[output] = PRIOR_SHARE * (offsets[output] * rows + 1) / (rows + classes);
    for (size_t i = 0; i < truth->rows * truth->outputs; i++) {
        const double vote = fmin(fmax(margins[i], 0), 1);
        const double probability = (1 - PRIOR_SHARE) * vote + offsets[i % truth->outputs];
        margins[i] = log(probability) - (truth->task == HBK_BINARY ? log1p(-probability) : 0);
    }
    const hbk_rescaling rescaling = hbk_fit_rescaling(truth, margins);
    recipe->scale = 1 - PRIOR_SHARE;
    recipe->offsets = offsets;
    shifts[0] = rescaling.shift;
    if (rescaling.helps)
        recipe->calibration = (hbk_calibration){rescaling.slope, shifts};
    return HBK_OK;
}

hbk_status hbk_calibrate_recipe(const hbk_truth *truth, const hbk_shortlist *shortlist,
                                const double *shares, hbk_arena *arena, hbk_recipe *recipe,
                                hbk_error *error) {
    double *margins, *offsets;
    HBK_TRY(HBK_NEW_UNSET(arena, margins, truth->rows * truth->outputs, error));
    HBK_TRY(HBK_NEW(arena, offsets, truth->outputs, error));
    mix(truth, shortlist, shares, margins);
    if (shortlist->trials[0].folds[0].link == HBK_LINK_IDENTITY)
        return calibrate_votes(truth, margins, offsets, arena, recipe, error);
    calibrate_logits(truth, margins, offsets, recipe);
    return HBK_OK;
}
