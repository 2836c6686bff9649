/* The table of options, written out for people and for editors. */
#ifndef PERFGATE_RUNNER_CONFIG_REFERENCE_H
#define PERFGATE_RUNNER_CONFIG_REFERENCE_H

#include "base/json.h"
#include "formats/option.h"

/* Only the keys whose path holds `word`, which may be empty. */
void reference_add_help(struct buffer *out, gate_lister *list_gates, const char *word);
void reference_add_markdown(struct buffer *out, gate_lister *list_gates);

/* A JSON Schema (2020-12) for a config in its usual spelling. */
json_t *reference_schema(gate_lister *list_gates);

#endif
