/* Opening a decider from settings that are already parsed. */
#ifndef HBK_API_DECIDER_H
#define HBK_API_DECIDER_H

#include "decide/decider.h"

/* `settings` is copied, but what it points to must outlast the decider. */
HBK_MUST_USE hbk_status hbk_decider_start(const hbk_decider_settings *settings,
                                          hbk_decider **decider, hbk_error *error);

/* Adds the versions in use, and findings on the policy. */
HBK_MUST_USE hbk_status hbk_decider_report(hbk_decider *decider, hbk_result *result,
                                           hbk_error *error);

#endif
