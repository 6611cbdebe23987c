/* What boosting's options ask of the grower. */
#ifndef HBK_LEARN_BOOST_OPTIONS_H
#define HBK_LEARN_BOOST_OPTIONS_H

#include "learn/boost/loss.h"
#include "learn/tree/grower.h"

/* Fails on a monotone constraint that cannot apply. */
HBK_MUST_USE hbk_status hbk_boost_growth(const hbk_boost_options *options,
                                         const hbk_table *features, double rows,
                                         const hbk_standing *standing, hbk_arena *arena,
                                         hbk_growth *growth, hbk_error *error);

#endif
