/* The few columns that evaluation needs, kept so that a stream can be gone over more than once.
 * Past a budget, chunks of rows go to a temporary file that has no name. */
#ifndef HBK_STATS_SPOOL_H
#define HBK_STATS_SPOOL_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    HBK_MOST_MODELS = 2 /* the one evaluated, and the one that it is set against */
};

/* What one model says of each row. Only `scores` is there unless the task is multiclass. */
typedef struct hbk_guesses {
    double *scores;  /* a score or a value; for multiclass, the likeliest class's probability */
    double *classes; /* the likeliest class */
    double *chances; /* the true class's probability */
    double *squares; /* the squared distance of all the probabilities from the truth */
} hbk_guesses;

enum {
    HBK_FIELD_COUNT = 12 + 4 * HBK_MOST_MODELS
};

/* Some consecutive rows. A field that is not kept is NULL. */
typedef struct hbk_rows {
    size_t first, count;
    union {
        void *fields[HBK_FIELD_COUNT];
        struct {
            uint8_t *marks;
            int32_t *levels, *slices; /* codes of the label, and of --by */
            double *values;           /* labels that were read as numbers */
            double *propensities, *weights, *amounts, *times;
            double *logged;   /* the live model's score */
            double *expected; /* the outcome model's probability */
            uint64_t *clusters;
            uint64_t *draws; /* once they are resolved, the bits of the anchor's `hbk_strata_key` */
            hbk_guesses models[HBK_MOST_MODELS];
        };
    };
} hbk_rows;

/* The index in `fields` of a member of `hbk_rows`, and its bit in a set of fields. */
#define HBK_FIELD(member)                                                                          \
    ((offsetof(hbk_rows, member) - offsetof(hbk_rows, fields)) / sizeof(void *))
#define HBK_KEEP(member) ((uint32_t)1 << HBK_FIELD(member))

/* One model's fields: its scores alone, or all of them. */
static inline uint32_t hbk_guess_fields(size_t model, bool all) {
    const size_t width = sizeof(hbk_guesses) / sizeof(double *);
    return (all ? (1U << width) - 1 : 1) << (HBK_FIELD(models) + model * width);
}

/* Set the first three members, and zero the rest. */
typedef struct hbk_spool {
    hbk_arena *arena;
    uint32_t kept; /* the set of fields */
    bool may_spill;

    size_t rows, bytes_held;
    struct hbk_chunk *chunks;
    size_t chunk_count, chunk_capacity;
    bool spilled;
    int descriptor;
    char *buffer; /* for the chunk that was last read from the file */
} hbk_spool;

/* Adds between 1 and `wanted` rows, which the caller fills in before the next call. */
HBK_MUST_USE hbk_status hbk_spool_extend(hbk_spool *spool, size_t wanted, hbk_rows *rows,
                                         hbk_error *error);

/* Adds the given rows of `from`, with the fields that both have. */
HBK_MUST_USE hbk_status hbk_spool_copy(hbk_spool *spool, const hbk_rows *from,
                                       const uint32_t *chosen, size_t count, hbk_error *error);

/* Makes room for exactly `count` rows in one chunk in memory. For an empty spool. */
HBK_MUST_USE hbk_status hbk_spool_reserve(hbk_spool *spool, size_t count, hbk_error *error);

typedef hbk_status hbk_rows_visitor(void *state, const hbk_rows *rows, hbk_error *error);

/* Both visit every chunk in order; the second keeps what the visitor changes. */
HBK_MUST_USE hbk_status hbk_spool_visit(const hbk_spool *spool, hbk_rows_visitor *visit,
                                        void *state, hbk_error *error);
HBK_MUST_USE hbk_status hbk_spool_edit(hbk_spool *spool, hbk_rows_visitor *edit, void *state,
                                       hbk_error *error);

/* A view of up to `most` rows from `start` on. */
hbk_rows hbk_rows_from(const hbk_rows *rows, size_t start, size_t most);

/* Needed only where `may_spill` is set. The memory is the arena's. */
void hbk_spool_close(hbk_spool *spool);

#endif
