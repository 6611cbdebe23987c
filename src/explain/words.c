#include "explain/words.h"

#include "base/error.h"

enum {
    MOST_SAID = 3,
    MOST_WORDS = 256, /* distinct ones, from the start of a text */
    MOST_WORD_BYTES = 48,
};

typedef struct word {
    char bytes[MOST_WORD_BYTES];
    size_t length;
    double weight, total;
} word;

typedef struct weighing {
    const hbk_vocabulary *vocabulary;
    size_t output;
    word words[MOST_WORDS];
    size_t count;
} weighing;

static void weigh_term(void *user, hbk_text term) {
    weighing *work = user;
    const int32_t code = hbk_dictionary_find(work->vocabulary->terms, term);
    if (code >= 0)
        work->words[work->count].weight +=
            work->vocabulary->weights[(size_t)code * work->vocabulary->outputs + work->output];
}

static void weigh_word(void *user, hbk_text term) {
    weighing *work = user;
    const hbk_text text = {term.bytes + 1, term.length - 1};
    word *own = work->words;
    while (own < work->words + work->count &&
           (own->length != text.length || memcmp(own->bytes, text.bytes, text.length) != 0))
        own++;
    if (own == work->words + MOST_WORDS || text.length > MOST_WORD_BYTES)
        return;
    if (own == work->words + work->count) {
        hbk_templates inside = work->vocabulary->templates;
        inside.chosen &= 1 << HBK_TEMPLATE_WORDS | 1 << HBK_TEMPLATE_CHARACTERS;
        double shapes[HBK_TEXT_SHAPES];
        *own = (word){.length = text.length};
        memcpy(own->bytes, text.bytes, text.length);
        hbk_visit_terms(text, inside, weigh_term, work, shapes);
        work->count++;
    }
    own->total += own->weight;
}

void hbk_say_words(const hbk_vocabulary *vocabulary, hbk_text text, size_t output, double effect,
                   hbk_buffer *out) {
    if (output >= vocabulary->outputs)
        return;
    weighing work;
    work.vocabulary = vocabulary;
    work.output = output;
    work.count = 0;
    double shapes[HBK_TEXT_SHAPES];
    hbk_visit_terms(text, (hbk_templates){1 << HBK_TEMPLATE_WORDS}, weigh_word, &work, shapes);
    for (size_t said = 0; said < MOST_SAID; said++) {
        word *best = NULL;
        for (word *own = work.words; own < work.words + work.count; own++)
            if (own->total * effect > (best ? best->total * effect : 0))
                best = own;
        if (!best)
            return;
        hbk_buffer_put(out, said ? ", " : "");
        hbk_buffer_add(out, (hbk_text){best->bytes, best->length});
        best->total = 0;
    }
}
