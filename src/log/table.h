/* Logs as one table: a row for each decision, with its input and what was learnt of it later. The
 * table is given as CSV, so that it means exactly what its export would. */
#ifndef HBK_LOG_TABLE_H
#define HBK_LOG_TABLE_H

#include "io/bytes.h"
#include "log/database.h"

#include <holdback/operation.h>

typedef struct hbk_log_table hbk_log_table;

/* True if `pattern` is a log's path, or a shell pattern whose first match is one. */
bool hbk_names_logs(const char *pattern);

/* Sees the logs as they are now, whatever is written to them later. An id that is in several of
 * them counts once. `with_features` adds the features as scored. */
HBK_MUST_USE hbk_status hbk_log_table_open(const char *pattern, bool with_features,
                                           hbk_log_table **table, hbk_error *error);
void hbk_log_table_close(hbk_log_table *table);

hbk_text_maker hbk_log_table_text(hbk_log_table *table);

/* The options that the log settles, such as which column holds the propensity. The list ends with
 * a NULL name, and lives as long as the table. */
const hbk_argument *hbk_log_table_roles(const hbk_log_table *table);

#endif
