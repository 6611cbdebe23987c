/* Running several fits, each with memory of its own. */
#ifndef HBK_LEARN_FIT_TASKS_H
#define HBK_LEARN_FIT_TASKS_H

#include "base/job.h"
#include "table/table.h"

/* `job` has an arena of its own and no result. */
typedef hbk_status hbk_fit_task(const hbk_job *job, void *shared, size_t index, hbk_error *error);

typedef struct hbk_fit_tasks {
    const char *stage;
    const hbk_table *table; /* what each task works through */
    size_t count;
    hbk_fit_task *task;
    void *shared;
    bool keep_memory; /* hand it to the job's arena, rather than free it as each task ends */
} hbk_fit_tasks;

/* Small fits run side by side, a thread each. Large ones take turns and share out their own work,
 * which needs less memory. */
HBK_MUST_USE hbk_status hbk_run_fits(const hbk_job *job, const hbk_fit_tasks *tasks,
                                     hbk_error *error);

#endif
