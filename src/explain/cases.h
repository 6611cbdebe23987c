/* A table read whole, for the methods that compare its rows or draw from them. */
#ifndef HBK_EXPLAIN_CASES_H
#define HBK_EXPLAIN_CASES_H

#include "base/job.h"
#include "model/model.h"

typedef struct hbk_case_table {
    hbk_table inputs, extras;
    const double *weights; /* NULL where every row counts once */
    hbk_source *forecast;
} hbk_case_table;

typedef struct hbk_case_request {
    const hbk_model *model;
    hbk_source *source;
    const char *weight; /* a column, or NULL */
    const hbk_want *extras;
    size_t extra_count;
    bool quiet; /* adds no findings */
} hbk_case_request;

/* Close the table, even if this fails. */
HBK_MUST_USE hbk_status hbk_case_table_read(const hbk_job *job, hbk_case_request request,
                                            hbk_case_table *cases, hbk_error *error);
void hbk_case_table_close(hbk_case_table *cases);

static inline double hbk_case_weight(const hbk_case_table *cases, size_t row) {
    return cases->weights ? cases->weights[row] : 1;
}

/* Lists the rows that have weight, in an order that the job's seed shuffles. Fails if none has. */
HBK_MUST_USE hbk_status hbk_case_table_shuffle(const hbk_job *job, const hbk_case_table *cases,
                                               uint32_t **rows, size_t *count, hbk_error *error);

/* Copies the inputs and weights of some rows into the job's arena. */
HBK_MUST_USE hbk_status hbk_case_table_take(const hbk_job *job, const hbk_case_table *cases,
                                            const uint32_t *rows, size_t count,
                                            hbk_case_table *taken, hbk_error *error);

/* The same for up to `most` rows that have weight, drawn at random. */
HBK_MUST_USE hbk_status hbk_case_table_sample(const hbk_job *job, const hbk_case_table *cases,
                                              size_t most, hbk_case_table *sample,
                                              hbk_error *error);

#endif
