/* The renderings of a result. Each writes to a stream whose errors the caller checks. */
#ifndef HBK_REPORT_RENDER_H
#define HBK_REPORT_RENDER_H

#include "base/result.h"

#include <stdio.h>

void hbk_render_json(const hbk_result *result, FILE *out);
void hbk_render_text(const hbk_result *result, FILE *out);
void hbk_render_findings(const hbk_result *result, FILE *out);

#endif
