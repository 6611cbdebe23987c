/* Each lane holds one cell, eight bytes at a time, aligned at its end. The digits make a whole
 * number and the decimal mark a power of ten. Below 2^53 both are exact, so their quotient is
 * correctly rounded (Clinger 1990); longer numbers are divided in pairs of doubles (Dekker 1971).
 */
#include "io/numbers.h"

#include "base/vector/text.h"

#include <math.h>

#define EACH_BYTE(byte) (0x0101010101010101U * (byte))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `comparison` is an operator and its operand */
#define BYTES_WHERE(words, comparison) ((hbk_vu64)((hbk_vu8)(words)comparison))

enum {
    LANES = HBK_LANES(uint64_t),
    VECTORS = HBK_NUMBERS_AT_ONCE / LANES,
    LONGEST = 24,
    MOST_NOT_WHOLE = 5
};

typedef union lanes {
    hbk_vu64 vectors[VECTORS];
    uint64_t each[HBK_NUMBERS_AT_ONCE];
} lanes;

/* One word of each cell. Digits are their values, and bytes before the cell are 0. */
typedef struct word {
    hbk_vu64 digits;
    hbk_vu64 is_digit, is_minus, is_mark, is_leading_zero; /* a mask for each byte */
    hbk_vu64 odd;
} word;

/* The number so far is `high * shift + low`, over `scale`; that is 0 until the mark. */
typedef struct reading {
    hbk_vf64 high, shift, low, scale;
    hbk_vu64 minus, leading_zero, any_digit, odd;
} reading;

HBK_INLINE hbk_vf64 choose(hbk_vi64 condition, hbk_vf64 if_true, hbk_vf64 if_false) {
    return (hbk_vf64)((condition & (hbk_vi64)if_true) | (~condition & (hbk_vi64)if_false));
}

HBK_INLINE hbk_vf64 eight_digits(hbk_vu64 digits) {
    return (hbk_vf64)(hbk_eight_digits(digits) | (hbk_vu64)hbk_splat_f64(0x1p52)) - 0x1p52;
}

/* `bytes` end `later` bytes before their cells do. */
HBK_INLINE word classify(hbk_vu64 bytes, hbk_vu64 length, unsigned later, char decimal) {
    const hbk_vu8 from_end = (hbk_vu8)hbk_splat_u64(0x0102030405060708U + EACH_BYTE(later));
    const hbk_vu8 lengths = hbk_spread_low_bytes(length);
    const hbk_vu64 first = (hbk_vu64)(lengths == from_end),
                   inside = (hbk_vu64)(lengths >= from_end);
    bytes = (bytes ^ EACH_BYTE('0')) & inside;
    const hbk_vu64 small = BYTES_WHERE(bytes, < 10);
    word found = {.digits = bytes & small,
                  .is_digit = small & inside,
                  .is_minus = BYTES_WHERE(bytes, == ('-' ^ '0')) & first,
                  .is_mark = BYTES_WHERE(bytes, == (uint8_t)(decimal ^ '0')),
                  .is_leading_zero = BYTES_WHERE(bytes, == 0) & first};
    found.odd = ~(small | found.is_minus | found.is_mark);
    return found;
}

HBK_INLINE reading take_word(reading read, word found) {
    const hbk_vu64 mark_bit = found.is_mark & EACH_BYTE(1);
    const hbk_vi64 has_mark = mark_bit != 0;
    read.minus |= found.is_minus;
    read.leading_zero |= found.is_leading_zero;
    read.any_digit |= found.is_digit;
    read.odd |= found.odd | (mark_bit & (mark_bit - 1)) | (hbk_vu64)(has_mark & (read.scale != 0));

    /* The digits before the mark move up to close its gap. */
    const hbk_vu64 before = (mark_bit - 1) & (hbk_vu64)has_mark;
    read.high = read.high * read.shift + read.low;
    read.shift = choose(has_mark, hbk_splat_f64(1e7), hbk_splat_f64(1e8));
    read.low = eight_digits((found.digits & before) << 8 | (found.digits & ~before));
    read.scale = read.scale * 1e8 + eight_digits(mark_bit);
    return read;
}

/* What rounding took from `a * b`, exactly. */
HBK_INLINE hbk_vf64 product_error(hbk_vf64 a, hbk_vf64 b) {
    const double splitter = 0x1p27 + 1;
    const hbk_vf64 a_high = a * splitter - (a * splitter - a), a_low = a - a_high;
    const hbk_vf64 b_high = b * splitter - (b * splitter - b), b_low = b - b_high;
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low;
}

/* For digits from 2^53 on. The sum of the two terms is within 2^-76 of the quotient, so it rounds
 * as that does unless it is very near a tie. */
HBK_INLINE hbk_vf64 divide_long(const reading *read, hbk_vf64 scale, hbk_vi64 *doubtful) {
    const hbk_vf64 high = read->high * read->shift, first = high / scale;
    const hbk_vf64 rest = (high - first * scale - product_error(first, scale)) +
                          (product_error(read->high, read->shift) + read->low);
    const hbk_vf64 second = rest / scale, doubt = first * 0x1p-72;
    *doubtful = (first + (second + doubt) != first + (second - doubt)) | (read->high >= 0x1p53) |
                (read->scale == 0);
    return first + second;
}

/* These two return a bit for each lane that is left to the caller. */
HBK_INLINE uint64_t finish(reading read, hbk_vu64 length, double *numbers) {
    const hbk_vi64 is_whole = read.scale == 0;
    const hbk_vf64 scale = choose(is_whole, hbk_splat_f64(1), read.scale);
    const hbk_vf64 digits = read.high * read.shift + read.low;
    const hbk_vi64 is_long = digits >= 0x1p53;
    hbk_vf64 size = digits / scale;
    if (hbk_nonzero_words((hbk_vu64)is_long)) {
        hbk_vi64 doubtful;
        size = choose(is_long, divide_long(&read, scale, &doubtful), size);
        read.odd |= (hbk_vu64)(is_long & doubtful);
    }
    hbk_store_f64(numbers,
                  choose(length == 0, hbk_splat_f64(NAN), choose(read.minus != 0, -size, size)));
    return hbk_nonzero_words(read.odd) | hbk_nonzero_words((LONGEST - length) >> 63) |
           hbk_nonzero_words((hbk_vu64)(scale > 1e22)) |
           (hbk_nonzero_words(length) & ~hbk_nonzero_words(read.any_digit)) |
           hbk_nonzero_words(read.leading_zero & (hbk_vu64)(is_whole & ((hbk_vi64)length > 2)));
}

/* The commonest case, in a third of the steps: whole numbers of one word, aligned at its start. */
HBK_INLINE uint64_t read_whole(hbk_vu64 bytes, hbk_vu64 length, double *numbers) {
    bytes ^= EACH_BYTE('0');
    const hbk_vu64 first = bytes & 0xFF;
    /* Subtractions leave their verdict in the top bit, sooner than comparisons would. */
    const hbk_vu64 is_minus = (first ^ ('-' ^ '0')) - 1, is_zero = first - 1;
    const hbk_vu64 digits = (bytes ^ (first & -(is_minus >> 63))) << (-length * 8 & 63);
    const hbk_vu64 not_digits = ((digits + EACH_BYTE(0x80 - 10)) | digits) & EACH_BYTE(0x80);
    const hbk_vu64 odd = not_digits | ((is_minus & (length - 2)) | (is_zero & (2 - length))) >> 63;
    const hbk_vu64 number = (hbk_vu64)eight_digits(digits) | (is_minus >> 63 << 63);
    hbk_store_f64(numbers, choose(length == 0, hbk_splat_f64(NAN), (hbk_vf64)number));
    return hbk_nonzero_words(odd) & hbk_nonzero_words(length);
}

/* Some cells of a column. */
typedef struct spans {
    const char *bytes;
    const uint32_t *starts, *ends;
    size_t stride, count, vectors;
    lanes lengths;
} spans;

HBK_INLINE uint64_t load_word(const char *bytes) {
    uint64_t loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

/* Sets the lengths and the first words, and returns how many words the longest cell takes. */
HBK_INLINE unsigned measure(spans *cells, lanes *first_words) {
    const size_t last = cells->vectors - 1;
    first_words->vectors[last] = cells->lengths.vectors[last] = hbk_splat_u64(0);
    for (size_t i = 0, at = 0; i < cells->count; i++, at += cells->stride) {
        const uint64_t start = cells->starts[at];
        first_words->each[i] = load_word(cells->bytes + start);
        cells->lengths.each[i] = cells->ends[at] - start;
    }
    hbk_vu64 over_one = {0}, over_two = {0};
    for (size_t v = 0; v <= last; v++) {
        over_one |= 8 - cells->lengths.vectors[v];
        over_two |= 16 - cells->lengths.vectors[v];
    }
    return hbk_nonzero_words(over_two >> 63) ? 3 : hbk_nonzero_words(over_one >> 63) ? 2 : 1;
}

HBK_INLINE uint64_t read_decimals(const spans *cells, unsigned word_count, char decimal,
                                  double *numbers) {
    lanes words[LONGEST / 8];
    for (unsigned w = 0; w < word_count; w++)
        words[w].vectors[cells->vectors - 1] = hbk_splat_u64(0);
    for (size_t i = 0, at = 0; i < cells->count; i++, at += cells->stride) {
        const char *end = cells->bytes + cells->ends[at];
        for (unsigned w = 0; w < word_count; w++)
            words[w].each[i] = load_word(end - 8 * (w + 1));
    }
    uint64_t left = 0;
    for (size_t v = 0; v < cells->vectors; v++) {
        const hbk_vu64 length = cells->lengths.vectors[v];
        reading read = {0};
        for (unsigned w = word_count; w-- > 0;)
            read = take_word(read, classify(words[w].vectors[v], length, 8 * w, decimal));
        left |= finish(read, length, numbers + v * LANES) << v * LANES;
    }
    return left;
}

HBK_INLINE uint64_t read_spans(spans *cells, char decimal, double *numbers) {
    lanes first_words;
    const unsigned word_count = measure(cells, &first_words);
    if (word_count > 1)
        return word_count == 2 ? read_decimals(cells, 2, decimal, numbers)
                               : read_decimals(cells, 3, decimal, numbers);
    uint64_t left = 0;
    for (size_t v = 0; v < cells->vectors; v++) {
        left |= read_whole(first_words.vectors[v], cells->lengths.vectors[v], numbers + v * LANES)
                << v * LANES;
        if (__builtin_popcountll(left) > MOST_NOT_WHOLE)
            return read_decimals(cells, 1, decimal, numbers);
    }
    return left;
}

uint64_t HBK_KERNEL(hbk_read_plain_numbers)(const hbk_cells *cells, size_t first, size_t count,
                                            char decimal, double *numbers) {
    spans some;
    some.bytes = cells->bytes;
    some.stride = cells->stride;
    some.starts = cells->starts + first * cells->stride;
    some.ends = cells->ends + first * cells->stride;
    some.count = count;
    some.vectors = (count + LANES - 1) / LANES;
    /* The rows after these may be another thread's. */
    double spare[HBK_NUMBERS_AT_ONCE];
    const uint64_t left = read_spans(&some, decimal, count % LANES ? spare : numbers);
    if (count % LANES)
        memcpy(numbers, spare, count * sizeof *numbers);
    return left;
}
