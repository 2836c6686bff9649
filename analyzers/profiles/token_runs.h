/* What the readers of language models' benchmarks share: from a log's text to a recording a test.
 */
#ifndef PERFGATE_ANALYZERS_PROFILES_TOKEN_RUNS_H
#define PERFGATE_ANALYZERS_PROFILES_TOKEN_RUNS_H

#include "analyzers/profiles/profile.h"

/* One test in one process, or a part of that. Whatever the file does not say is 0 or NULL. */
struct token_run {
    char *model;      /* its file's name */
    json_t *settings; /* texts by name; those that vary for a model tell its tests apart */
    size_t prompt_tokens, answer_tokens;
    bool answer_is_free; /* the model chose its length, so that tells no tests apart */
    struct optional depth;
    double process; /* the same for neighbours that shared one */
    value_table values;
    char *doubt; /* why its values cannot be judged, with the next step */
};

struct token_log {
    struct span text; /* without what a terminal, a CI service or logcat put before its lines */
    VECTOR(struct token_run) runs;
    json_t *seen;
};

/*
 * Append a run of a process of its own. NULL if one with that `identity`, which may be empty, came
 * before: a program may write to two streams, and a user may dump logcat twice.
 */
struct token_run *token_log_add(struct token_log *log, struct span identity);

/* Take the model's name from its path, and its folder as a setting. */
void token_run_set_model(struct token_run *run, struct span path);

/* Put the line of that byte of its text before the error. Returns false. */
bool token_log_blame(const struct token_log *log, const char *at, struct error *error);

typedef void token_parser(struct token_log *log, struct error *error);

/* Append a recording for each test, with `test` set. `mark` is in each line that gives a time. */
bool token_runs_read(const char *runtime, const char *mark, token_parser *parse,
                     struct input *input, recording_list *tests, struct error *error);

#endif
