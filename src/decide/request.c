/* The three steps of a request: prepare, commit, answer. */
#include "decide/request.h"

#include "decide/settle.h"
#include "io/cell.h"

static hbk_status open_cases(hbk_decider *decider, hbk_request *request, hbk_error *error) {
    HBK_TRY(HBK_NEW(&request->arena, request->cases, request->count, error));
    for (size_t i = 0; i < request->count; i++)
        HBK_TRY(hbk_within_row(
            request, i,
            hbk_case_open(decider, &request->rows[i], &request->arena, &request->cases[i], error),
            error));
    return HBK_OK;
}

/* Empty if the row has no such field. */
static hbk_text field_of(const hbk_flat_row *row, const char *name) {
    for (size_t i = 0; i < row->count; i++)
        if (hbk_text_is(row->fields[i].name, name))
            return row->fields[i].value;
    return hbk_text_of("");
}

static hbk_status read_report(const hbk_flat_row *row, hbk_report_kind kind, hbk_arena *arena,
                              hbk_report *report, hbk_error *error) {
    *report = (hbk_report){.kind = kind,
                           .id = field_of(row, "id"),
                           .value = field_of(row, kind == HBK_REPORT_OUTCOME ? "label" : "action"),
                           .note = field_of(row, "note")};
    const hbk_text time = field_of(row, "time");
    if (!hbk_cell_time(NULL, time, &report->time))
        return hbk_error_within(error, hbk_fail_not_time(NULL, time, error), "time");
    return hbk_report_normalise(report, arena, error);
}

static hbk_status read_reports(hbk_request *request, hbk_report_kind kind, hbk_error *error) {
    HBK_TRY(HBK_NEW(&request->arena, request->reports, request->count, error));
    HBK_TRY(HBK_NEW(&request->arena, request->fates, request->count, error));
    for (size_t i = 0; i < request->count; i++)
        HBK_TRY(hbk_within_row(
            request, i,
            read_report(&request->rows[i], kind, &request->arena, &request->reports[i], error),
            error));
    return HBK_OK;
}

static hbk_status read_switch(hbk_request *request, hbk_error *error) {
    const hbk_text enabled =
        request->is_list ? hbk_text_of("") : field_of(request->rows, "enabled");
    request->stop = hbk_text_is(enabled, "false");
    return request->stop || hbk_text_is(enabled, "true")
               ? HBK_OK
               : HBK_FAIL(error, HBK_BAD_DATA, "send {\"enabled\": false} or {\"enabled\": true}");
}

static hbk_status prepare(hbk_decider *decider, hbk_request *request, hbk_text json,
                          hbk_error *error) {
    if (request->kind >= HBK_REQUEST_DECIDE)
        HBK_TRY(hbk_require_log(decider, error));
    else if (!hbk_argument_given(&decider->settings.model))
        return HBK_FAIL(error, HBK_BAD_USAGE, "this needs a MODEL");
    HBK_TRY(hbk_request_parse(request, json, error));
    hbk_buffer_put(&request->answer, request->is_list ? "[" : "");
    switch (request->kind) {
    case HBK_REQUEST_SCORE:
        return hbk_answer_scores(decider, request, error);
    case HBK_REQUEST_EXPLAIN:
        return hbk_answer_explanations(decider, request, error);
    case HBK_REQUEST_DECIDE:
        return open_cases(decider, request, error);
    case HBK_REQUEST_OUTCOMES:
        return read_reports(request, HBK_REPORT_OUTCOME, error);
    case HBK_REQUEST_OVERRIDES:
        return read_reports(request, HBK_REPORT_OVERRIDE, error);
    default:
        return read_switch(request, error);
    }
}

hbk_status hbk_request_prepare(hbk_decider *decider, hbk_request_kind kind, const char *json,
                               size_t length, hbk_request **request, hbk_error *error) {
    hbk_arena arena = {0};
    HBK_TRY(HBK_NEW(&arena, *request, 1, error));
    (*request)->kind = kind;
    (*request)->arena = arena;
    if (kind >= HBK_REQUEST_DECIDE)
        (*request)->status =
            HBK_FAIL(&(*request)->error, HBK_BAD_USAGE, "the request has not been committed");
    const locale_t locale = hbk_locale_enter();
    const hbk_status status = prepare(decider, *request, (hbk_text){json, length}, error);
    hbk_locale_leave(locale);
    if (status != HBK_OK) {
        hbk_request_free(*request);
        *request = NULL;
    }
    return status;
}

static hbk_status record_rows(hbk_log *log, hbk_request *request, uint64_t *layout,
                              hbk_error *error) {
    for (size_t i = 0; i < request->count; i++) {
        const hbk_status status =
            request->cases ? hbk_settle_case(log, &request->cases[i], layout, error)
                           : hbk_log_report(log, &request->reports[i], &request->fates[i], error);
        HBK_TRY(hbk_within_row(request, i, status, error));
    }
    return HBK_OK;
}

/* A conflict fails this request alone. Any other failure is returned, and fails the commit. */
static hbk_status record(hbk_log *log, hbk_request *request, uint64_t *layout, hbk_error *error) {
    request->status = HBK_OK;
    if (request->kind == HBK_REQUEST_EXPLORATION)
        return hbk_log_set_stopped(log, request->stop, error);
    const bool may_need_undoing = request->cases && request->count > 1;
    if (may_need_undoing)
        HBK_TRY(hbk_log_run(log, "SAVEPOINT request", NULL, error));
    request->status = record_rows(log, request, layout, error);
    if (request->status != HBK_OK && request->status != HBK_CONFLICT)
        return request->status;
    if (request->status == HBK_CONFLICT) {
        request->error = *error;
        *layout = 0;
        if (may_need_undoing)
            HBK_TRY(hbk_log_run(log, "ROLLBACK TO request", NULL, error));
    }
    return may_need_undoing ? hbk_log_run(log, "RELEASE request", NULL, error) : HBK_OK;
}

static hbk_status record_all(hbk_log *log, hbk_request *const *requests, size_t count,
                             hbk_error *error) {
    uint64_t layout = 0;
    for (size_t i = 0; i < count; i++)
        if (requests[i]->kind >= HBK_REQUEST_DECIDE)
            HBK_TRY(record(log, requests[i], &layout, error));
    return HBK_OK;
}

void hbk_requests_commit(hbk_decider *decider, hbk_request *const *requests, size_t count) {
    if (count == 0 || (count == 1 && requests[0]->kind < HBK_REQUEST_DECIDE) || !decider->log)
        return;
    hbk_error error;
    const locale_t locale = hbk_locale_enter();
    pthread_mutex_lock(&decider->writing);
    hbk_status status = hbk_log_begin(decider->log, &error);
    if (status == HBK_OK)
        status =
            hbk_log_end(decider->log, record_all(decider->log, requests, count, &error), &error);
    pthread_mutex_unlock(&decider->writing);
    hbk_locale_leave(locale);
    for (size_t i = 0; status != HBK_OK && i < count; i++) {
        if (requests[i]->kind >= HBK_REQUEST_DECIDE) {
            requests[i]->status = status;
            requests[i]->error = error;
        }
    }
}

static void put_text(hbk_buffer *out, const char *key, hbk_text text) {
    hbk_buffer_json_key(out, hbk_text_of(key));
    hbk_buffer_json_text(out, text);
}

static void put_decision(const hbk_entry *entry, hbk_buffer *out) {
    const hbk_decision *decision = &entry->decision;
    put_text(out, "id", entry->id);
    hbk_buffer_put(out, ",\"score\":");
    hbk_buffer_json_number(out, decision->score);
    put_text(out, "intended", hbk_text_of(hbk_intended_name(decision)));
    put_text(out, "action", hbk_text_of(hbk_action_name(decision->allow)));
    hbk_buffer_put(out, ",\"propensity\":");
    hbk_buffer_json_number(out, decision->propensity);
    put_text(out, "draw", hbk_text_of(decision->draw));
    put_text(out, "reason", hbk_text_of(hbk_reason_name(decision->reason)));
}

static void put_recorded(hbk_request *request, size_t row) {
    hbk_buffer *out = &request->answer;
    hbk_buffer_put(out, row ? ",{" : "{");
    if (request->cases) {
        put_decision(&request->cases[row].entry, out);
    } else if (request->reports) {
        put_text(out, "id", request->reports[row].id);
        put_text(out, "status", hbk_text_of(hbk_report_fate_names[request->fates[row]]));
    } else {
        hbk_buffer_put(out, request->stop ? "\"enabled\":false" : "\"enabled\":true");
    }
    hbk_buffer_put(out, "}");
}

hbk_status hbk_request_answer(hbk_request *request, const char **json, hbk_error *error) {
    if (request->status != HBK_OK) {
        *error = request->error;
        return request->status;
    }
    if (!request->answered) {
        for (size_t i = 0; request->kind >= HBK_REQUEST_DECIDE && i < request->count; i++)
            put_recorded(request, i);
        hbk_buffer_put(&request->answer, request->is_list ? "]\n" : "\n");
    }
    request->answered = true;
    *json = request->answer.bytes;
    return hbk_buffer_check(&request->answer, error);
}

const hbk_decision *hbk_request_decision(const hbk_request *request, size_t row) {
    return request->answered && request->cases && row < request->count
               ? &request->cases[row].entry.decision
               : NULL;
}

void hbk_request_free(hbk_request *request) {
    if (!request)
        return;
    hbk_buffer_free(&request->answer);
    hbk_arena_free(&request->arena);
}
