#include "feature/terms.h"

#include "base/error.h"
#include "table/canonical.h"

#include <stdbool.h>
#include <utf8proc.h>

enum {
    MOST_WORD_BYTES = 48, /* the rest of a longer word is dropped */
    LONGEST_RUN = 4,
    MOST_RUN_CHARACTERS = 1000, /* past this, a text has words enough */
    MOST_TERM_BYTES = 128
};

typedef struct term {
    char bytes[MOST_TERM_BYTES];
    size_t length;
} term;

typedef struct cutter {
    hbk_templates templates;
    hbk_term_visitor *visit;
    void *user;
    term word, pair;                /* `pair` holds the word before */
    int32_t recent[HBK_MOST_AFFIX]; /* a ring of the last characters */
    size_t count;
} cutter;

const char *hbk_template_phrase(hbk_template template) {
    static const char *const phrases[] = {"word", "words", "contains", "starts with", "ends with"};
    return phrases[template];
}

const char *hbk_shape_name(hbk_text_shape shape) {
    static const char *const names[] = {"length", "share of digits", "share of capitals"};
    return names[shape];
}

static bool wants(const cutter *cut, hbk_template template) {
    return cut->templates.chosen >> template & 1;
}

static void append(term *to, int32_t character) {
    if (character < 0x80)
        to->bytes[to->length++] = (char)character;
    else
        to->length += (size_t)utf8proc_encode_char(character, (uint8_t *)to->bytes + to->length);
}

static void emit(const cutter *cut, hbk_template template, term *made) {
    made->bytes[0] = (char)('a' + template);
    if (wants(cut, template))
        cut->visit(cut->user, (hbk_text){made->bytes, made->length});
}

static void end_word(cutter *cut) {
    term *word = &cut->word, *pair = &cut->pair;
    if (word->length == 1)
        return;
    emit(cut, HBK_TEMPLATE_WORDS, word);
    if (pair->length > 1) {
        append(pair, ' ');
        memcpy(pair->bytes + pair->length, word->bytes + 1, word->length - 1);
        pair->length += word->length - 1;
        emit(cut, HBK_TEMPLATE_PAIRS, pair);
    }
    *pair = *word;
    word->length = 1;
}

static void emit_recent(const cutter *cut, hbk_template template, size_t count) {
    term made;
    made.length = 1;
    for (size_t i = cut->count - count; i < cut->count; i++) {
        const int32_t character = cut->recent[i % HBK_MOST_AFFIX];
        const bool digit = character >= '0' && character <= '9';
        append(&made, digit && template == HBK_TEMPLATE_CHARACTERS ? '0' : character);
    }
    emit(cut, template, &made);
}

static void take(cutter *cut, int32_t character, bool in_word) {
    cut->recent[cut->count++ % HBK_MOST_AFFIX] = character;
    if (cut->count <= cut->templates.affix)
        emit_recent(cut, HBK_TEMPLATE_FIRST, cut->count);
    if (cut->count <= MOST_RUN_CHARACTERS && wants(cut, HBK_TEMPLATE_CHARACTERS))
        for (size_t run = 2; run <= HBK_MIN(cut->count, LONGEST_RUN); run++)
            emit_recent(cut, HBK_TEMPLATE_CHARACTERS, run);

    if (!in_word)
        end_word(cut);
    if (character != ' ' && cut->word.length < MOST_WORD_BYTES)
        append(&cut->word, character);
    if (!in_word)
        end_word(cut);
}

/* A byte that is not UTF-8 becomes U+FFFD. */
static int32_t next_character(hbk_text *text) {
    int32_t character;
    const utf8proc_ssize_t read =
        utf8proc_iterate((const uint8_t *)text->bytes, (utf8proc_ssize_t)text->length, &character);
    const size_t used = read > 0 ? (size_t)read : 1;
    *text = (hbk_text){text->bytes + used, text->length - used};
    return read > 0 ? character : 0xfffd;
}

void hbk_visit_terms(hbk_text text, hbk_templates templates, hbk_term_visitor *visit, void *user,
                     double shapes[HBK_TEXT_SHAPES]) {
    hbk_level_buffer buffer;
    text = hbk_canonical(text, &buffer);
    cutter cut = {templates, visit, user, .word.length = 1, .pair.length = 1};
    size_t digits = 0, capitals = 0;
    for (bool after_space = true; text.length;) {
        const int32_t character = next_character(&text);
        const utf8proc_category_t kind = utf8proc_category(character);
        const bool space = kind >= UTF8PROC_CATEGORY_ZS && kind <= UTF8PROC_CATEGORY_CC;
        const bool in_word = kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_NO;
        digits += kind == UTF8PROC_CATEGORY_ND;
        capitals += kind == UTF8PROC_CATEGORY_LU;
        if (!space || !after_space)
            take(&cut, space ? ' ' : utf8proc_tolower(character), in_word);
        after_space = space;
    }
    end_word(&cut);
    for (size_t count = 1; count <= HBK_MIN(cut.count, templates.affix); count++)
        emit_recent(&cut, HBK_TEMPLATE_LAST, count);
    shapes[HBK_SHAPE_LENGTH] = (double)cut.count;
    shapes[HBK_SHAPE_DIGITS] = (double)digits / (double)HBK_MAX(cut.count, 1);
    shapes[HBK_SHAPE_CAPITALS] = (double)capitals / (double)HBK_MAX(cut.count, 1);
}
