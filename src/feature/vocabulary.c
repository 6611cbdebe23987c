#include "feature/vocabulary.h"

typedef struct reader {
    const hbk_vocabulary *vocabulary;
    hbk_text_reading *reading;
    size_t count;
} reader;

static void add_term(void *user, hbk_text term) {
    reader *read = user;
    const hbk_vocabulary *vocabulary = read->vocabulary;
    const int32_t code = hbk_dictionary_find(vocabulary->terms, term);
    read->count++;
    if (code < 0)
        return;
    if (code < HBK_MOST_TERM_FEATURES)
        read->reading->has[code] = true;
    for (size_t k = 0; k < vocabulary->outputs; k++)
        read->reading->scores[k] += vocabulary->weights[(size_t)code * vocabulary->outputs + k];
}

void hbk_read_text(const hbk_vocabulary *vocabulary, hbk_text text, hbk_text_reading *reading) {
    memset(reading->scores, 0, vocabulary->outputs * sizeof *reading->scores);
    memset(reading->has, 0, sizeof reading->has);
    reader read = {vocabulary, reading};
    hbk_visit_terms(text, vocabulary->templates, add_term, &read, reading->shapes);
    for (size_t k = 0; k < vocabulary->outputs; k++)
        reading->scores[k] = vocabulary->bias[k] + reading->scores[k] * hbk_term_scale(read.count);
}
