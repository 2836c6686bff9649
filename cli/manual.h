/* The manual page and the shell completions, both made from the tables of the commands. */
#ifndef PERFGATE_CLI_MANUAL_H
#define PERFGATE_CLI_MANUAL_H

#include "base/buffer.h"

#define MANUAL_PURPOSE "stops on-device ML inference from getting slower unnoticed"

/* man_page.c */
void manual_add_page(struct buffer *out);

/* completions.c */
bool manual_add_completions(struct buffer *out, const char *shell, struct error *error);

#endif
