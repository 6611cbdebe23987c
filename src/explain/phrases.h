/* Columns, values and rules in words. */
#ifndef HBK_EXPLAIN_PHRASES_H
#define HBK_EXPLAIN_PHRASES_H

#include "base/buffer.h"
#include "model/annotations.h"

typedef struct hbk_speaker {
    const hbk_featurizer *featurizer;
    hbk_wording wording;
} hbk_speaker;

typedef struct hbk_value_room {
    char text[64];
} hbk_value_room;

/* The name that people should see. */
const char *hbk_shown_name(const hbk_speaker *speaker, size_t input);

/* A number, a time or a category's code as it would be typed; "(missing)" for NaN. */
hbk_text hbk_value_text(const hbk_input *input, double value, hbk_value_room *room);

/* The same for a cell of a table, which may also be text or "(unseen)". */
hbk_text hbk_cell_text(const hbk_input *input, const hbk_column *column, size_t row,
                       hbk_value_room *room);

/* Adds such as "amount is 12", or what the wording has in its place. */
void hbk_say_value(const hbk_speaker *speaker, size_t input, hbk_text value, hbk_buffer *out);

/* Adds such as "amount is more than 12 and country is FR or DE". */
void hbk_say_rule(const hbk_speaker *speaker, const hbk_rule *rule, hbk_buffer *out);

/* Puts the same in a result. */
HBK_MUST_USE hbk_status hbk_put_rule(const hbk_speaker *speaker, const hbk_rule *rule,
                                     hbk_value *parent, const char *key, hbk_error *error);

/* True if the rule speaks of a hidden column. */
bool hbk_rule_is_hidden(const hbk_speaker *speaker, const hbk_rule *rule);

/* Builds a column of text: add a row's text to `buffer`, and then call `hbk_text_column_end`. */
typedef struct hbk_text_column {
    hbk_buffer buffer;
    hbk_column *column;
    size_t rows;
} hbk_text_column;

HBK_MUST_USE hbk_status hbk_text_column_start(const char *name, size_t rows, hbk_arena *arena,
                                              hbk_column *column, hbk_text_column *texts,
                                              hbk_error *error);

static inline void hbk_text_column_end(hbk_text_column *texts) {
    texts->column->offsets[++texts->rows] = (int64_t)texts->buffer.length;
}

/* Moves the text into `arena`, and frees the buffer. */
HBK_MUST_USE hbk_status hbk_text_column_finish(hbk_text_column *texts, hbk_arena *arena,
                                               hbk_error *error);

#endif
