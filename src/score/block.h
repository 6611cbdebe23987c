/* The steps of an engine on one block of rows. */
#ifndef HBK_SCORE_BLOCK_H
#define HBK_SCORE_BLOCK_H

#include "base/isa.h"
#include "score/engine.h"

/* Fills each coder's HBK_BLOCK_ROWS codes from `count` rows at `start`; the others get code 0. */
HBK_DECLARE_KERNEL(void, hbk_code_block,
                   (const hbk_engine *engine, const hbk_table *features, size_t start, size_t count,
                    uint16_t *codes));

/* Sets the rows that each question sends right. `answers` has room for two more than there are. */
HBK_DECLARE_KERNEL(void, hbk_answer_questions,
                   (const hbk_engine *engine, const uint16_t *codes, hbk_row_bits *answers));

/* Sets each row's exit, as its Gray code. */
HBK_DECLARE_KERNEL(void, hbk_find_exits,
                   (const hbk_engine *engine, size_t tree, const hbk_row_bits *answers,
                    uint8_t *exits));

/* For a crown that has `values`. */
HBK_DECLARE_KERNEL(void, hbk_add_exit_values,
                   (const hbk_crown *crown, const uint8_t *exits, double *sums));

#endif
