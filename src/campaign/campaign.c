#include "base/random.h"
#include "base/sort.h"
#include "campaign/customers.h"

#include <math.h>

#define FIELD(name) offsetof(hbk_campaign_options, name)

const hbk_option hbk_campaign_options_declared[] = {
    {"cost", HBK_OPTION_NUMBER, FIELD(cost), "MONEY", "what it costs to make one offer",
     .most = 1e30, .required = true},
    {"value", HBK_OPTION_TEXT, FIELD(value), "COL|NUMBER", "what keeping a customer is worth",
     .required = true},
    {"accept", HBK_OPTION_NUMBER, FIELD(accept), "SHARE",
     "the share of leavers whom an offer keeps", .most = 1, .required = true},
    {"discount", HBK_OPTION_NUMBER, FIELD(discount), "MONEY",
     "paid only to those who stay, whether or not they would have left", .fallback = "0",
     .most = 1e30},
    {"control", HBK_OPTION_NUMBER, FIELD(control), "SHARE",
     "hold back this share of the chosen at random, to measure the offer", .fallback = "0.1",
     .most = 0.9},
    {"most", HBK_OPTION_INTEGER, FIELD(most), "N", "contact no more than this many", .least = 1,
     .most = 1e12},
    {"score", HBK_OPTION_TEXT, FIELD(score), "COL",
     "the probability of leaving, in place of a model"},
    {"keep", HBK_OPTION_LIST, FIELD(keep), "A,B", "columns to copy to the list"},
    HBK_ROLES(hbk_campaign_options, "id,label,positive", NULL),
    HBK_INTERVAL_OPTIONS(hbk_campaign_options),
    {0},
};

static size_t contacted_of(const hbk_campaign_options *options, size_t chosen) {
    return chosen - (size_t)floor(options->control * (double)chosen + 0.499);
}

static hbk_status rank(const hbk_job *job, const hbk_campaign_options *options,
                       hbk_ranking *ranking, hbk_error *error) {
    const hbk_customers *customers = ranking->customers;
    double *losses;
    HBK_TRY(HBK_NEW_UNSET(job->arena, losses, customers->count, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, ranking->order, customers->count, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, ranking->actions, customers->count, error));
    for (size_t i = 0; i < customers->count; i++) {
        losses[i] = -hbk_offer_profit(options, customers->each[i].score, customers->each[i].value);
        ranking->chosen += losses[i] < 0;
    }
    HBK_TRY(hbk_order_by(losses, customers->count, ranking->order, error));
    hbk_arena_release(job->arena, losses);
    while (options->most != HBK_UNSET &&
           contacted_of(options, ranking->chosen) > (size_t)options->most)
        ranking->chosen--;
    ranking->contacted = contacted_of(options, ranking->chosen);

    /* Selection sampling: every set of that many is as likely as any other. */
    hbk_random random = hbk_random_stream(job->seed, "control group", 0);
    for (size_t i = 0, wanted = ranking->chosen - ranking->contacted; i < customers->count; i++) {
        const bool held =
            i < ranking->chosen && hbk_random_below(&random, ranking->chosen - i) < wanted;
        wanted -= held;
        ranking->actions[i] = held ? HBK_CONTROL : i < ranking->chosen ? HBK_CONTACT : HBK_SKIP;
    }
    return HBK_OK;
}

static hbk_status add_own_columns(const hbk_campaign_options *options, const hbk_ranking *ranking,
                                  hbk_arena *arena, hbk_table *list, hbk_error *error) {
    enum {
        ROW,
        SCORE,
        PROFIT,
        PROPENSITY,
        NUMBERS
    };
    static const char *const names[] = {"row", "score", "expected_profit", "propensity"};
    static const char *const actions[] = {"contact", "control", "skip"};
    hbk_column *columns = list->columns + list->column_count;
    for (size_t c = 0; c < NUMBERS; c++) {
        columns[c] = (hbk_column){names[c], HBK_NUMBER};
        HBK_TRY(HBK_NEW_UNSET(arena, columns[c].numbers, list->rows, error));
    }
    for (size_t i = 0; i < list->rows; i++) {
        const hbk_customer *customer = &ranking->customers->each[ranking->order[i]];
        columns[ROW].numbers[i] = ranking->order[i] + 1;
        columns[SCORE].numbers[i] = customer->score;
        columns[PROFIT].numbers[i] = hbk_offer_profit(options, customer->score, customer->value);
        columns[PROPENSITY].numbers[i] =
            i < ranking->chosen ? 1 - (double)ranking->contacted / (double)ranking->chosen : 1;
    }
    hbk_dictionary *levels;
    int32_t code;
    HBK_TRY(HBK_NEW(arena, levels, 1, error));
    for (size_t i = 0; i < HBK_COUNT(actions); i++)
        HBK_TRY(hbk_dictionary_add(levels, arena, hbk_text_of(actions[i]), &code, error));
    columns[NUMBERS] =
        (hbk_column){"action", HBK_CATEGORY, .codes = ranking->actions, .levels = levels};
    for (size_t c = 0; c < list->column_count; c++)
        for (size_t own = 0; own <= NUMBERS; own++)
            if (strcmp(list->columns[c].name, columns[own].name) == 0)
                return HBK_FAIL(error, HBK_BAD_USAGE, "the list has a column '%s' of its own",
                                columns[own].name);
    list->column_count += NUMBERS + 1;
    return HBK_OK;
}

static hbk_status write_list(const hbk_job *job, const hbk_campaign_options *options,
                             const hbk_ranking *ranking, hbk_sink *sink, hbk_error *error) {
    enum {
        OWN_COLUMNS = 5
    };
    const hbk_table *kept = &ranking->customers->kept.table;
    hbk_table list = {kept->rows, kept->column_count};
    HBK_TRY(HBK_NEW(job->arena, list.columns, kept->column_count + OWN_COLUMNS, error));
    for (size_t c = 0; c < kept->column_count; c++)
        HBK_TRY(hbk_column_take(&kept->columns[c], ranking->order, kept->rows, job->arena,
                                &list.columns[c], error));
    HBK_TRY(add_own_columns(options, ranking, job->arena, &list, error));
    return sink->write(sink, &list, error);
}

hbk_status hbk_plan_campaign(const hbk_job *job, const hbk_campaign_options *options,
                             const hbk_model *model, hbk_source *source, hbk_sink *sink,
                             hbk_error *error) {
    if (options->roles.positive && (model || !options->roles.label))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--positive goes with --score and --label; a model knows its own");
    hbk_customers customers = {0};
    hbk_ranking ranking = {&customers};
    hbk_status status;
    HBK_TRY_OR_CLEANUP(hbk_read_customers(job, options, model, source, &customers, error));
    HBK_TRY_OR_CLEANUP(rank(job, options, &ranking, error));
    HBK_TRY_OR_CLEANUP(hbk_report_campaign(job, options, &ranking, error));
    if (sink)
        status = write_list(job, options, &ranking, sink, error);
    else if (ranking.chosen)
        hbk_summarise(job->result, "-o FILE writes the list.");
cleanup:
    hbk_arena_free(&customers.kept.arena);
    return status;
}
