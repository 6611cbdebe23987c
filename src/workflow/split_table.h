/* Saying which side of a split each row of a table is on. */
#ifndef HBK_WORKFLOW_SPLIT_TABLE_H
#define HBK_WORKFLOW_SPLIT_TABLE_H

#include "base/job.h"
#include "table/roles.h"
#include "table/source.h"

typedef enum hbk_part {
    HBK_PART_TRAIN,
    HBK_PART_VALIDATION,
    HBK_PART_TEST,
    HBK_PART_UNUSED,
} hbk_part;

typedef struct hbk_split_options {
    double test_share, validation_share;
    int64_t folds; /* HBK_UNSET for one split */
    const char *gap;
} hbk_split_options;

extern const hbk_option hbk_split_options_declared[];

typedef struct hbk_split_table {
    hbk_table rows; /* the source's columns as they were, if they were asked for */

    /* For one split, the category `part`, whose codes are hbk_part. For folds, the number `fold`,
     * then a category like `part` for each: `fold_1`, `fold_2`, ... */
    hbk_table sides;
} hbk_split_table;

/* Reads `source` whole, and puts the size of each side in the job's result. */
HBK_MUST_USE hbk_status hbk_split_source(const hbk_job *job, hbk_source *source,
                                         const hbk_roles *roles, const hbk_split_options *options,
                                         bool with_rows, hbk_split_table *split, hbk_error *error);

#endif
