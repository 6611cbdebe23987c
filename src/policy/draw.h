/* The secret, and what is keyed by it: the draw, and the hashes that stand in for private values.
 * docs/policies.md specifies the draw, so that other programs can make the same one. */
#ifndef HBK_POLICY_DRAW_H
#define HBK_POLICY_DRAW_H

#include "base/error.h"
#include "base/text.h"

#include <sodium.h>

#include <stdbool.h>

typedef struct hbk_secret {
    crypto_auth_hmacsha256_state keyed; /* ready for a message */
    unsigned char short_key[crypto_shorthash_KEYBYTES];
} hbk_secret;

/* Sixteen hexadecimal digits after a letter, so that no reader takes them for a number. */
typedef struct hbk_token {
    char text[18];
} hbk_token;

hbk_token hbk_token_of(char letter, const unsigned char bytes[8]);

/* Reads 64 hexadecimal digits from a file. If there is none and `create` is set, makes one that
 * only its owner can read. */
HBK_MUST_USE hbk_status hbk_secret_open(const char *path, bool create, hbk_secret *secret,
                                        hbk_error *error);

typedef struct hbk_ticket {
    double uniform; /* in [0, 1): a block is reversed if this is below its probability */
    hbk_token name; /* says nothing of `uniform` */
} hbk_ticket;

/* `kind` is "unit" or "id", `key` is its canonical value, and `period` counts from 1970. */
hbk_ticket hbk_draw_for(const hbk_secret *secret, const char *kind, hbk_text key, int64_t period);

/* What the log holds in place of a canonical value. */
hbk_token hbk_pseudonym(const hbk_secret *secret, hbk_text value);

/* Tells one secret from another. */
hbk_token hbk_secret_mark(const hbk_secret *secret);

/* Keys a plain hash, so that what was hashed cannot be found by trying values. */
int64_t hbk_seal(const hbk_secret *secret, uint64_t hash);

#endif
