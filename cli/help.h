/* Help, written from the library's declarations. */
#ifndef HOLDBACK_CLI_HELP_H
#define HOLDBACK_CLI_HELP_H

#include <holdback/holdback.h>

#include <stdio.h>

void print_overview(FILE *out);
void print_help(const hbk_operation_info *operation, const hbk_option_info *own);

#endif
