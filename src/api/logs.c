#include "api/logs.h"

#include "api/inputs.h"
#include "log/table.h"

static void close_log(void *log) {
    hbk_log_close(log);
}

hbk_status hbk_open_log(hbk_call *call, const char *path, hbk_log **log, hbk_error *error) {
    HBK_TRY(hbk_log_open(path, false, log, error));
    return hbk_close_later(call, close_log, *log, error);
}

static void close_table(void *table) {
    hbk_log_table_close(table);
}

static hbk_status open_table(hbk_call *call, const char *pattern, bool with_features,
                             hbk_log_table **table, hbk_error *error) {
    HBK_TRY(hbk_log_table_open(pattern, with_features, table, error));
    return hbk_close_later(call, close_table, *table, error);
}

hbk_status hbk_read_as_log(hbk_call *call, const char *pattern, bool with_features,
                           hbk_read_options *options, hbk_error *error) {
    hbk_log_table *table;
    hbk_text_maker *producer;
    HBK_TRY(open_table(call, pattern, with_features, &table, error));
    HBK_TRY(HBK_NEW(call->job.arena, producer, 1, error));
    *producer = hbk_log_table_text(table);
    *options = (hbk_read_options){.separator = ",",
                                  .header = true,
                                  .missing = options->missing,
                                  .types = options->types,
                                  .where = options->where,
                                  .producer = producer};
    return HBK_OK;
}

static const hbk_argument *find(const hbk_argument *arguments, const char *name) {
    while (arguments->name && strcmp(arguments->name, name) != 0)
        arguments++;
    return arguments->name ? arguments : NULL;
}

static bool offers(const hbk_option *declared, const char *name) {
    hbk_offered offered;
    for (size_t i = 0; hbk_options_at(declared, i, &offered); i++)
        if (strcmp(offered.option->name, name) == 0)
            return true;
    return false;
}

/* A model replaces the logged score. A campaign's label is known of every row, and a log's is not.
 */
static bool applies(const hbk_argument *role, const hbk_operation_info *operation,
                    const hbk_argument *given) {
    if (strcmp(role->name, "score") == 0)
        return !find(given, "model");
    return strcmp(role->name, "label") != 0 || strcmp(operation->name, "campaign") != 0;
}

static size_t count_of(const hbk_argument *arguments) {
    size_t count = 0;
    while (arguments[count].name)
        count++;
    return count;
}

static const hbk_argument *find_log(const hbk_argument *arguments, const char *name) {
    const hbk_argument *found = find(arguments, name);
    return found && found->text && hbk_names_logs(found->text) ? found : NULL;
}

hbk_status hbk_add_log_roles(hbk_call *call, const hbk_option *declared,
                             const hbk_argument **arguments, hbk_error *error) {
    const hbk_argument *given = *arguments, *data = find_log(given, "data");
    if (!data && !(data = find_log(given, "reference")))
        return HBK_OK;
    hbk_log_table *table;
    HBK_TRY(open_table(call, data->text, false, &table, error));
    const hbk_argument *roles = hbk_log_table_roles(table);
    hbk_argument *all;
    HBK_TRY(HBK_NEW(call->job.arena, all, count_of(roles) + count_of(given) + 1, error));
    *arguments = all;
    for (; roles->name; roles++) {
        if (applies(roles, call->operation, given) && offers(declared, roles->name))
            *all++ = *roles;
    }
    memcpy(all, given, count_of(given) * sizeof *all);
    return HBK_OK;
}
