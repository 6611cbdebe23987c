#include "workflow/tune.h"

#include "base/clock.h"

/* Batches have one size whatever the threads, so that the same trials are dropped. */
enum {
    BATCH = 6,
    SCREENED_FOR_EACH_KEPT = 3
};

typedef struct search {
    const hbk_validation *validation, *screen;
    size_t screen_folds;
    hbk_problem_size size;
    hbk_shortlist *shortlist;
    size_t first_count; /* the first candidates differ most, so they stay on the shortlist */
    double *screened;   /* every trial's loss */
    hbk_trial batch[BATCH];
} search;

size_t hbk_shortlist_best(const hbk_shortlist *shortlist, size_t fold_count) {
    size_t best = 0;
    for (size_t i = 1; i < shortlist->count; i++)
        if (hbk_trial_loss(&shortlist->trials[i], fold_count) <
            hbk_trial_loss(&shortlist->trials[best], fold_count))
            best = i;
    return best;
}

/* After two batches that range freely, every other trial is near the best so far. */
static void propose(search *state, uint64_t seed, size_t count) {
    const hbk_shortlist *shortlist = state->shortlist;
    const size_t best = hbk_shortlist_best(shortlist, state->validation->fold_count);
    for (size_t i = 0; i < count; i++) {
        const size_t number = shortlist->tried + i;
        hbk_random random = hbk_random_stream(seed, "tuning", number);
        const bool nearby = number >= 2 * (size_t)BATCH && number % 2 == 0;
        const size_t parent = nearby ? best : hbk_random_below(&random, state->first_count);
        state->batch[i].learner =
            hbk_vary_learner(&shortlist->trials[parent].learner, state->size, nearby, &random);
    }
}

/* Moves the trials that go on to the front of the batch, and returns how many they are. */
static size_t keep_promising(search *state, size_t count) {
    const size_t start = state->shortlist->tried, total = start + count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        state->screened[start + i] = hbk_trial_loss(&state->batch[i], state->screen_folds);
    for (size_t i = 0; i < count; i++) {
        size_t better = 0;
        for (size_t other = 0; other < total; other++)
            better += state->screened[other] < state->screened[start + i] ||
                      (state->screened[other] == state->screened[start + i] && other < start + i);
        if (better * SCREENED_FOR_EACH_KEPT >= total)
            continue;
        const hbk_trial displaced = state->batch[kept];
        state->batch[kept++] = state->batch[i];
        state->batch[i] = displaced;
    }
    state->shortlist->tried = total;
    state->shortlist->dropped_early += count - kept;
    return kept;
}

/* Swaps, so that the batch keeps room for margins. */
static void offer(search *state, hbk_trial *trial) {
    hbk_shortlist *shortlist = state->shortlist;
    const size_t folds = state->validation->fold_count;
    size_t place = shortlist->count;
    if (place < HBK_MOST_MEMBERS) {
        shortlist->count++;
    } else {
        place = state->first_count;
        for (size_t i = place + 1; i < shortlist->count; i++)
            if (hbk_trial_loss(&shortlist->trials[i], folds) >
                hbk_trial_loss(&shortlist->trials[place], folds))
                place = i;
        if (hbk_trial_loss(trial, folds) >= hbk_trial_loss(&shortlist->trials[place], folds))
            return;
    }
    const hbk_trial displaced = shortlist->trials[place];
    shortlist->trials[place] = *trial;
    *trial = displaced;
}

static hbk_status run_batch(const hbk_job *job, search *state, size_t count, hbk_error *error) {
    const hbk_validation *validation = state->validation;
    propose(state, job->seed, count);
    for (size_t i = 0; i < count; i++)
        if (!state->batch[i].margins)
            HBK_TRY(HBK_NEW_UNSET(job->arena, state->batch[i].margins,
                                  validation->truth.rows * validation->truth.outputs, error));
    HBK_TRY(
        hbk_validation_run(job, state->screen, state->batch, count, 0, state->screen_folds, error));
    const size_t kept = keep_promising(state, count);
    HBK_TRY(hbk_validation_run(job, validation, state->batch, kept,
                               state->screen == validation ? state->screen_folds : 0,
                               validation->fold_count, error));
    for (size_t i = 0; i < kept; i++)
        offer(state, &state->batch[i]);
    return HBK_OK;
}

hbk_status hbk_tune(const hbk_job *job, const hbk_plan *plan, hbk_problem_size size,
                    const hbk_validation *validation, const hbk_validation *scout,
                    hbk_shortlist *shortlist, hbk_error *error) {
    search state = {validation,
                    scout ? scout : validation,
                    HBK_MAX(validation->fold_count / 2, 1),
                    size,
                    shortlist,
                    shortlist->count};
    HBK_TRY(HBK_NEW_UNSET(job->arena, state.screened, plan->trials, error));
    const double deadline = hbk_steady_seconds() + plan->seconds;
    while (shortlist->tried < plan->trials && hbk_steady_seconds() < deadline) {
        hbk_progress_within(job->context, HBK_STEP_OF_PART, "%zu trials done", shortlist->tried);
        HBK_TRY(run_batch(job, &state, HBK_MIN(BATCH, plan->trials - shortlist->tried), error));
    }
    hbk_progress_within(job->context, HBK_STEP_OF_PART, "%s", "");
    return HBK_OK;
}
