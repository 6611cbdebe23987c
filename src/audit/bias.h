/* Sample bias: saying how a sample differs from what it should stand for, and mending that. */
#ifndef HBK_AUDIT_BIAS_H
#define HBK_AUDIT_BIAS_H

#include "audit/contrast.h"

typedef struct hbk_bias_request {
    hbk_side sides[2];    /* the sample, and the rows that it is compared with */
    const char *names[2]; /* of the sides, in a sentence */
    const char *key;      /* of the comparison in the result */
    bool both;            /* the sample should stand for both sides together, not for the second */
    bool weights_wanted;  /* even where the sides are alike */
} hbk_bias_request;

/* Adds the comparison and its findings to the result. Sets `*weights` to an importance weight for
 * each row of the sample's table; to NULL if the sides are alike and none are wanted. */
HBK_MUST_USE hbk_status hbk_find_bias(const hbk_job *job, const hbk_bias_request *request,
                                      double **weights, hbk_error *error);

#endif
