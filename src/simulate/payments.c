#include "simulate/payments.h"

#include "report/cell.h"
#include "simulate/rows.h"

#include <math.h>
#include <time.h>

#define FIELD(name) offsetof(hbk_payments_options, name)

const hbk_option hbk_payments_options_declared[] = {
    {"rows", HBK_OPTION_INTEGER, FIELD(rows), "N", "how many charges", .fallback = "100000",
     .least = 1, .most = 1e12},
    {"days", HBK_OPTION_NUMBER, FIELD(days), "N", "about how many days they span, from 2024-01-01",
     .fallback = "180", .least = 1, .most = 36500},
    {"drift", HBK_OPTION_NUMBER, FIELD(drift), "SHARE",
     "the share of card thieves who change their ways in the second half", .fallback = "0.5",
     .most = 1},
    {"truth", HBK_OPTION_FLAG, FIELD(truth), NULL,
     "add the columns true_fraud, cause, disputed_at and retry"},
    {"late", HBK_OPTION_FLAG, FIELD(late), NULL,
     "label only the charges that were disputed by the last day"},
    {"threshold", HBK_OPTION_NUMBER, FIELD(threshold), "T",
     "run a policy that blocks scores from this up, and write its log", .most = 1,
     .exclusive = true},
    {"explore", HBK_OPTION_NUMBER, FIELD(explore), "P",
     "the chance that it lets a charge through at the threshold", .fallback = "0.3", .most = 1},
    {"floor", HBK_OPTION_NUMBER, FIELD(floor), "P", "what that chance falls to at high scores",
     .fallback = "0.02", .most = 1},
    {0},
};

enum {
    BATCH_ROWS = 8192
};

/* Retries are counted only as such: the truth is of the world in which nothing is blocked. */
typedef struct truth {
    size_t charges, retries, let_through, causes[HBK_CAUSES];
    double flagged, fraud, caught;
    double amount, fraud_amount, caught_amount;
} truth;

static double last_moment(const hbk_payments_options *options) {
    return HBK_SIMULATION_START + floor(options->days * HBK_SIMULATED_DAY);
}

static void decide(const hbk_payments_options *options, const hbk_random *draws,
                   hbk_payment *payment) {
    const hbk_charge *charge = &payment->charge;
    payment->flagged = charge->score >= options->threshold;
    payment->propensity = 1;
    payment->allowed = true;
    if (payment->flagged) {
        const double room = (1 - charge->score) / (1 - options->threshold);
        payment->propensity = fmax(fmin(options->floor, options->explore),
                                   round(1e6 * options->explore * room * room) / 1e6);
        hbk_random draw = hbk_random_at(draws, charge->draw);
        payment->allowed = hbk_random_uniform(&draw) < payment->propensity;
    }
    const bool known = !options->late || charge->disputed_at <= last_moment(options);
    payment->label = payment->allowed && known ? (double)(charge->cause != HBK_HONEST) : NAN;
}

static void count(truth *counts, const hbk_payment *payment) {
    const hbk_charge *charge = &payment->charge;
    if (charge->retry) {
        counts->retries++;
        return;
    }
    const bool fraud = charge->cause != HBK_HONEST, caught = fraud && payment->flagged;
    counts->charges++;
    counts->causes[charge->cause]++;
    counts->let_through += payment->flagged && payment->allowed;
    counts->flagged += payment->flagged;
    counts->fraud += fraud;
    counts->caught += caught;
    counts->amount += charge->amount;
    counts->fraud_amount += fraud * charge->amount;
    counts->caught_amount += caught * charge->amount;
}

static void report(const hbk_payments_options *options, const truth *counts, hbk_result *result) {
    hbk_summarise(result, "Simulated %s charges, of which %.1f%% are fraud.",
                  hbk_readable((double)options->rows).text,
                  100 * counts->fraud / (double)counts->charges);
    hbk_value *root = &result->root;
    hbk_detail(hbk_put_count(root, "rows", (size_t)options->rows));
    struct tm date;
    char as_of[32] = "";
    if (options->late && gmtime_r(&(time_t){(time_t)last_moment(options)}, &date) &&
        strftime(as_of, sizeof as_of, "%FT%TZ", &date))
        hbk_caption(hbk_put_text(root, "as_of", as_of), "labels as of");
    hbk_value *figures = hbk_caption(hbk_put_object(root, "truth"), "had nothing been blocked");
    hbk_put_count(figures, "charges", counts->charges);
    hbk_put_number(figures, "amount", counts->amount);
    hbk_caption(hbk_put_number(figures, "positives", counts->fraud), "fraud");
    hbk_caption(hbk_put_number(figures, "positive_amount", counts->fraud_amount), "fraud amount");
    hbk_value *causes = hbk_caption(hbk_put_object(root, "causes"), "fraud by cause");
    for (hbk_cause cause = HBK_HONEST + 1; cause < HBK_CAUSES; cause++)
        hbk_put_count(causes, hbk_cause_names[cause], counts->causes[cause]);
    if (isnan(options->threshold))
        return;
    hbk_put_number(figures, "precision", counts->caught / counts->flagged);
    hbk_put_number(figures, "recall", counts->caught / counts->fraud);
    hbk_caption(
        hbk_put_number(figures, "amount_recall", counts->caught_amount / counts->fraud_amount),
        "recall by amount");
    hbk_value *policy = hbk_put_object(root, "policy");
    hbk_put_number(policy, "flagged", counts->flagged);
    hbk_caption(hbk_put_count(policy, "let_through", counts->let_through), "of those, let through");
    hbk_put_count(policy, "retries", counts->retries);
}

hbk_status hbk_simulate_payments(const hbk_job *job, const hbk_payments_options *options,
                                 hbk_sink *sink, hbk_error *error) {
    const size_t rows = (size_t)options->rows;
    hbk_world world =
        hbk_world_start(job->seed, (double)rows, options->days, options->drift, job->arena);
    const hbk_random draws = hbk_random_stream(job->seed, "simulated draws", 0);
    const hbk_payment_columns columns = {!isnan(options->threshold), options->truth};
    hbk_payment *payments;
    HBK_TRY(HBK_NEW_UNSET(job->arena, payments, BATCH_ROWS, error));
    truth counts = {0};
    for (size_t done = 0; done < rows; done += BATCH_ROWS) {
        const size_t batch_rows = HBK_MIN(BATCH_ROWS, rows - done);
        for (hbk_payment *payment = payments; payment < payments + batch_rows; payment++) {
            HBK_TRY(hbk_world_next(&world, &payment->charge, error));
            decide(options, &draws, payment);
            count(&counts, payment);
            if (!payment->allowed)
                HBK_TRY(hbk_world_block(&world, &payment->charge, error));
        }
        if (sink)
            HBK_TRY(hbk_write_payments(payments, batch_rows, columns, sink, error));
        HBK_TRY(hbk_progress(job->context, "simulating", (double)done / (double)rows, error));
    }
    report(options, &counts, job->result);
    return HBK_OK;
}
