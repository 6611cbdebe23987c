/* When the labels were collected. */
#ifndef HBK_WORKFLOW_AS_OF_H
#define HBK_WORKFLOW_AS_OF_H

#include "table/roles.h"

/* Reads `roles->as_of` as seconds since 1970; NaN if it is not given. */
HBK_MUST_USE hbk_status hbk_read_as_of(const hbk_roles *roles, double *seconds, hbk_error *error);

#endif
