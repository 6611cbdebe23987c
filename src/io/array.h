/* A view of one column's values as someone else stores them: in Arrow, a matrix or a table. */
#ifndef HBK_IO_ARRAY_H
#define HBK_IO_ARRAY_H

#include "table/table.h"

typedef enum hbk_storage {
    HBK_STORED_INT8,
    HBK_STORED_UINT8,
    HBK_STORED_INT16,
    HBK_STORED_UINT16,
    HBK_STORED_INT32,
    HBK_STORED_UINT32,
    HBK_STORED_INT64,
    HBK_STORED_UINT64,
    HBK_STORED_FLOAT16,
    HBK_STORED_FLOAT32,
    HBK_STORED_FLOAT64,
    HBK_STORED_DECIMAL, /* an integer of `stride` bytes, over 10 to the power of `scale` */
    HBK_STORED_BITS,
    HBK_STORED_NOTHING,
    HBK_STORED_TEXT32, /* offsets into `buffers[0]` */
    HBK_STORED_TEXT64,
    HBK_STORED_VIEWS,  /* Arrow's string views, into `buffers` */
    HBK_STORED_COLUMN, /* the text or the category in `column` */
    HBK_STORED_UNREADABLE,
} hbk_storage;

typedef struct hbk_array {
    hbk_storage storage;
    const void *values;
    size_t offset, stride;   /* in elements */
    const uint8_t *validity; /* a bit for each element, or NULL */
    const void *const *buffers;
    int scale;
    int64_t per_second; /* for times and durations; -1 for days */
    bool is_time, is_date;
    bool is_finite;                     /* known to hold no infinity */
    const struct hbk_array *dictionary; /* if the values are indices into it */
    const hbk_column *column;           /* if it is a view of one */
    const char *description;            /* of what is unreadable */
} hbk_array;

/* Room for any value as text. */
typedef struct hbk_printed {
    char text[64];
} hbk_printed;

hbk_array hbk_array_of_column(const hbk_column *column);

/* Number, time, category (booleans and dictionaries), text or key. */
hbk_type hbk_array_type(const hbk_array *array);

/* Whether `hbk_array_numbers` applies. */
bool hbk_array_is_numeric(const hbk_array *array);

/* NaN for null. Returns false if a whole number was too long to be exact. */
bool hbk_array_numbers(const hbk_array *array, size_t start, size_t count, double *numbers);

/* `null` stands for null and for what is not finite. Values that are not stored as text are printed
 * in `room`, which has `count`. */
void hbk_array_texts(const hbk_array *array, size_t start, size_t count, hbk_text null,
                     hbk_text *texts, hbk_printed *room);

/* For float32 and float64. */
bool hbk_array_has_infinity(const hbk_array *array, size_t start, size_t count);

#endif
