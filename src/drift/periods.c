#include "drift/study.h"

#include "workflow/evaluation/periods.h"

enum {
    STRETCHES = 20,
    LEAST_STRETCH = 30
};

/* Smaller times are counts of steps or seconds, to which the calendar means nothing. */
#define EARLIEST_DATE 1e8

static hbk_status name_period(hbk_study *study, const char *prefix, hbk_cell name,
                              hbk_error *error) {
    const char *kept = hbk_arena_format(study->job->arena, "%s%s", prefix, name.text);
    study->period_names[++study->period_count] = kept;
    return kept ? HBK_OK : HBK_OUT_OF_MEMORY(error);
}

static hbk_status cut_by_order(hbk_study *study, uint16_t *periods, hbk_error *error) {
    const size_t rows = study->data.table.rows;
    const size_t count = HBK_MIN(rows, HBK_MAX(2, HBK_MIN(STRETCHES, rows / LEAST_STRETCH)));
    for (size_t row = 0; row < rows; row++) {
        periods[row] = (uint16_t)(1 + row * count / rows);
        if (periods[row] > study->period_count)
            HBK_TRY(name_period(study, "row ", hbk_readable((double)row + 1), error));
    }
    return HBK_OK;
}

/* Up to three times as many periods as `evaluate` shows, to place a change more closely. */
static hbk_period choose_period(double earliest, double latest) {
    hbk_period period;
    const double span = latest - earliest;
    if (latest >= EARLIEST_DATE && hbk_period_choose(earliest, earliest + span / 3, &period))
        return period;
    const double length = span > 0 ? span / STRETCHES : 1, unit = pow(10, floor(log10(length)));
    return (hbk_period){.seconds = unit * ceil(length / unit)};
}

static hbk_status find_span(const hbk_study *study, double *earliest, double *latest,
                            hbk_error *error) {
    const hbk_study_side *data = &study->data;
    *earliest = *latest = data->times[0];
    for (size_t row = 0; row < data->table.rows; row++) {
        if (isnan(data->times[row]))
            return HBK_FAIL_AT(error, &data->table, row, study->options->roles.time,
                               "the row has no time, so it is in no period");
        *earliest = HBK_MIN(*earliest, data->times[row]);
        *latest = HBK_MAX(*latest, data->times[row]);
    }
    return HBK_OK;
}

static size_t period_of(const double *starts, size_t count, double time) {
    size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += starts[first + count / 2] <= time ? count / 2 : 0;
    return first;
}

static hbk_status cut_by_time(hbk_study *study, uint16_t *periods, hbk_error *error) {
    const hbk_study_side *data = &study->data;
    double earliest, latest, starts[HBK_MOST_PERIODS + 1];
    HBK_TRY(find_span(study, &earliest, &latest, error));
    hbk_period period = choose_period(earliest, latest);
    if (strcmp(study->options->period, "auto") != 0)
        HBK_TRY(hbk_period_read(study->options->period, &period, error));
    size_t count = 0;
    while (!((starts[count] = hbk_period_start(period, earliest, (int)count)) > latest))
        if (count++ == HBK_MOST_PERIODS)
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "%s spans more than %d periods; give a longer --period",
                            data->table.origin, HBK_MOST_PERIODS);

    uint16_t segments[HBK_MOST_PERIODS] = {0}; /* periods without rows get none */
    for (size_t row = 0; row < data->table.rows; row++) {
        periods[row] = (uint16_t)period_of(starts, count, data->times[row]);
        segments[periods[row]] = 1;
    }
    for (size_t i = 0; i < HBK_MAX(count, 1); i++) {
        if (segments[i])
            HBK_TRY(name_period(study, "", hbk_period_label(period, starts[i]), error));
        segments[i] = (uint16_t)study->period_count;
    }
    for (size_t row = 0; row < data->table.rows; row++)
        periods[row] = segments[periods[row]];
    return HBK_OK;
}

hbk_status hbk_study_cut(hbk_study *study, hbk_error *error) {
    hbk_study_side *data = &study->data;
    const char *period = study->options->period;
    const bool alone = !hbk_study_has_reference(study), none = strcmp(period, "none") == 0;
    if (!data->times && !none && strcmp(period, "auto") != 0)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--period needs --time, a column of %s",
                        data->table.origin);
    if (!none && (data->times || alone)) {
        uint16_t *periods;
        HBK_TRY(HBK_NEW_UNSET(study->job->arena, periods, data->table.rows, error));
        HBK_TRY(HBK_NEW(study->job->arena, study->period_names, HBK_MOST_PERIODS + 1, error));
        HBK_TRY(data->times ? cut_by_time(study, periods, error)
                            : cut_by_order(study, periods, error));
        data->periods = periods;
    }
    study->period_count = HBK_MAX(study->period_count, 1);
    if (alone && study->period_count == 1)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s is all one period, so there is nothing to compare it with; give a "
                        "reference, or a shorter --period",
                        data->table.origin);
    return HBK_OK;
}
