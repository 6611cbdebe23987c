/* A made-up world of card charges, in time order. It is a function of the seed, and blocking a
 * charge changes it only by adding retries. */
#ifndef HBK_SIMULATE_CHARGES_H
#define HBK_SIMULATE_CHARGES_H

#include "base/arena.h"
#include "base/random.h"

#include <stdbool.h>

enum {
    HBK_SIMULATED_DAY = 86400,
    HBK_SIMULATION_START = 1704067200, /* 2024-01-01 */
    HBK_LATEST_DISPUTE_DAYS = 60
};

/* The names of each kind of code below. Each list ends with NULL. */
extern const char *const hbk_cause_names[],
    *const hbk_category_names[], *const hbk_country_names[], *const hbk_device_names[],
                                                                 *const hbk_cvc_names[];

typedef enum hbk_cause {
    HBK_HONEST,
    HBK_CARD_TESTING, /* a burst of tiny charges on many cards from one address */
    HBK_STOLEN_CARD,  /* large charges from another country than the card's */
    HBK_FAKE_ACCOUNT, /* a large charge for gift cards or electronics on a new account */
    HBK_LOCAL_PROXY,  /* the drift: a stolen card used for travel, from its own country */
    HBK_FRIENDLY,     /* an ordinary charge that its owner disputes; nothing foretells it */
    HBK_CAUSES
} hbk_cause;

typedef struct hbk_charge {
    double time; /* whole seconds since 1970 */
    uint64_t number, card, customer, merchant;
    uint64_t draw;  /* the same for the charges of one sitting with one card, and their retries */
    unsigned retry; /* 0 for a charge that comes whatever the policy */
    uint32_t address;
    int32_t category, card_country, address_country, device, cvc;
    double amount, account_days;
    unsigned earlier_cards; /* that this address tried in the last hour */

    hbk_cause cause;
    double disputed_at;      /* if it is let through; NaN for an honest charge */
    double score, candidate; /* of a live model, and of a better one */
} hbk_charge;

typedef struct hbk_world {
    hbk_arena *arena;
    double seconds, drift, mean_gap;
    uint64_t customers, merchants;
    hbk_random arrivals, sittings, people, retries;
    double next_sitting;
    uint64_t charge_count;
    hbk_charge *pending; /* a heap by time */
    size_t pending_count, pending_capacity;
} hbk_world;

/* About `charges` come in `days`. `drift`, from 0 to 1, is how much changes in the second half. */
hbk_world hbk_world_start(uint64_t seed, double charges, double days, double drift,
                          hbk_arena *arena);

HBK_MUST_USE hbk_status hbk_world_next(hbk_world *world, hbk_charge *charge, hbk_error *error);

/* Tells the world that the charge just taken was blocked, so that its owner may try again. */
HBK_MUST_USE hbk_status hbk_world_block(hbk_world *world, const hbk_charge *charge,
                                        hbk_error *error);

#endif
