/* The renderings of a result. The caller checks what they write to for errors. */
#ifndef HBK_REPORT_RENDER_H
#define HBK_REPORT_RENDER_H

#include "base/buffer.h"
#include "base/result.h"

#include <stdio.h>

void hbk_render_json(const hbk_result *result, hbk_buffer *out);
void hbk_render_text(const hbk_result *result, FILE *out);
void hbk_render_findings(const hbk_result *result, FILE *out);

/* False if memory ran out. */
HBK_MUST_USE bool hbk_render_page(const hbk_result *result, FILE *out);

#endif
