/* Saved forecasts name these columns, so what a name means must never change. */
#include "feature/forecast.h"

#include "feature/series.h"

#include <math.h>
#include <strings.h>

typedef enum added_kind {
    PAST_CHANGE,     /* over the last `steps` */
    ABOVE_MEAN,      /* of the last `steps` values */
    MEAN_MOVE,       /* the mean size of the last `steps` changes */
    SEASONAL_CHANGE, /* what the target was, a whole number of seasons of `steps` ago */
    OWN_TIME,        /* the time again, because a column with a role is not a feature */
    LATER_CHANGE,
    LATER_VALUE,
    LATER_TIME,
} added_kind;

typedef struct added {
    added_kind kind;
    size_t steps;
} added;

static const added added_columns[] = {
    {PAST_CHANGE, 1},     {PAST_CHANGE, 2},      {PAST_CHANGE, 3},      {PAST_CHANGE, 4},
    {PAST_CHANGE, 6},     {ABOVE_MEAN, 7},       {ABOVE_MEAN, 28},      {MEAN_MOVE, 7},
    {SEASONAL_CHANGE, 7}, {SEASONAL_CHANGE, 12}, {SEASONAL_CHANGE, 24}, {OWN_TIME},
    {LATER_CHANGE},       {LATER_VALUE},         {LATER_TIME},
};

enum {
    ADDED = HBK_COUNT(added_columns),
    BATCH_ROWS = 1 << 14
};

typedef struct forecast_source {
    hbk_source base;
    hbk_source *inner;
    hbk_forecast forecast;
    hbk_result *result;
    size_t label_column;

    hbk_series series;
    const double *values; /* the label's */
    double *known;        /* the same, with each gap filled by the value before it */
    hbk_table whole, batch;
    size_t next_row;
} forecast_source;

static const char *name_of(const hbk_forecast *forecast, added column, hbk_arena *arena) {
    const char *label = forecast->label;
    switch (column.kind) {
    case PAST_CHANGE:
        return hbk_arena_format(arena, "%s: change over %zu", label, column.steps);
    case ABOVE_MEAN:
        return hbk_arena_format(arena, "%s: above mean of %zu", label, column.steps);
    case MEAN_MOVE:
        return hbk_arena_format(arena, "%s: mean move of %zu", label, column.steps);
    case SEASONAL_CHANGE:
        return hbk_arena_format(arena, "%s: change a season of %zu ago", label, column.steps);
    case OWN_TIME:
        return hbk_arena_format(arena, "%s now", forecast->time);
    case LATER_CHANGE:
        return hbk_arena_format(arena, "%s: change to come", label);
    default:
        return hbk_arena_format(arena, "%s ahead",
                                column.kind == LATER_TIME ? forecast->time : label);
    }
}

/* `at` points at the row in its series' order, with `past` rows before it. */
static double look_back(const forecast_source *self, added column, const uint32_t *at,
                        size_t past) {
    const double *known = self->known, now = known[*at];
    const size_t steps = column.steps, horizon = self->forecast.horizon;
    if (column.kind == PAST_CHANGE)
        return past >= steps ? now - known[*(at - steps)] : NAN;
    if (column.kind == SEASONAL_CHANGE) {
        const size_t back = (horizon + steps - 1) / steps * steps;
        return past >= back ? known[*(at - back + horizon)] - known[*(at - back)] : NAN;
    }
    double sum = 0, count = 0;
    for (const uint32_t *row = at; row > at - HBK_MIN(past, steps) && !isnan(known[row[-1]]);
         row--) {
        sum += column.kind == MEAN_MOVE ? fabs(known[*row] - known[row[-1]]) : now - known[row[-1]];
        count++;
    }
    return count > 0 ? sum / count : NAN;
}

static double look_ahead(const forecast_source *self, added_kind kind, const uint32_t *at,
                         size_t to_come) {
    if (to_come < self->forecast.horizon)
        return NAN;
    const uint32_t later = at[self->forecast.horizon];
    if (kind == LATER_TIME)
        return self->series.time->numbers[later];
    return self->values[later] - (kind == LATER_CHANGE ? self->known[*at] : 0);
}

static hbk_status make_column(forecast_source *self, added which, hbk_column *column,
                              hbk_error *error) {
    const hbk_series *series = &self->series;
    *column = (hbk_column){.type = which.kind == LATER_TIME ? series->time->type : HBK_NUMBER};
    HBK_TRY(HBK_NEW_UNSET(&self->base.arena, column->numbers, self->whole.rows, error));
    for (size_t s = 0; s < series->count; s++) {
        for (size_t i = series->starts[s]; i < series->starts[s + 1]; i++) {
            const uint32_t *at = series->order + i;
            const double value =
                which.kind < OWN_TIME
                    ? look_back(self, which, at, i - series->starts[s])
                    : look_ahead(self, which.kind, at, series->starts[s + 1] - 1 - i);
            column->numbers[*at] = isfinite(value) ? value : NAN;
        }
    }
    return HBK_OK;
}

/* `table` starts with the label, the time and, if there is one, the series. */
static hbk_status arrange(forecast_source *self, const hbk_table *table, hbk_error *error) {
    hbk_series *series = &self->series;
    *series = (hbk_series){&table->columns[1], self->forecast.series ? &table->columns[2] : NULL};
    HBK_TRY(hbk_series_arrange(table, &self->base.arena, series, error));
    if (self->result)
        hbk_series_report(series, self->result);
    self->values = table->columns[0].numbers;
    HBK_TRY(HBK_NEW_UNSET(&self->base.arena, self->known, table->rows, error));
    for (size_t s = 0; s < series->count; s++) {
        double last = NAN;
        for (size_t i = series->starts[s]; i < series->starts[s + 1]; i++) {
            const double value = self->values[series->order[i]];
            self->known[series->order[i]] = last = isnan(value) ? last : value;
        }
    }
    return HBK_OK;
}

/* NULL for a column that the inner source supplies. */
static const added *added_at(const forecast_source *self, size_t column) {
    const size_t inner = self->inner->column_count;
    const added *which = column < inner ? NULL : &added_columns[column - inner];
    return which && which->kind != OWN_TIME ? which : NULL;
}

static hbk_status read_inner(forecast_source *self, hbk_selection selection, size_t *first_wanted,
                             hbk_table *table, hbk_error *error) {
    hbk_want *wants;
    size_t count = 0;
    HBK_TRY(HBK_NEW(&self->base.arena, wants, selection.count + 3, error));
    wants[count++] = (hbk_want){self->forecast.label, HBK_NUMBER};
    wants[count++] = (hbk_want){self->forecast.time, HBK_ANY};
    if (self->forecast.series)
        wants[count++] = (hbk_want){self->forecast.series, HBK_CATEGORY};
    *first_wanted = count;
    for (size_t i = 0; i < selection.count; i++) {
        const size_t column = selection.columns[i];
        const hbk_type type = selection.wants[i].type;
        if (!added_at(self, column)) {
            wants[count] = selection.wants[i];
            /* The times at which outcomes are known must be in the unit of the rows' own. */
            if (type == HBK_TIME && !wants[count].only_ordered &&
                strcasecmp(wants[count].name, self->forecast.time) == 0)
                wants[1].type = HBK_TIME;
            wants[count++].name =
                column < self->inner->column_count ? self->base.names[column] : self->forecast.time;
        } else if (type != HBK_NUMBER && type != HBK_TIME && type != HBK_ANY) {
            return HBK_FAIL(error, HBK_BAD_USAGE, "the column '%s' can be read only as a number",
                            self->base.names[column]);
        }
    }
    return hbk_source_read_all(self->inner, wants, count, table, error);
}

static hbk_status read_all(hbk_source *source, hbk_selection selection, hbk_table *table,
                           hbk_error *error) {
    forecast_source *self = (forecast_source *)source;
    hbk_table inner;
    size_t next;
    HBK_TRY(read_inner(self, selection, &next, &inner, error));
    HBK_TRY(arrange(self, &inner, error));
    self->whole = inner;
    self->whole.column_count = selection.count;
    HBK_TRY(HBK_NEW(&source->arena, self->whole.columns, selection.count, error));
    for (size_t i = 0; i < selection.count; i++) {
        hbk_column *column = &self->whole.columns[i];
        const added *which = added_at(self, selection.columns[i]);
        if (which)
            HBK_TRY(make_column(self, *which, column, error));
        else
            *column = inner.columns[next++];
        if (selection.columns[i] == self->label_column && column->type == HBK_NUMBER)
            *column = (hbk_column){.type = HBK_NUMBER, .numbers = self->known};
        column->name = source->names[selection.columns[i]];
    }
    *table = self->whole;
    return HBK_OK;
}

static hbk_status select_columns(hbk_source *source, hbk_selection selection, hbk_error *error) {
    forecast_source *self = (forecast_source *)source;
    HBK_TRY(read_all(source, selection, &self->batch, error));
    return HBK_NEW(&source->arena, self->batch.columns, selection.count, error);
}

static hbk_status next_batch(hbk_source *source, const hbk_table **batch, hbk_error *error) {
    (void)error;
    forecast_source *self = (forecast_source *)source;
    const size_t start = self->next_row;
    self->batch.rows = HBK_MIN(BATCH_ROWS, self->whole.rows - start);
    self->batch.first_row = start;
    self->batch.lines = self->whole.lines ? self->whole.lines + start : NULL;
    for (size_t c = 0; c < self->whole.column_count; c++)
        self->batch.columns[c] = hbk_column_from(&self->whole.columns[c], start);
    self->next_row += self->batch.rows;
    *batch = self->batch.rows ? &self->batch : NULL;
    return HBK_OK;
}

static void close_nothing(hbk_source *source) {
    (void)source;
}

static hbk_status name_columns(forecast_source *self, hbk_error *error) {
    const hbk_source *inner = self->inner;
    const char **names;
    HBK_TRY(hbk_source_find(inner, self->forecast.label, &self->label_column, error));
    HBK_TRY(HBK_NEW(&self->base.arena, names, inner->column_count + ADDED, error));
    memcpy(names, inner->names, inner->column_count * sizeof *names);
    for (size_t i = 0; i < ADDED; i++) {
        const char *name = name_of(&self->forecast, added_columns[i], &self->base.arena);
        if (!name)
            return HBK_OUT_OF_MEMORY(error);
        for (size_t c = 0; c < inner->column_count; c++)
            if (strcmp(names[c], name) == 0)
                return HBK_FAIL(
                    error, HBK_BAD_DATA,
                    "%s has a column '%s', and a forecast makes one of that name; rename it",
                    inner->origin, name);
        names[inner->column_count + i] = name;
    }
    self->base.names = names;
    self->base.column_count = inner->column_count + ADDED;
    return HBK_OK;
}

hbk_status hbk_forecast_open(const hbk_forecast *forecast, hbk_source *source, hbk_result *result,
                             hbk_source **opened, hbk_forecast_columns *ahead, hbk_error *error) {
    static const hbk_source_methods methods = {select_columns, next_batch, read_all, close_nothing};
    *opened = NULL;
    if (!forecast->time)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--horizon needs --time, to put the rows in order");
    hbk_arena arena = {0};
    forecast_source *self;
    HBK_TRY(HBK_NEW(&arena, self, 1, error));
    *self =
        (forecast_source){{&methods, source->origin, .arena = arena}, source, *forecast, result};
    const hbk_status status = name_columns(self, error);
    if (status != HBK_OK) {
        hbk_source_close(&self->base);
        return status;
    }
    const char *const *end = self->base.names + self->base.column_count;
    if (ahead)
        *ahead = (hbk_forecast_columns){end[-3], end[-2], end[-1]};
    *opened = &self->base;
    return HBK_OK;
}
