/* The parts that columns play. A role has one name in every operation, and each operation offers
 * those that it needs. */
#ifndef HBK_TABLE_ROLES_H
#define HBK_TABLE_ROLES_H

#include "base/options.h"

/* Column names, or NULL. */
typedef struct hbk_roles {
    const char *label;
    const char *positive; /* a value of the label */
    const char *weight, *propensity;
    const char *observed; /* or "all" */
    const char *intended, *draw, *group, *strata, *series, *time, *amount, *id;
    hbk_list ignore;

    /* Late labels. */
    double maturity;
    const char *as_of, *unlabelled;
} hbk_roles;

extern const hbk_option hbk_roles_declared[];

/* The entry for an operation's table of options; both lists are such as "label,weight". */
#define HBK_ROLES(options_type, offered, needed)                                                   \
    {                                                                                              \
        "Columns", .offset = offsetof(options_type, roles), .members = hbk_roles_declared,         \
                   .only = (offered), .needs = (needed)                                            \
    }

/* The roles that say which outcomes were seen, and what each stands for. */
#define HBK_OUTCOME_ROLES                                                                          \
    "label,positive,weight,propensity,observed,intended,draw,group,time,maturity,as-of,unlabelled"

#endif
