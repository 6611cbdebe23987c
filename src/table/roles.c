#include "table/roles.h"

#define FIELD(name) offsetof(hbk_roles, name)

const hbk_option hbk_roles_declared[] = {
    {"label", HBK_OPTION_TEXT, FIELD(label), "COL", "the outcome"},
    {"positive", HBK_OPTION_TEXT, FIELD(positive), "VALUE",
     "the label that counts as positive, if not 1, true, yes or the like"},
    {"weight", HBK_OPTION_TEXT, FIELD(weight), "COL", "how many rows each row stands for"},
    {"propensity", HBK_OPTION_TEXT, FIELD(propensity), "COL",
     "the probability that the row was let through"},
    {"observed", HBK_OPTION_TEXT, FIELD(observed), "COL|all",
     "whether the row was let through; without it, whether it has a label"},
    {"intended", HBK_OPTION_TEXT, FIELD(intended), "COL",
     "the live model's decision; without it, a propensity below 1 means block"},
    {"draw", HBK_OPTION_TEXT, FIELD(draw), "COL", "the same on rows that shared one random draw"},
    {"group", HBK_OPTION_TEXT, FIELD(group), "COL",
     "the same on rows that are not independent, such as one customer's"},
    {"strata", HBK_OPTION_TEXT, FIELD(strata), "COL", "the strata within which rows were sampled"},
    {"series", HBK_OPTION_TEXT, FIELD(series), "COL", "the time series that the row belongs to"},
    {"time", HBK_OPTION_TEXT, FIELD(time), "COL", "when the row happened"},
    {"amount", HBK_OPTION_TEXT, FIELD(amount), "COL", "the money at stake"},
    {"id", HBK_OPTION_TEXT, FIELD(id), "COL", "the row's identifier"},
    {"ignore", HBK_OPTION_LIST, FIELD(ignore), "A,B", "columns that are not features"},
    {"maturity", HBK_OPTION_DURATION, FIELD(maturity), "60d",
     "leave out rows younger than this, whose label may be yet to come"},
    {"as-of", HBK_OPTION_TEXT, FIELD(as_of), "TIME", "when the labels were collected"},
    {"unlabelled", HBK_OPTION_TEXT, FIELD(unlabelled), "VALUE",
     "the label of a seen, mature row that has none"},
    {0},
};
