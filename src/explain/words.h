/* Which words of a text are behind its effect. */
#ifndef HBK_EXPLAIN_WORDS_H
#define HBK_EXPLAIN_WORDS_H

#include "base/buffer.h"
#include "feature/vocabulary.h"

/* Adds up to three words, with commas between: those whose own terms weigh most on the vocabulary's
 * `output` in the direction of `effect`. A word that is repeated counts each time. */
void hbk_say_words(const hbk_vocabulary *vocabulary, hbk_text text, size_t output, double effect,
                   hbk_buffer *out);

#endif
