/* What a reload replaces: the models, the policy, and how a row's fields reach them. */
#ifndef HBK_DECIDE_SETUP_H
#define HBK_DECIDE_SETUP_H

#include "base/options.h"
#include "expr/formula.h"
#include "model/model.h"
#include "policy/draw.h"
#include "policy/policy.h"

#include <holdback/score.h>

typedef struct hbk_decider_settings {
    hbk_argument model, shadow;
    const char *policy, *log, *secret;
    const char *id, *unit, *time, *amount, *score; /* columns */
    hbk_list omit, hash;
    hbk_list omitted_before, hashed_before; /* by the log; a table need not have them */
} hbk_decider_settings;

extern const hbk_option hbk_decider_settings_declared[];

typedef enum hbk_privacy {
    HBK_LOG_PLAIN,
    HBK_LOG_HASHED,
    HBK_LOG_OMITTED,
} hbk_privacy;

/* A column that the decider knows by name, and its value in the row at hand. */
typedef struct hbk_slot {
    const char *name;
    hbk_type type;  /* HBK_NUMBER or HBK_TIME if it is read as one; else HBK_TEXT */
    bool verbatim;  /* the live model reads it as text, so nothing may respell it */
    bool saturates; /* it tells infinity from a missing value */
    hbk_privacy privacy;
    bool given;
    hbk_text value;
} hbk_slot;

typedef struct hbk_seated_model {
    const hbk_model *model; /* NULL if there is none */
    hbk_model *owned;
    hbk_token name;
    hbk_scorer *scorer;
    hbk_slot **inputs;
    hbk_text *cells;
} hbk_seated_model;

typedef struct hbk_setup {
    hbk_seated_model live, shadow;

    hbk_policy policy;
    const char *policy_json; /* NULL if there is no policy */
    hbk_token policy_name;
    const hbk_formula **rules;
    hbk_scope rule_scope;
    hbk_slot **rule_inputs;

    hbk_slot *slots;
    size_t slot_count;
    hbk_slot *id, *unit, *time, *amount, *score, *label; /* NULL where not asked for */
    hbk_dictionary spellings;                            /* each slot's name, and that folded */
    hbk_slot **slot_of_spelling;

    hbk_arena arena;
} hbk_setup;

/* Completes a setup that has its models. `settings` must outlast it. */
HBK_MUST_USE hbk_status hbk_setup_complete(hbk_setup *setup, const hbk_decider_settings *settings,
                                           hbk_error *error);

/* The slot of that name, or else of a name that a table would take for it; or NULL. */
hbk_slot *hbk_setup_slot(const hbk_setup *setup, hbk_text name);

/* The setup lives in its own arena. */
void hbk_setup_free(hbk_setup *setup);

#endif
