#include "io/array.h"

#include "base/number.h"
#include "io/time.h"

#include <math.h>

hbk_array hbk_array_of_column(const hbk_column *column) {
    hbk_array array = {.storage = HBK_STORED_COLUMN, .stride = 1, .column = column};
    if (column->type == HBK_KEY) {
        array.storage = HBK_STORED_UINT64;
        array.values = column->keys;
    } else if (column->type == HBK_NUMBER || column->type == HBK_TIME) {
        array.storage = column->floats ? HBK_STORED_FLOAT32 : HBK_STORED_FLOAT64;
        array.values = column->floats ? (const void *)column->floats : column->numbers;
        array.stride = column->floats ? column->stride : 1;
        array.is_time = column->type == HBK_TIME;
        array.is_finite = true;
    }
    return array;
}

hbk_type hbk_array_type(const hbk_array *array) {
    if (array->column)
        return array->column->type;
    if (array->dictionary || array->storage == HBK_STORED_BITS)
        return HBK_CATEGORY;
    return array->is_time ? HBK_TIME : hbk_array_is_numeric(array) ? HBK_NUMBER : HBK_TEXT;
}

bool hbk_array_is_numeric(const hbk_array *array) {
    return !array->dictionary && array->storage <= HBK_STORED_NOTHING;
}

static bool bit_at(const void *bits, size_t index) {
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

/* Nothing promises that the values are aligned. */
#define LOAD(type, values, index)                                                                  \
    __extension__({                                                                                \
        type loaded;                                                                               \
        memcpy(&loaded, (const char *)(values) + (index) * sizeof loaded, sizeof loaded);          \
        loaded;                                                                                    \
    })

#define FOR_EACH_INTEGER(DO)                                                                       \
    DO(INT8, int8_t)                                                                               \
    DO(UINT8, uint8_t)                                                                             \
    DO(INT16, int16_t)                                                                             \
    DO(UINT16, uint16_t)                                                                           \
    DO(INT32, int32_t)                                                                             \
    DO(UINT32, uint32_t)                                                                           \
    DO(INT64, int64_t)                                                                             \
    DO(UINT64, uint64_t)

/* Also a decimal's digits, of which there are at most 38. */
static __int128 integer_at(const hbk_array *array, size_t index) {
    const void *values = array->values;
    switch (array->storage) {
#define CASE(name, type)                                                                           \
    case HBK_STORED_##name:                                                                        \
        return LOAD(type, values, index);
        FOR_EACH_INTEGER (CASE)
#undef CASE
        default:
            return array->stride == 4   ? LOAD(int32_t, values, index)
                   : array->stride == 8 ? LOAD(int64_t, values, index)
                                        : LOAD(__int128, values, index * array->stride / 16);
    }
}

/* Exactly, without zeros at the end of the fraction. */
static hbk_text print_integer(__int128 value, int scale, hbk_printed *room) {
    char *const end = room->text + sizeof room->text, *at = end;
    unsigned __int128 left = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
    for (; scale > 0 && left % 10 == 0; scale--)
        left /= 10;
    for (; scale < 0 && left; scale++)
        *--at = '0';
    for (; left || scale >= 0 || at == end; left /= 10) {
        *--at = (char)('0' + left % 10);
        if (--scale == 0)
            *--at = '.';
    }
    if (value < 0)
        *--at = '-';
    return (hbk_text){at, (size_t)(end - at)};
}

static void read_decimals(const hbk_array *array, size_t first, size_t count, double *numbers) {
    const bool power_is_exact = array->scale >= 0 && array->scale <= 22;
    const double power = pow(10, array->scale);
    for (size_t i = 0; i < count; i++) {
        const __int128 digits = integer_at(array, first + i);
        if (power_is_exact && digits < 1LL << 53 && digits > -(1LL << 53)) {
            numbers[i] = (double)(int64_t)digits / power;
        } else {
            hbk_printed room;
            const hbk_text text = print_integer(digits, array->scale, &room);
            hbk_scan_number(text.bytes, text.bytes + text.length, &numbers[i]);
        }
    }
}

static double from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(fraction + 1024, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* Whole seconds and their fraction are added last, as when a time is read from text. */
static void read_times(const hbk_array *array, size_t first, size_t count, double *numbers) {
    const int64_t per_second = array->per_second;
    for (size_t i = 0; i < count; i++) {
        const int64_t ticks = (int64_t)integer_at(array, first + i);
        if (per_second <= 1) {
            numbers[i] = (double)ticks * (per_second < 0 ? 86400 : 1);
            continue;
        }
        const int64_t early = ticks % per_second < 0, seconds = ticks / per_second - early;
        numbers[i] = (double)seconds +
                     (double)(ticks % per_second + early * per_second) / (double)per_second;
    }
}

static void read_values(const hbk_array *array, size_t first, size_t count, double *numbers) {
    const void *values = array->values;
    const size_t stride = array->stride;
    switch (array->storage) {
#define CASE(name, type)                                                                           \
    case HBK_STORED_##name:                                                                        \
        for (size_t i = 0; i < count; i++)                                                         \
            numbers[i] = (double)LOAD(type, values, (first + i) * stride);                         \
        return;
        FOR_EACH_INTEGER (CASE)
            CASE(FLOAT32, float)
        CASE(FLOAT64, double)
#undef CASE
    case HBK_STORED_DECIMAL:
        read_decimals(array, first, count, numbers);
        return;
    default:
        for (size_t i = 0; i < count; i++)
            numbers[i] = array->storage == HBK_STORED_NOTHING ? NAN
                         : array->storage == HBK_STORED_BITS
                             ? bit_at(values, first + i)
                             : from_half(LOAD(uint16_t, values, first + i));
    }
}

bool hbk_array_numbers(const hbk_array *array, size_t start, size_t count, double *numbers) {
    const size_t first = array->offset + start;
    (array->per_second ? read_times : read_values)(array, first, count, numbers);
    /* Adding NaN takes no branch, which scattered nulls would mispredict. */
    static const double if_valid[] = {NAN, -0.0};
    for (size_t i = 0; array->validity && i < count; i++)
        numbers[i] += if_valid[bit_at(array->validity, first + i)];
    const bool may_be_long = array->storage == HBK_STORED_INT64 ||
                             array->storage == HBK_STORED_UINT64 ||
                             (array->storage == HBK_STORED_DECIMAL && array->scale == 0);
    for (size_t i = 0; may_be_long && !array->per_second && i < count; i++)
        if (fabs(numbers[i]) >= 0x1p53)
            return false;
    return true;
}

static hbk_text view_at(const hbk_array *array, size_t index) {
    enum {
        LONGEST_INLINE = 12
    };
    const char *view = (const char *)array->values + 16 * index;
    const size_t length = LOAD(uint32_t, view, 0);
    if (length <= LONGEST_INLINE)
        return (hbk_text){view + 4, length};
    const char *bytes = array->buffers[LOAD(uint32_t, view, 2)];
    return (hbk_text){bytes + LOAD(uint32_t, view, 3), length};
}

static hbk_text between(const hbk_array *array, int64_t start, int64_t end) {
    return (hbk_text){end > start ? (const char *)array->buffers[0] + start : "",
                      (size_t)(end - start)};
}

static hbk_text print_value(const hbk_array *array, size_t row, hbk_printed *room) {
    const bool is_exact =
        array->storage <= HBK_STORED_UINT64 || array->storage == HBK_STORED_DECIMAL;
    if (is_exact && !array->per_second)
        return print_integer(integer_at(array, array->offset + row), array->scale, room);
    double number;
    hbk_array_numbers(array, row, 1, &number);
    if (!isfinite(number))
        return (hbk_text){0};
    const size_t length = array->is_time ? hbk_print_time(number, array->is_date, room->text)
                          : array->storage == HBK_STORED_FLOAT32
                              ? hbk_print_float((float)number, room->text)
                              : hbk_print_number(number, room->text);
    return (hbk_text){room->text, length};
}

/* A null has no bytes. */
static inline hbk_text text_at(const hbk_array *array, size_t row, hbk_printed *room) {
    const size_t index = array->offset + row;
    const void *values = array->values;
    if (array->validity && !bit_at(array->validity, index))
        return (hbk_text){0};
    if (array->dictionary)
        return text_at(array->dictionary, (size_t)integer_at(array, index), room);
    switch (array->storage) {
    case HBK_STORED_TEXT32:
        return between(array, LOAD(int32_t, values, index), LOAD(int32_t, values, index + 1));
    case HBK_STORED_TEXT64:
        return between(array, LOAD(int64_t, values, index), LOAD(int64_t, values, index + 1));
    case HBK_STORED_VIEWS:
        return view_at(array, index);
    case HBK_STORED_COLUMN:
        return array->column->type == HBK_CATEGORY && array->column->codes[index] < 0
                   ? (hbk_text){0}
                   : hbk_text_at(array->column, index);
    case HBK_STORED_BITS:
        return bit_at(values, index) ? hbk_text_of("true") : hbk_text_of("false");
    default:
        return print_value(array, row, room);
    }
}

void hbk_array_texts(const hbk_array *array, size_t start, size_t count, hbk_text null,
                     hbk_text *texts, hbk_printed *room) {
    const hbk_array local = *array;
    for (size_t i = 0; i < count; i++) {
        const hbk_text text = text_at(&local, start + i, &room[i]);
        texts[i] = text.bytes ? text : null;
    }
}

bool hbk_array_has_infinity(const hbk_array *array, size_t start, size_t count) {
    const size_t first = array->offset + start, stride = array->stride;
    const void *values = array->values;
    uint32_t found = 0;
    if (array->storage == HBK_STORED_FLOAT32 && stride == 1) {
        for (size_t i = first; i < first + count; i++)
            found |= -(uint32_t)(fabsf(LOAD(float, values, i)) == INFINITY);
    } else if (array->storage == HBK_STORED_FLOAT32) {
        for (size_t i = first; i < first + count; i++)
            found |= fabsf(LOAD(float, values, i *stride)) == INFINITY;
    } else {
        /* By halves, since the baseline instructions compare no wider integers. */
        for (size_t i = first; i < first + count; i++) {
            const uint64_t bits = LOAD(uint64_t, values, i * stride);
            found |= (((uint32_t)(bits >> 32) << 1 ^ 0xFFE00000) | (uint32_t)bits) == 0;
        }
    }
    return found;
}
