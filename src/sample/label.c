#include "sample/label.h"

#include "estimate/design.h"
#include "io/cell.h"
#include "report/cell.h"

#include <math.h>

typedef enum fate {
    STAYED,
    HAPPENED,
    NOT_STARTED,
    ALREADY_OVER,
    TOO_RECENT,
    FATES
} fate;

typedef struct labelling {
    const hbk_label_request *request;
    hbk_copy copy;
    size_t event, snapshot, start;
    double fixed_snapshot;
    size_t fates[FATES];
    uint32_t *rows;
    double *labels;
    size_t rows_capacity, labels_capacity;
} labelling;

/* A recent row is left out even if its event has come: keeping only those would inflate the rate.
 */
static fate fate_of(const hbk_label_request *request, double start, double snapshot, double event) {
    if (start > snapshot)
        return NOT_STARTED;
    if (event <= snapshot)
        return ALREADY_OVER;
    if (snapshot + request->horizon > request->as_of)
        return TOO_RECENT;
    return event <= snapshot + request->horizon ? HAPPENED : STAYED;
}

static hbk_status label_batch(labelling *state, const hbk_table *batch, hbk_arena *arena,
                              hbk_error *error) {
    HBK_TRY(HBK_RESERVE(arena, state->rows, state->rows_capacity, batch->rows, error));
    HBK_TRY(HBK_RESERVE(arena, state->labels, state->labels_capacity, batch->rows, error));
    size_t kept = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        double snapshot = state->fixed_snapshot, start = -INFINITY;
        HBK_TRY(hbk_read_present(batch, state->snapshot, row, &snapshot, error));
        HBK_TRY(hbk_read_present(batch, state->start, row, &start, error));
        const fate found =
            fate_of(state->request, start, snapshot, batch->columns[state->event].numbers[row]);
        state->fates[found]++;
        state->rows[kept] = (uint32_t)row;
        state->labels[kept] = found == HAPPENED;
        kept += found <= HAPPENED;
    }
    const hbk_table copied = hbk_copied_columns(&state->copy, batch);
    return hbk_copy_write(&state->copy, &copied, state->rows, state->labels, kept, error);
}

static hbk_status report(const labelling *state, const char *origin, hbk_result *result,
                         hbk_error *error) {
    const size_t *fates = state->fates, kept = fates[STAYED] + fates[HAPPENED];
    if (kept == 0)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s: no row can be labelled: for %zu the horizon ends after --as-of, %zu "
                        "had their event by the snapshot, and %zu started after it",
                        origin, fates[TOO_RECENT], fates[ALREADY_OVER], fates[NOT_STARTED]);
    hbk_summarise(result, "Labelled %s rows in the column '%s'; %s of them (%.1f%%) are 1.",
                  hbk_readable((double)kept).text, state->request->into,
                  hbk_readable((double)fates[HAPPENED]).text,
                  100.0 * (double)fates[HAPPENED] / (double)kept);
    hbk_detail(hbk_put_count(&result->root, "rows", kept));
    hbk_detail(hbk_put_count(&result->root, "positives", fates[HAPPENED]));
    hbk_value *left = hbk_caption(hbk_put_object(&result->root, "left_out"), "left out");
    hbk_caption(hbk_put_count(left, "already_over", fates[ALREADY_OVER]), "event by the snapshot");
    hbk_caption(hbk_put_count(left, "not_started", fates[NOT_STARTED]), "started after it");
    hbk_caption(hbk_put_count(left, "too_recent", fates[TOO_RECENT]), "not yet watched that long");
    return HBK_OK;
}

hbk_status hbk_label_rows(const hbk_job *job, const hbk_label_request *request, hbk_source *source,
                          hbk_sink *sink, hbk_error *error) {
    labelling state = {request, {request->into, .dropped = request->event, .sink = sink}};
    const bool fixed = hbk_cell_time(NULL, hbk_text_of(request->snapshot), &state.fixed_snapshot) &&
                       !isnan(state.fixed_snapshot);
    hbk_scope scope = {job->arena};
    HBK_TRY(hbk_want_role(&scope, request->event, HBK_TIME, &state.event, error));
    HBK_TRY(
        hbk_want_role(&scope, fixed ? NULL : request->snapshot, HBK_TIME, &state.snapshot, error));
    HBK_TRY(hbk_want_role(&scope, request->start, HBK_TIME, &state.start, error));
    HBK_TRY(hbk_copy_want(&state.copy, source, &scope, error));
    HBK_TRY(hbk_source_select(source, scope.wants, scope.count, error));
    for (const hbk_table *batch;;) {
        HBK_TRY(hbk_source_next(source, &batch, error));
        if (!batch)
            return report(&state, source->origin, job->result, error);
        HBK_TRY(label_batch(&state, batch, job->arena, error));
    }
}
