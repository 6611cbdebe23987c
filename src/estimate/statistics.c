#include "estimate/statistics.h"

#include <math.h>

typedef struct named_aggregate {
    const char *name;
    hbk_aggregate_kind kind;
    size_t argument_count;
} named_aggregate;

static const named_aggregate named_aggregates[] = {
    {"sum", HBK_AGGREGATE_SUM, 1},          {"count", HBK_AGGREGATE_SUM, 1},
    {"mean", HBK_AGGREGATE_MEAN, 1},        {"avg", HBK_AGGREGATE_MEAN, 1},
    {"var", HBK_AGGREGATE_VARIANCE, 1},     {"sd", HBK_AGGREGATE_DEVIATION, 1},
    {"median", HBK_AGGREGATE_QUANTILE, 1},  {"quantile", HBK_AGGREGATE_QUANTILE, 2},
    {"corr", HBK_AGGREGATE_CORRELATION, 2},
};

static hbk_status find_aggregate(const hbk_syntax *syntax, const named_aggregate **found,
                                 hbk_error *error) {
    if (syntax->kind == HBK_SYNTAX_COLUMN)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "the column '%.60s' must be inside an aggregate, as in mean(%.*s)",
                        syntax->text, HBK_QUOTE(syntax->typed));
    for (*found = named_aggregates; *found < named_aggregates + HBK_COUNT(named_aggregates);
         ++*found)
        if (strcmp((*found)->name, syntax->text) == 0)
            return HBK_OK;
    return HBK_FAIL_IN(error, syntax,
                       "there is no aggregate '%.40s'; there are sum, mean, count, var, sd, "
                       "median, quantile and corr",
                       syntax->text);
}

static hbk_status compile_arguments(const hbk_syntax *call, const named_aggregate *named,
                                    hbk_scope *scope, hbk_aggregate *aggregate, hbk_error *error) {
    static const hbk_syntax every_row = {HBK_SYNTAX_TRUTH, .number = 1};
    const bool counts = strcmp(named->name, "count") == 0;
    aggregate->counts_rows = counts && !call->first;
    const hbk_syntax *first = aggregate->counts_rows ? &every_row : call->first;
    if (!aggregate->counts_rows && call->argument_count != named->argument_count)
        return HBK_FAIL_IN(error, call, "%s takes %s", named->name,
                           named->argument_count == 1 ? "one argument" : "two arguments");
    HBK_TRY(hbk_formula_compile(first, counts ? HBK_FORMULA_COUNTED : HBK_FORMULA_NUMBER, scope,
                                &aggregate->arguments[0], error));
    const hbk_syntax *second = first->next;
    if (second && named->kind == HBK_AGGREGATE_CORRELATION)
        return hbk_formula_compile(second, HBK_FORMULA_NUMBER, scope, &aggregate->arguments[1],
                                   error);
    if (second && !(second->kind == HBK_SYNTAX_NUMBER && second->number > 0 && second->number < 1))
        return HBK_FAIL_IN(error, call, "a quantile's share is a number between 0 and 1");
    aggregate->probability = second ? second->number : 0.5;
    return HBK_OK;
}

/* Gives the newest figure one more aggregate. */
static hbk_status resolve(void *owner, const hbk_syntax *syntax, size_t *column, hbk_error *error) {
    hbk_statistics *figures = owner;
    hbk_statistic *figure = &figures->items[figures->count];
    const named_aggregate *named;
    HBK_TRY(find_aggregate(syntax, &named, error));
    if (figures->aggregate_count == HBK_MOST_AGGREGATES)
        return HBK_FAIL(error, HBK_BAD_USAGE, "the figures may have %d aggregates at most",
                        HBK_MOST_AGGREGATES);
    hbk_aggregate *aggregate = &figures->aggregates[figures->aggregate_count++];
    *aggregate = (hbk_aggregate){named->kind, syntax->typed, .first_term = figures->term_count};
    figures->term_count += hbk_aggregate_terms(aggregate);
    figure->has_quantile |= named->kind == HBK_AGGREGATE_QUANTILE;
    *column = figure->aggregate_count++;
    return compile_arguments(syntax, named, &figures->scope, aggregate, error);
}

hbk_status hbk_statistics_parse(const char *const *expressions, size_t count, hbk_arena *arena,
                                hbk_statistics *figures, hbk_error *error) {
    *figures = (hbk_statistics){.term_count = HBK_UNITS_TERM + 1, .scope = {arena}};
    HBK_TRY(HBK_NEW(arena, figures->items, count, error));
    HBK_TRY(HBK_NEW(arena, figures->aggregates, HBK_MOST_AGGREGATES, error));
    hbk_scope outer = {arena, .resolve = resolve, .owner = figures};
    for (; figures->count < count; figures->count++) {
        hbk_statistic *figure = &figures->items[figures->count];
        *figure = (hbk_statistic){expressions[figures->count],
                                  .aggregates = figures->aggregates + figures->aggregate_count,
                                  .first_term = figures->term_count};
        const hbk_syntax *syntax;
        HBK_TRY(hbk_parse_expression(figure->expression, arena, &syntax, error));
        HBK_TRY(hbk_formula_compile(syntax, HBK_FORMULA_NUMBER, &outer, &figure->formula, error));
        if (figure->aggregate_count == 0)
            return HBK_FAIL_IN(error, syntax, "a figure needs an aggregate, such as mean(amount)");
        figure->end_term = figures->term_count;
    }
    return HBK_OK;
}

double hbk_statistic_value(const hbk_statistic *figure, const double *sums,
                           const hbk_weighting *weighting) {
    double values[HBK_MOST_AGGREGATES], value;
    hbk_column columns[HBK_MOST_AGGREGATES];
    for (size_t i = 0; i < figure->aggregate_count; i++) {
        values[i] = hbk_aggregate_value(&figure->aggregates[i], sums, weighting);
        columns[i] = (hbk_column){.type = HBK_NUMBER, .numbers = &values[i]};
    }
    const hbk_table row = {1, figure->aggregate_count, columns};
    hbk_error unused; /* number columns cannot fail */
    return hbk_formula_evaluate(figure->formula, &row, &value, &unused) == HBK_OK ? value : NAN;
}
