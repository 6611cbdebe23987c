/* One run of `explain`, as each of its methods is handed it. A method writes the rows and fills the
 * job's result. */
#ifndef HBK_EXPLAIN_INQUIRY_H
#define HBK_EXPLAIN_INQUIRY_H

#include "explain/cases.h"
#include "explain/explain.h"
#include "explain/explainer.h"
#include "explain/phrases.h"
#include "explain/subject.h"
#include "report/cell.h"

typedef struct hbk_inquiry {
    const hbk_job *job;
    const hbk_row_task *task;
    const hbk_explain_options *options;
    hbk_subject subject;
    hbk_speaker speaker;
    hbk_dictionary classes;
    int32_t output; /* the class to explain, or HBK_LIKELIEST_CLASS; 0 with one output */

    const hbk_case_table *background; /* NULL unless one was given */
    hbk_case_table data;              /* once `hbk_inquiry_read` has read it */
    hbk_rule_set rules;
} hbk_inquiry;

/* Reads the data whole, with the columns to keep as its extras. */
HBK_MUST_USE hbk_status hbk_inquiry_read(hbk_inquiry *inquiry, hbk_error *error);

/* What tells the usual values of the columns: the background, or else the data. */
static inline const hbk_case_table *hbk_inquiry_reference(const hbk_inquiry *inquiry) {
    return inquiry->background ? inquiry->background : &inquiry->data;
}

/* From the options. Of many classes, `output` is valid only if one was named. */
HBK_MUST_USE hbk_status hbk_inquiry_verdict(const hbk_inquiry *inquiry, hbk_verdict *verdict,
                                            hbk_error *error);

/* Such as "the probability of 'yes'". */
hbk_cell hbk_inquiry_quantity(const hbk_inquiry *inquiry);

HBK_MUST_USE hbk_status hbk_explain_by_effects(hbk_inquiry *inquiry, hbk_error *error);
HBK_MUST_USE hbk_status hbk_explain_by_sweep(hbk_inquiry *inquiry, hbk_error *error);
HBK_MUST_USE hbk_status hbk_explain_by_rule(hbk_inquiry *inquiry, hbk_error *error);
HBK_MUST_USE hbk_status hbk_explain_by_change(hbk_inquiry *inquiry, hbk_error *error);

#endif
