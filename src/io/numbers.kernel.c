/* Each lane holds one cell, eight bytes at a time, aligned at its end. The digits make a whole
 * number and the decimal mark a power of ten. Below 2^53 both are exact, so their quotient is
 * correctly rounded (Clinger 1990). */
#include "io/numbers.h"

#include "base/vector/text.h"

#include <math.h>

#define EACH_BYTE(byte) (0x0101010101010101U * (byte))
#define BYTES_WHERE(words, comparison) ((hbk_vu64)((hbk_vu8)(words)comparison))

enum {
    LANES = HBK_LANES(uint64_t)
};

typedef struct reading {
    hbk_vf64 digits, scale; /* `scale` is 0 until the mark */
    hbk_vu64 minus, leading_zero, any_digit, odd;
} reading;

HBK_INLINE hbk_vf64 choose(hbk_vi64 condition, hbk_vf64 if_true, hbk_vf64 if_false) {
    return (hbk_vf64)((condition & (hbk_vi64)if_true) | (~condition & (hbk_vi64)if_false));
}

HBK_INLINE hbk_vf64 eight_digits(hbk_vu64 digits) {
    return (hbk_vf64)(hbk_eight_digits(digits) | (hbk_vu64)hbk_splat_f64(0x1p52)) - 0x1p52;
}

/* `word` ends `later` bytes before the cell does. Each byte of `lengths` is its cell's length. */
HBK_INLINE void take_word(reading *read, hbk_vu64 word, hbk_vu8 lengths, unsigned later,
                          char decimal) {
    const hbk_vu8 from_end = (hbk_vu8)hbk_splat_u64(0x0102030405060708U + EACH_BYTE(later));
    const hbk_vu64 first = (hbk_vu64)(lengths == from_end);
    const hbk_vu64 inside = (hbk_vu64)(lengths >= from_end);
    word = (word ^ EACH_BYTE('0')) & inside;
    const hbk_vu64 minus = BYTES_WHERE(word, == ('-' ^ '0')) & first;
    const hbk_vu64 mark = BYTES_WHERE(word, == (uint8_t)(decimal ^ '0'));
    const hbk_vu64 is_digit = BYTES_WHERE(word, < 10);
    const hbk_vu64 mark_bit = mark & EACH_BYTE(1);
    const hbk_vi64 has_mark = mark != 0;

    read->minus |= minus;
    read->leading_zero |= BYTES_WHERE(word, == 0) & first;
    read->any_digit |= is_digit & inside;
    read->odd |= ~(is_digit | minus | mark) | (mark_bit & (mark_bit - 1)) |
                 (hbk_vu64)(has_mark & (read->scale != 0));

    /* The digits before the mark move up to close its gap. */
    word &= is_digit;
    const hbk_vu64 before = (mark_bit - 1) & (hbk_vu64)has_mark;
    word = (word & before) << 8 | (word & ~before);
    const hbk_vf64 shift = choose(has_mark, hbk_splat_f64(1e7), hbk_splat_f64(1e8));
    read->digits = read->digits * shift + eight_digits(word);
    read->scale = read->scale * 1e8 + eight_digits(mark_bit);
}

HBK_INLINE unsigned read_lanes(const char *bytes, const uint32_t *starts, const uint32_t *ends,
                               size_t stride, char decimal, double *numbers) {
    hbk_vu64 length;
    for (size_t lane = 0; lane < LANES; lane++)
        length[lane] = ends[lane * stride] - starts[lane * stride];
    hbk_vu64 words[2];
    hbk_gather_16_bytes(bytes - 16, ends, stride, &words[0], &words[1]);
    hbk_vu64 spread = (length & 0xFF) | (length & 0xFF) << 8;
    spread |= spread << 16;
    spread |= spread << 32;

    reading read = {.odd = (hbk_vu64)((hbk_vi64)length > 16)};
    if (hbk_nonzero_words((hbk_vu64)((hbk_vi64)length > 8)))
        take_word(&read, words[0], (hbk_vu8)spread, 8, decimal);
    take_word(&read, words[1], (hbk_vu8)spread, 0, decimal);

    const hbk_vi64 is_whole = read.scale == 0, is_empty = length == 0;
    const hbk_vf64 size = read.digits / choose(is_whole, hbk_splat_f64(1), read.scale);
    hbk_store_f64(numbers,
                  choose(is_empty, hbk_splat_f64(NAN), choose(read.minus != 0, -size, size)));
    return hbk_nonzero_words(read.odd | (hbk_vu64)(read.digits >= 0x1p53) |
                             (hbk_vu64)((read.any_digit == 0) & ~is_empty) |
                             (read.leading_zero & (hbk_vu64)(is_whole & ((hbk_vi64)length > 2))));
}

uint64_t HBK_KERNEL(hbk_read_plain_numbers)(const hbk_cells *cells, size_t first, size_t count,
                                            char decimal, double *numbers) {
    const char *bytes = cells->bytes;
    const size_t stride = cells->stride;
    const uint32_t *starts = cells->starts + first * stride, *ends = cells->ends + first * stride;
    if (count < LANES)
        return UINT64_MAX;
    uint64_t left = 0;
    for (size_t done = 0; done < count; done += LANES) {
        const size_t row = HBK_MIN(done, count - LANES);
        left |= (uint64_t)read_lanes(bytes, starts + row * stride, ends + row * stride, stride,
                                     decimal, numbers + row)
                << row;
    }
    return left;
}
