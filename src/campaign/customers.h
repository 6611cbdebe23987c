/* The customers of a campaign: read, scored, and then ranked. */
#ifndef HBK_CAMPAIGN_CUSTOMERS_H
#define HBK_CAMPAIGN_CUSTOMERS_H

#include "campaign/campaign.h"
#include "table/store.h"

typedef struct hbk_customer {
    double score, value;
    double left; /* 1 or 0 with a label, else NaN */
} hbk_customer;

typedef struct hbk_customers {
    hbk_customer *each; /* in the source's order */
    size_t count, capacity;
    const char *positive; /* the class of which a score is the probability, or NULL */
    hbk_store kept;       /* the id and the columns to keep; free its arena */
} hbk_customers;

/* `customers` starts zeroed. There is at least one on success. */
HBK_MUST_USE hbk_status hbk_read_customers(const hbk_job *job, const hbk_campaign_options *options,
                                           const hbk_model *model, hbk_source *source,
                                           hbk_customers *customers, hbk_error *error);

/* The expected profit of contacting someone of this value who would leave with this probability. */
static inline double hbk_offer_profit(const hbk_campaign_options *options, double leaving,
                                      double value) {
    return leaving * options->accept * (value - options->discount) -
           (1 - leaving) * options->discount - options->cost;
}

/* In the order of the action's names. */
typedef enum hbk_campaign_action {
    HBK_CONTACT,
    HBK_CONTROL,
    HBK_SKIP,
} hbk_campaign_action;

typedef struct hbk_ranking {
    const hbk_customers *customers;
    uint32_t *order;  /* customers by falling expected profit */
    int32_t *actions; /* by rank */
    size_t chosen;    /* the first so many are contacted or in the control group */
    size_t contacted;
} hbk_ranking;

/* The summary, the profit with its interval, and the lift curve. */
HBK_MUST_USE hbk_status hbk_report_campaign(const hbk_job *job, const hbk_campaign_options *options,
                                            const hbk_ranking *ranking, hbk_error *error);

#endif
