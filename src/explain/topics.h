/* What effects are shown under. An effect is of an input or of a pair; its topic is the name that
 * people see, which several may share. */
#ifndef HBK_EXPLAIN_TOPICS_H
#define HBK_EXPLAIN_TOPICS_H

#include "explain/phrases.h"

enum {
    HBK_NO_TOPIC = -1
};

typedef struct hbk_effect_source {
    int32_t topic;
    uint32_t inputs[2]; /* the same twice, unless it is a pair's */
} hbk_effect_source;

typedef struct hbk_topics {
    hbk_dictionary names;
    hbk_effect_source *sources;
    size_t count; /* of effects */
    bool hides;   /* some effect has no topic */
} hbk_topics;

/* With `all`, topics are the columns' own names and are never shared. Otherwise they are reason
 * codes or display names, and among pairs an input's own effect has none. */
HBK_MUST_USE hbk_status hbk_topics_find(const hbk_speaker *speaker, bool pairs, bool all,
                                        hbk_arena *arena, hbk_topics *topics, hbk_error *error);

/* Sums `effects`, an array of `rows` for each source, into one for each topic and one for the rest.
 * Where each effect is its own topic, `*sums` is `effects`. */
HBK_MUST_USE hbk_status hbk_topics_gather(const hbk_topics *topics, double *effects, size_t rows,
                                          hbk_arena *arena, double **sums, double **rest,
                                          hbk_error *error);

#endif
