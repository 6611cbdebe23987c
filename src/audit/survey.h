/* What every check starts from: what each column is, and how much of the label it explains. */
#ifndef HBK_AUDIT_SURVEY_H
#define HBK_AUDIT_SURVEY_H

#include "audit/strength.h"

/* A table as it would be trained on. */
typedef struct hbk_subject {
    hbk_dataset data; /* without a label, only `features` and `weights` are set */
    const char *label;
    const char *const *classes;
    const uint64_t *groups; /* these two are NULL unless a split would respect them */
    const double *times;
    const char *identifier; /* a column that is one, whatever it looks like; or NULL */
} hbk_subject;

typedef enum hbk_nature {
    HBK_ORDINARY,
    HBK_EMPTY,
    HBK_CONSTANT,
    HBK_IDENTIFIER,
    HBK_ROW_COUNTER, /* whole numbers that rise from each row to the next */
} hbk_nature;

typedef struct hbk_surveyed {
    const hbk_column *column;
    hbk_nature nature;

    /* Zero without a label. */
    hbk_strength strength;
    double by_missing; /* what is explained by no more than whether the cell is missing */
    double by_group; /* the same by its exact value, if it is named as an identifier but repeats */

    const char *verdict; /* a word or two, set by the check that reports it; or NULL */
    bool leaks;
} hbk_surveyed;

typedef struct hbk_survey {
    hbk_subject subject;
    hbk_probe probe; /* empty without a label */
    size_t count;
    hbk_surveyed *columns; /* in the table's order */
    uint32_t *strongest;   /* their indices, by falling strength */
} hbk_survey;

/* If `thorough`, it also learns what the words of each text say about the label, which takes as
 * long as a small fit. O(rows), and a sample of 20,000 rows for each column. */
HBK_MUST_USE hbk_status hbk_survey_take(const hbk_job *job, const hbk_subject *subject,
                                        bool thorough, hbk_survey *survey, hbk_error *error);

/* There is a label, and enough rows of each kind to say anything about it. */
bool hbk_survey_can_judge(const hbk_survey *survey);

/* Adds the table `columns`, and a note on each column that is not ordinary. */
void hbk_survey_report(const hbk_survey *survey, hbk_result *result);

#endif
