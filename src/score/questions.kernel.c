/* From values to codes, and from codes to the answers of the crowns' questions. */
#include "base/vector/lookup.h"
#include "score/block.h"

#include <math.h>

enum {
    DOUBLES = HBK_LANES(double),
    PART_ROWS = 128, /* of a matrix by rows, these stay in the cache for all its columns */
    SEARCHES = 4,    /* vectors searched in step, so that their latencies overlap */
    VECTOR_STEPS = 8 /* as many as 255 thresholds need */
};

HBK_INLINE void search_step(const double *search_tree, size_t width, const double *values,
                            hbk_vi64 *ranks) {
#pragma GCC unroll 4
    for (size_t i = 0; i < SEARCHES; i++) {
        const hbk_vf64 thresholds = hbk_look_up_f64(search_tree + width, width, ranks[i]);
        ranks[i] = hbk_append_is_less(ranks[i], thresholds, hbk_load_f64(values + i * DOUBLES));
    }
}

/* Longer tables miss the cache, so every row takes a step before any takes the next. */
static void finish_searches(const hbk_coder *coder, const double *values, size_t count,
                            uint16_t *ranks) {
    for (uint32_t step = VECTOR_STEPS; step < coder->search_steps; step++) {
        const double *thresholds = coder->search_tree + ((size_t)1 << step);
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++)
            ranks[row] = (uint16_t)(2 * ranks[row] + (thresholds[ranks[row]] < values[row]));
    }
    for (size_t row = 0; row < count; row++)
        ranks[row] += !isnan(values[row]);
}

static void code_numbers(const hbk_coder *coder, const double *values, size_t count,
                         uint16_t *codes) {
    const double *search_tree = coder->search_tree;
    const uint32_t steps = coder->search_steps;
    for (size_t row = 0; row < count; row += (size_t)SEARCHES * DOUBLES) {
        hbk_vi64 ranks[SEARCHES] = {0};
#pragma GCC unroll 8
        for (uint32_t step = 0; step < VECTOR_STEPS; step++)
            if (step < steps)
                search_step(search_tree, (size_t)1 << step, values + row, ranks);
#pragma GCC unroll 4
        for (size_t i = 0; i < SEARCHES; i++) {
            const hbk_vf64 numbers = hbk_load_f64(values + row + i * DOUBLES);
            const hbk_vi64 present = (hbk_vi64)(numbers >= -INFINITY);
            hbk_store_narrowed_u16(codes + row + i * DOUBLES,
                                   steps > VECTOR_STEPS ? ranks[i] : ranks[i] - present);
        }
    }
    if (steps > VECTOR_STEPS)
        finish_searches(coder, values, count, codes);
}

/* The rows as doubles, followed by NaN up to a whole part. */
static const double *numbers_of(const hbk_column *column, size_t start, size_t count,
                                double *room) {
    if (!column->floats && count == PART_ROWS)
        return column->numbers + start;
    if (column->floats) {
        const size_t stride = column->stride;
        const float *floats = column->floats + start * stride;
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++)
            room[row] = floats[row * stride];
    } else {
        memcpy(room, column->numbers + start, count * sizeof *room);
    }
    for (size_t row = count; row < PART_ROWS; row++)
        room[row] = NAN;
    return room;
}

/* The columns of a matrix by rows share their cache lines, so each fetches a few for all. */
static void prefetch_next_part(const hbk_table *features, const hbk_column *column, size_t start,
                               size_t turn) {
    enum {
        TURNS = 16
    };
    const size_t next = start + PART_ROWS, end = HBK_MIN(next + PART_ROWS, features->rows);
    for (size_t row = next + turn % TURNS; column->floats && row < end; row += TURNS)
        __builtin_prefetch(column->floats + row * column->stride, 0, 2);
}

static void code_part(const hbk_engine *engine, const hbk_table *features, size_t start,
                      size_t count, uint16_t *codes) {
    _Alignas(64) double room[PART_ROWS];
    for (size_t i = 0; i < engine->coder_count; i++, codes += HBK_CODES_STRIDE) {
        const hbk_coder coder = engine->coders[i];
        const hbk_column *column = &features->columns[coder.feature];
        prefetch_next_part(features, column, start, i);
        if (coder.search_steps)
            code_numbers(&coder, numbers_of(column, start, count, room), count, codes);
        else
            for (size_t row = 0; row < count; row++)
                codes[row] = hbk_level_code(&coder, column->codes[start + row]);
    }
}

void HBK_KERNEL(hbk_code_block)(const hbk_engine *engine, const hbk_table *features, size_t start,
                                size_t count, uint16_t *codes) {
    for (size_t done = 0; done < count; done += PART_ROWS)
        code_part(engine, features, start + done, HBK_MIN(count - done, PART_ROWS), codes + done);
    for (size_t i = 0; count < HBK_BLOCK_ROWS && i < engine->coder_count; i++)
        memset(codes + i * HBK_CODES_STRIDE + count, 0, (HBK_BLOCK_ROWS - count) * sizeof *codes);
}

/* Marks each row at the first question that sends it left, which all later ones do too. The two
 * places past the last question are for rows that none sends left, and for missing ones. */
static void answer_on_number(const hbk_coder *coder, const hbk_test *questions,
                             const uint16_t *codes, hbk_row_bits *answers) {
    const uint16_t *first_left = coder->first_left;
    const size_t count = coder->question_count;
    memset(answers, 0, (count + 2) * sizeof *answers);
    for (unsigned bit = 0; bit < 8; bit++)
#pragma GCC unroll 8
        for (size_t byte = 0; byte < sizeof answers->bytes; byte++)
            answers[first_left[codes[byte * 8 + bit]]].bytes[byte] |= (uint8_t)(1 << bit);

    for (size_t part = 0; part < sizeof *answers; part += HBK_VECTOR_BYTES) {
        const hbk_vu64 missing = hbk_load_u64(answers[count + 1].bytes + part);
        hbk_vu64 right = hbk_load_u64(answers[count].bytes + part);
        for (size_t i = count; i--;) {
            const hbk_vu64 first_left_here = hbk_load_u64(answers[i].bytes + part);
            hbk_store_u64(answers[i].bytes + part, right | (missing & -(uint64_t)questions[i].low));
            right |= first_left_here;
        }
    }
}

/* Swaps the off-diagonal quarters of every square of side 2 * `width`. */
HBK_INLINE void swap_quarters(hbk_row_bits *lines, size_t part, unsigned width) {
    const uint64_t low_halves = UINT64_MAX / ((1ULL << width) + 1);
    for (unsigned square = 0; square < HBK_QUESTION_GROUP; square += 2 * width)
        for (unsigned i = square; i < square + width; i++) {
            const hbk_vu64 upper = hbk_load_u64(lines[i].bytes + part);
            const hbk_vu64 lower = hbk_load_u64(lines[i + width].bytes + part);
            const hbk_vu64 change = (upper >> width ^ lower) & low_halves;
            hbk_store_u64(lines[i].bytes + part, upper ^ change << width);
            hbk_store_u64(lines[i + width].bytes + part, lower ^ change);
        }
}

/* A row's code gives a word of 64 answers; transposing 64 rows' words gives each question's. */
static void answer_on_category(const hbk_coder *coder, const uint16_t *codes,
                               hbk_row_bits *answers) {
    const uint64_t *words = coder->answers;
    for (size_t done = 0; done < coder->question_count; done += HBK_QUESTION_GROUP) {
        hbk_row_bits *lines = answers + done;
        for (size_t line = 0; line < HBK_QUESTION_GROUP; line++)
#pragma GCC unroll 8
            for (size_t word = 0; word < HBK_BLOCK_ROWS / 64; word++)
                memcpy(lines[line].bytes + word * 8, &words[codes[word * 64 + line]], 8);
        for (size_t part = 0; part < sizeof *lines; part += HBK_VECTOR_BYTES)
#pragma GCC unroll 6
            for (unsigned stage = 0; stage < 6; stage++)
                swap_quarters(lines, part, 1U << stage);
        words += coder->code_count;
    }
}

void HBK_KERNEL(hbk_answer_questions)(const hbk_engine *engine, const uint16_t *codes,
                                      hbk_row_bits *answers) {
    for (size_t i = 0; i < engine->coder_count; i++, codes += HBK_CODES_STRIDE) {
        const hbk_coder *coder = &engine->coders[i];
        const size_t first = coder->first_question;
        if (!coder->search_steps)
            answer_on_category(coder, codes, answers + first);
        else if (coder->question_count)
            answer_on_number(coder, engine->questions + first, codes, answers + first);
    }
}
