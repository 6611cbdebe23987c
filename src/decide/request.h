/* A request in JSON, between its three steps. */
#ifndef HBK_DECIDE_REQUEST_H
#define HBK_DECIDE_REQUEST_H

#include "decide/case.h"

struct hbk_request {
    hbk_request_kind kind;
    bool is_list; /* an array, so its answer is one too */
    hbk_flat_row *rows;
    size_t count, capacity;

    /* By kind: one for each row. */
    hbk_case *cases;
    hbk_report *reports;
    hbk_report_fate *fates;
    bool stop;

    hbk_status status; /* of the commit */
    hbk_error error;
    bool answered;
    hbk_buffer answer;
    hbk_arena arena;
};

/* Fills `rows` from a copy of the JSON. */
HBK_MUST_USE hbk_status hbk_request_parse(hbk_request *request, hbk_text json, hbk_error *error);

/* Names the row in the message, if the request is a list, and returns `status`. */
HBK_MUST_USE hbk_status hbk_within_row(const hbk_request *request, size_t row, hbk_status status,
                                       hbk_error *error);

/* Fill `answer` with an object for each row, with commas between. They take their own locks. */
HBK_MUST_USE hbk_status hbk_answer_scores(hbk_decider *decider, hbk_request *request,
                                          hbk_error *error);
HBK_MUST_USE hbk_status hbk_answer_explanations(hbk_decider *decider, hbk_request *request,
                                                hbk_error *error);

#endif
