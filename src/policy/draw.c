#include "policy/draw.h"

#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SECRET_BYTES = 32,
    SECRET_DIGITS = 2 * SECRET_BYTES
};

typedef struct digest {
    unsigned char bytes[crypto_auth_hmacsha256_BYTES];
} digest;

static digest sign(const hbk_secret *secret, const char *heading, hbk_text body) {
    crypto_auth_hmacsha256_state state = secret->keyed;
    digest signature;
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)heading, strlen(heading));
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)body.bytes, body.length);
    crypto_auth_hmacsha256_final(&state, signature.bytes);
    return signature;
}

hbk_token hbk_token_of(char letter, const unsigned char bytes[8]) {
    hbk_token token = {{letter}};
    sodium_bin2hex(token.text + 1, sizeof token.text - 1, bytes, 8);
    return token;
}

static hbk_status create_secret(const char *path, hbk_error *error) {
    unsigned char bytes[SECRET_BYTES];
    char line[SECRET_DIGITS + 1];
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(line, sizeof line, bytes, sizeof bytes)[SECRET_DIGITS] = '\n';
    return hbk_file_create_private(path, line, sizeof line, error);
}

static hbk_status read_secret(const char *path, unsigned char *bytes, hbk_error *error) {
    hbk_arena arena = {0};
    hbk_text text;
    size_t length = 0;
    hbk_status status = hbk_file_read(path, 1024, &arena, &text, error);
    if (status == HBK_OK && (sodium_hex2bin(bytes, SECRET_BYTES, text.bytes, text.length, " \r\n",
                                            &length, NULL) != 0 ||
                             length != SECRET_BYTES))
        status = HBK_FAIL(error, HBK_BAD_DATA, "%s: a secret is %d hexadecimal digits", path,
                          SECRET_DIGITS);
    hbk_arena_free(&arena);
    return status;
}

hbk_status hbk_secret_open(const char *path, bool create, hbk_secret *secret, hbk_error *error) {
    if (sodium_init() < 0)
        return HBK_FAIL(error, HBK_IO_FAILED, "libsodium cannot start");
    if (create && access(path, F_OK) != 0 && errno == ENOENT)
        HBK_TRY(create_secret(path, error));
    unsigned char bytes[SECRET_BYTES];
    HBK_TRY(read_secret(path, bytes, error));
    crypto_auth_hmacsha256_init(&secret->keyed, bytes, sizeof bytes);
    memcpy(secret->short_key, sign(secret, "seal:", hbk_text_of("")).bytes,
           sizeof secret->short_key);
    return HBK_OK;
}

hbk_ticket hbk_draw_for(const hbk_secret *secret, const char *kind, hbk_text key, int64_t period) {
    char heading[48];
    snprintf(heading, sizeof heading, "draw:%" PRId64 ":%s:", period, kind);
    const digest signature = sign(secret, heading, key);
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof bits; i++)
        bits = bits << 8 | signature.bytes[i];
    return (hbk_ticket){(double)(bits >> 11) * 0x1p-53, hbk_token_of('d', signature.bytes + 8)};
}

hbk_token hbk_pseudonym(const hbk_secret *secret, hbk_text value) {
    return hbk_token_of('h', sign(secret, "value:", value).bytes);
}

hbk_token hbk_secret_mark(const hbk_secret *secret) {
    return hbk_token_of('s', sign(secret, "mark:", hbk_text_of("")).bytes);
}

int64_t hbk_seal(const hbk_secret *secret, uint64_t hash) {
    int64_t sealed;
    crypto_shorthash((unsigned char *)&sealed, (const unsigned char *)&hash, sizeof hash,
                     secret->short_key);
    return sealed;
}
