/* The ways of joining that the rest of this folder chooses from, and what they share. */
#ifndef PERFGATE_ANALYZERS_JOIN_STRATEGIES_H
#define PERFGATE_ANALYZERS_JOIN_STRATEGIES_H

#include "analyzers/models/model.h"
#include "analyzers/profiles/ticks.h"

#define NOT_ITS_MODEL "this file was not recorded from this model: "
#define CHECK_THE_PAIR "; check that --model names the model that ran"

bool join_by_instruction(struct recording *recording, const json_t *graph, struct error *error);
bool join_by_label(struct recording *recording, const json_t *graph, struct error *error);

/* Give the CPU operators of a .pte the modules and source lines in its ETRecord. */
bool join_sources(json_t *graph, const json_t *record, struct error *error);

/* In any letter case. `words` ends with NULL, and `operators` is {name: count}. */
bool name_has_any_word(const char *name, const char *const *words);
double count_names_with_any_word(json_t *operators, const char *const *words);

#endif
