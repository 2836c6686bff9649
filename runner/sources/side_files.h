/* The local files that a side names. */
#ifndef PERFGATE_RUNNER_SOURCES_SIDE_FILES_H
#define PERFGATE_RUNNER_SOURCES_SIDE_FILES_H

#include "runner/config/plan.h"

/* What parts a path from its neighbours in a shell's script, a flag or a list of folders. */
#define PATH_DELIMITERS " \t\n\"'`=:;,()<>|&"

/* A new array of the very values that are paths: under one key, or under all for NULL. */
json_t *side_files(const json_t *side, const char *key);

/* Whether the key's files are code that may load other files near it. */
bool side_key_is_code(const char *key);

/* Whether the side has a command, or any such key. */
bool side_brings_code(const json_t *side);

/* Where its command runs: the config's folder, or that folder in a copy of a revision. */
const char *side_folder(const struct plan_case *planned, enum side side);

/* The side as it was before its command was led into such a copy. Borrowed. */
const json_t *side_unmoved(const json_t *side);

/* A word of a command, or the value in it if it is NAME=VALUE. Borrowed. */
const char *side_word_value(const char *word);

/* A variable as its workload sees it, or "". Borrowed. */
const char *side_variable(const json_t *side, const char *name);

/* Where PATH leads for the command's first word, or NULL. The caller frees it. */
char *side_find_program(const json_t *side, const char *folder);

/* Append the files that the command or its env names, and the code named inside their words. */
void side_list_command_files(const json_t *side, const char *folder, string_list *paths);

#endif
