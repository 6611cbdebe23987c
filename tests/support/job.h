/* A job for tests of the library's insides. */
#ifndef TESTS_SUPPORT_JOB_H
#define TESTS_SUPPORT_JOB_H

#include "base/job.h"

hbk_job start_job(int threads);
void finish_job(hbk_job *job);

#endif
