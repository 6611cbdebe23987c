/* Deciding in production: score a row, apply an exploration policy, and log the decision before it
 * is answered. Any number of threads may use one decider. Open it after `fork`, not before. */
#ifndef HOLDBACK_DECIDER_H
#define HOLDBACK_DECIDER_H

#include <holdback/operation.h>

typedef struct hbk_decider hbk_decider;

/* The arguments are those of `holdback decide` without the table: model, policy, log, id, unit and
 * so on. With no policy and no log it can still score and explain. A model that is given in memory
 * must outlive it. */
HBK_API HBK_MUST_USE hbk_status hbk_decider_open(const hbk_argument *arguments,
                                                 hbk_decider **decider, hbk_error *error);
HBK_API void hbk_decider_free(hbk_decider *decider);

/* Those arguments, for `hbk_operation_option`. */
HBK_API const hbk_operation_info *hbk_decider_options(void);

/* Reads the models' and the policy's files again. If that fails, the old ones stay in use. */
HBK_API HBK_MUST_USE hbk_status hbk_decider_reload(hbk_decider *decider, hbk_error *error);

/* The versions in use, and findings on the policy. The caller frees the result. */
HBK_API HBK_MUST_USE hbk_status hbk_decider_describe(hbk_decider *decider, hbk_result **result,
                                                     hbk_error *error);

/* For a thread that has time: does disk work that would otherwise hold up a decision now and
 * then. Call it every 20 ms or so under heavy load. */
HBK_API HBK_MUST_USE hbk_status hbk_decider_tidy(hbk_decider *decider, hbk_error *error);

typedef enum hbk_reason {
    HBK_REASON_LOW_SCORE,  /* allowed: below the threshold */
    HBK_REASON_EXPLORED,   /* allowed: the draw reversed the block */
    HBK_REASON_HIGH_SCORE, /* blocked: the draw did not */
    HBK_REASON_RULE,       /* blocked with propensity 0, as are the rest */
    HBK_REASON_CAP,
    HBK_REASON_STOPPED,
    HBK_REASON_DRY_RUN, /* the draw would have reversed it */
    HBK_REASON_COUNT
} hbk_reason;

/* Such as "low_score". */
HBK_API const char *hbk_reason_name(hbk_reason reason);

typedef struct hbk_decision {
    bool allow;
    hbk_reason reason;
    double score, propensity;
    char draw[18]; /* the same on rows that shared one draw */
    bool repeated; /* the id was decided before, and this is that decision */
} hbk_decision;

/* UTF-8, read as a cell of a CSV file is. A NULL value is missing. */
typedef struct hbk_field {
    const char *name, *value;
} hbk_field;

/* Decides one row. On success the decision is on the disk; on failure there is no decision. The
 * same id again gets the same decision, or HBK_CONFLICT if its content differs. */
HBK_API HBK_MUST_USE hbk_status hbk_decide(hbk_decider *decider, const hbk_field *fields,
                                           size_t count, hbk_decision *decision, hbk_error *error);

/* Requests in JSON, as docs/openapi.yaml gives them. They take three steps, so that a server can
 * commit many with one write to the disk: prepare, commit, answer. */

typedef struct hbk_request hbk_request;

typedef enum hbk_request_kind {
    HBK_REQUEST_SCORE,
    HBK_REQUEST_EXPLAIN,
    HBK_REQUEST_DECIDE, /* this and those below need a commit */
    HBK_REQUEST_OUTCOMES,
    HBK_REQUEST_OVERRIDES,
    HBK_REQUEST_EXPLORATION,
} hbk_request_kind;

enum {
    HBK_MOST_REQUEST_ROWS = 1000,
    HBK_MOST_ROW_FIELDS = 4096
};

/* Parses and scores one object or an array of them, without touching the log. */
HBK_API HBK_MUST_USE hbk_status hbk_request_prepare(hbk_decider *decider, hbk_request_kind kind,
                                                    const char *json, size_t length,
                                                    hbk_request **request, hbk_error *error);

/* Each request is recorded whole or not at all; its answer says which. */
HBK_API void hbk_requests_commit(hbk_decider *decider, hbk_request *const *requests, size_t count);

/* `*json` lives as long as the request. */
HBK_API HBK_MUST_USE hbk_status hbk_request_answer(hbk_request *request, const char **json,
                                                   hbk_error *error);

/* The decision on a row of a request that was answered; NULL past the last. */
HBK_API const hbk_decision *hbk_request_decision(const hbk_request *request, size_t row);

HBK_API void hbk_request_free(hbk_request *request);

#endif
