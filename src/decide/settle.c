#include "decide/settle.h"

#include <stdio.h>

typedef struct day_account {
    char name[32];
} day_account;

static day_account account_of_day(double time) {
    day_account account;
    snprintf(account.name, sizeof account.name, "day %.0f", floor(time / 86400));
    return account;
}

static void block(hbk_decision *decision, hbk_reason reason) {
    decision->allow = false;
    decision->propensity = 0;
    decision->reason = reason;
}

/* Whether a cap applies rests on earlier rows alone, never on this row's draw; so the propensity
 * that is logged is the one that held. An unknown amount fits under no cap. */
static hbk_status apply_cap(hbk_log *log, const char *account, double cap, hbk_case *opened,
                            hbk_error *error) {
    if (isinf(cap))
        return HBK_OK;
    double spent;
    HBK_TRY(hbk_log_spent(log, account, &spent, error));
    if (!(spent + opened->amount <= cap))
        block(&opened->entry.decision, HBK_REASON_CAP);
    return HBK_OK;
}

static hbk_status restrain(hbk_log *log, hbk_case *opened, hbk_error *error) {
    hbk_decision *decision = &opened->entry.decision;
    bool stopped;
    HBK_TRY(hbk_log_is_stopped(log, &stopped, error));
    if (stopped || opened->mode == HBK_POLICY_OFF) {
        block(decision, HBK_REASON_STOPPED);
        return HBK_OK;
    }
    HBK_TRY(
        apply_cap(log, account_of_day(opened->entry.time).name, opened->day_cap, opened, error));
    HBK_TRY(apply_cap(log, decision->draw, opened->unit_cap, opened, error));
    if (opened->mode == HBK_POLICY_DRY_RUN)
        block(decision, decision->allow ? HBK_REASON_DRY_RUN : decision->reason);
    return HBK_OK;
}

hbk_status hbk_settle_case(hbk_log *log, hbk_case *opened, uint64_t *layout, hbk_error *error) {
    hbk_entry *entry = &opened->entry;
    const hbk_decision *decision = &entry->decision;
    if (decision->reason != HBK_REASON_LOW_SCORE && decision->propensity > 0)
        HBK_TRY(restrain(log, opened, error));
    HBK_TRY(hbk_log_decision(log, entry, error));
    if (decision->repeated)
        return HBK_OK;
    if (opened->amount > 0 &&
        (decision->reason == HBK_REASON_EXPLORED || decision->reason == HBK_REASON_DRY_RUN)) {
        HBK_TRY(hbk_log_spend(log, account_of_day(entry->time).name, opened->amount, entry->time,
                              error));
        HBK_TRY(hbk_log_spend(log, decision->draw, opened->amount, entry->time, error));
    }
    if (*layout != opened->layout)
        HBK_TRY(hbk_log_columns_of(log, entry, error));
    *layout = opened->layout;
    return HBK_OK;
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
