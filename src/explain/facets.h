/* The ways in which a rule may look at rows, each with the rows sorted into bins. Only features
 * that people can check by eye have one. */
#ifndef HBK_EXPLAIN_FACETS_H
#define HBK_EXPLAIN_FACETS_H

#include "base/job.h"
#include "model/model.h"

enum {
    HBK_UNKNOWN_BIN = 255,
    HBK_OTHER_BIN = 254, /* levels past the commonest */
    HBK_FACET_BINS = 256,
};

typedef enum hbk_facet_kind {
    HBK_FACET_ORDERED, /* bin i is above `values[i - 1]` and at most `values[i]` */
    HBK_FACET_LEVELS,  /* bin i is the code i */
    HBK_FACET_FLAG,    /* a number that is 0 or 1 */
    HBK_FACET_TERM,    /* the same, where only 1 is worth saying */
    HBK_FACET_PAIR,    /* two categories with levels in common: 0 the same, 1 different */
} hbk_facet_kind;

typedef struct hbk_facet {
    hbk_facet_kind kind;
    uint32_t feature, other;
    size_t count; /* of values or levels */
    double values[HBK_OTHER_BIN];
    uint8_t *bins; /* for each row */
} hbk_facet;

typedef struct hbk_facets {
    const hbk_featurizer *featurizer;
    hbk_table features;
    hbk_facet *facets;
    size_t count;
} hbk_facets;

/* Numbers are cut near the trees' own splits or, without any, at quantiles; and each cut is rounded
 * to be read. Hidden inputs have no facet. */
HBK_MUST_USE hbk_status hbk_facets_find(const hbk_job *job, const hbk_model *model,
                                        const hbk_wording *wording, const hbk_table *inputs,
                                        hbk_facets *facets, hbk_error *error);

#endif
