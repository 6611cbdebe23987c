/* Simulated charges as rows of a table. */
#ifndef HBK_SIMULATE_ROWS_H
#define HBK_SIMULATE_ROWS_H

#include "simulate/charges.h"
#include "table/sink.h"

/* A charge, and what became of it. */
typedef struct hbk_payment {
    hbk_charge charge;
    bool flagged, allowed;
    double propensity;
    double label; /* as the user would know it, or NaN */
} hbk_payment;

typedef struct hbk_payment_columns {
    bool policy, truth; /* whether to write these columns too */
} hbk_payment_columns;

HBK_MUST_USE hbk_status hbk_write_payments(const hbk_payment *payments, size_t count,
                                           hbk_payment_columns columns, hbk_sink *sink,
                                           hbk_error *error);

#endif
