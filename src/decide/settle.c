#include "decide/settle.h"

#include <stdio.h>

typedef struct account {
    char name[48];
} account;

/* Money let through in the case's day. */
static account day_account(const hbk_case *opened) {
    account made;
    snprintf(made.name, sizeof made.name, "day %.0f", floor(opened->entry.time / 86400));
    return made;
}

/* Money of that day that only the draw kept from being let through. */
static account unlucky_account(const hbk_case *opened) {
    account made;
    snprintf(made.name, sizeof made.name, "%s %.0f", opened->entry.decision.draw,
             floor(opened->entry.time / 86400));
    return made;
}

static void block(hbk_decision *decision, hbk_reason reason) {
    decision->allow = false;
    decision->propensity = 0;
    decision->reason = reason;
}

/* A unit's earlier rows share this row's draw, so they count as if it were lucky. Otherwise a row
 * that a cap stops whenever the draw is lucky would be logged with a chance that it never had. */
static hbk_status fits_caps(hbk_log *log, const hbk_case *opened, bool *fits, hbk_error *error) {
    double day = 0, unlucky = 0, unit = 0;
    if (isfinite(opened->day_cap)) {
        HBK_TRY(hbk_log_spent(log, day_account(opened).name, &day, error));
        HBK_TRY(hbk_log_spent(log, unlucky_account(opened).name, &unlucky, error));
    }
    if (isfinite(opened->unit_cap))
        HBK_TRY(hbk_log_spent(log, opened->entry.decision.draw, &unit, error));
    /* An unknown amount fits under no cap. */
    const double amount = isnan(opened->amount) ? (double)INFINITY : opened->amount;
    *fits = day + unlucky + amount <= opened->day_cap && unit + amount <= opened->unit_cap;
    return HBK_OK;
}

static hbk_status count_against_caps(hbk_log *log, const hbk_case *opened, bool lucky,
                                     hbk_error *error) {
    const double amount = opened->amount, time = opened->entry.time;
    const bool is_shared = *opened->entry.unit.text;
    if (lucky)
        HBK_TRY(hbk_log_spend(log, day_account(opened).name, amount, time, error));
    else if (is_shared && isfinite(opened->day_cap))
        HBK_TRY(hbk_log_spend(log, unlucky_account(opened).name, amount, time, error));
    if (is_shared && (lucky || isfinite(opened->unit_cap)))
        HBK_TRY(hbk_log_spend(log, opened->entry.decision.draw, amount, time, error));
    return HBK_OK;
}

static hbk_status restrain(hbk_log *log, hbk_case *opened, hbk_error *error) {
    bool stopped, fits;
    HBK_TRY(hbk_log_is_stopped(log, &stopped, error));
    HBK_TRY(fits_caps(log, opened, &fits, error));
    if (stopped || opened->mode == HBK_POLICY_OFF)
        block(&opened->entry.decision, HBK_REASON_STOPPED);
    else if (!fits)
        block(&opened->entry.decision, HBK_REASON_CAP);
    return HBK_OK;
}

static bool is_left_to_the_draw(const hbk_decision *decision) {
    return decision->reason != HBK_REASON_LOW_SCORE && decision->propensity > 0;
}

hbk_status hbk_settle_case(hbk_log *log, hbk_case *opened, uint64_t *layout, hbk_error *error) {
    hbk_entry *entry = &opened->entry;
    hbk_decision *decision = &entry->decision;
    bool has_new_columns = false;
    if (*layout != opened->layout)
        HBK_TRY(hbk_log_check_columns(log, entry, &has_new_columns, error));
    if (is_left_to_the_draw(decision))
        HBK_TRY(restrain(log, opened, error));
    const bool drawn = is_left_to_the_draw(decision), lucky = decision->allow;
    if (drawn && opened->mode == HBK_POLICY_DRY_RUN)
        block(decision, lucky ? HBK_REASON_DRY_RUN : decision->reason);
    HBK_TRY(hbk_log_decision(log, entry, error));
    if (!decision->repeated || !has_new_columns)
        *layout = opened->layout;
    if (decision->repeated)
        return HBK_OK;
    if (drawn && opened->amount > 0)
        HBK_TRY(count_against_caps(log, opened, lucky, error));
    return has_new_columns ? hbk_log_columns_of(log, entry, error) : HBK_OK;
}

hbk_status hbk_commit_cases(hbk_decider *decider, hbk_case *cases, size_t count, size_t *failed,
                            hbk_error *error) {
    uint64_t layout = 0;
    *failed = count;
    pthread_mutex_lock(&decider->writing);
    hbk_status status = hbk_log_begin(decider->log, error);
    if (status == HBK_OK) {
        for (size_t i = 0; i < count && status == HBK_OK; i++) {
            status = hbk_settle_case(decider->log, &cases[i], &layout, error);
            *failed = status == HBK_CONFLICT ? i : count;
        }
        status = hbk_log_end(decider->log, status, error);
    }
    pthread_mutex_unlock(&decider->writing);
    return status;
}

hbk_status hbk_require_log(const hbk_decider *decider, hbk_error *error) {
    return decider->log ? HBK_OK : HBK_FAIL(error, HBK_BAD_USAGE, "this needs --policy and --log");
}

static hbk_status decide_fields(hbk_decider *decider, const hbk_field *fields, size_t count,
                                hbk_arena *arena, hbk_decision *decision, hbk_error *error) {
    HBK_TRY(hbk_require_log(decider, error));
    hbk_flat_row row = {.count = count};
    HBK_TRY(HBK_NEW(arena, row.fields, count, error));
    for (size_t i = 0; i < count; i++)
        row.fields[i] = (hbk_flat_field){hbk_text_of(fields[i].name),
                                         hbk_text_of(fields[i].value ? fields[i].value : "")};
    hbk_case opened;
    HBK_TRY(hbk_case_open(decider, &row, arena, &opened, error));
    size_t failed;
    HBK_TRY(hbk_commit_cases(decider, &opened, 1, &failed, error));
    *decision = opened.entry.decision;
    return HBK_OK;
}

hbk_status hbk_decide(hbk_decider *decider, const hbk_field *fields, size_t count,
                      hbk_decision *decision, hbk_error *error) {
    hbk_arena arena = {0};
    const locale_t locale = hbk_locale_enter();
    const hbk_status status = decide_fields(decider, fields, count, &arena, decision, error);
    hbk_locale_leave(locale);
    hbk_arena_free(&arena);
    return status;
}
