/* The parts of the page. Attributes stand in single quotes, and whatever comes from the document
 * goes through `hbk_markup_text`. */
#ifndef HBK_REPORT_PAGE_MARKUP_H
#define HBK_REPORT_PAGE_MARKUP_H

#include "base/chart.h"
#include "report/grid.h"

#include <stdio.h>

/* Escaped, for an element or an attribute. */
void hbk_markup_text(const char *text, FILE *out);

/* <tag>text</tag>, or nothing if the text is NULL or empty. */
void hbk_markup_element(const char *tag, const char *text, FILE *out);

/* A cell, or a value that has bounds, under its title; for a <dl>. `drawn` adds a picture of the
 * interval. */
void hbk_markup_tile(const hbk_value *value, bool drawn, FILE *out);

void hbk_markup_table(const hbk_value *parent, const hbk_grid *grid, FILE *out);

/* A <figure> for each of the array's charts. One without a title gets `title`, which may be NULL.
 * False if memory ran out. */
HBK_MUST_USE bool hbk_markup_charts(const hbk_value *array, const char *title, FILE *out);

#endif
