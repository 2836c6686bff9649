/* A subcommand, its flags, and what the commands share. */
#ifndef PERFGATE_CLI_COMMAND_H
#define PERFGATE_CLI_COMMAND_H

#include "base/json.h"
#include "base/memory.h"
#include "base/pattern.h"
#include "base/units.h"
#include "records/result.h"

#define DEFAULT_RUN_FOLDER "perfgate-out"
#define DEFAULT_CONFIG "perfgate.yaml"

enum exit_status {
    EXIT_PASSED = 0,
    EXIT_GATE_FAILED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_NOT_MEASURED = 3,
    EXIT_INCONCLUSIVE = 4,
    /* With --bisect, as `git bisect run` reads them. */
    EXIT_SKIP_COMMIT = 125,
    EXIT_STOP_BISECTING = 130,
};

struct flag {
    const char *name;  /* without the dashes; NULL ends a table */
    const char *value; /* its name in the help, or NULL for a switch */
    const char *help;
};

struct given_flag {
    const char *name, *value;
};

/* Borrows its strings from argv. */
struct arguments {
    const struct command *command;
    VECTOR(const char *) words;
    VECTOR(struct given_flag) flags;
};

struct command {
    const char *name, *usage, *summary;
    const char *details; /* a paragraph that follows the summary in its own help */
    const char *example; /* what follows its name in a typical use */
    const char *needs;   /* what its first word is, if it must have one */
    const struct flag *flags;
    const char *actions; /* the words that may come first, apart by spaces, or NULL */
    size_t most_words;
    bool chooses_place; /* `run` gets its arguments by way of where_then() */
    /* If it records an error, that decides the exit status instead. */
    enum exit_status (*run)(const struct arguments *arguments, struct error *error);
};

/* Ends with NULL. */
extern const struct command *const commands[];

extern const struct command run_command, analyze_command, compare_command, bisect_command,
    calibrate_command, inspect_command, accept_command, merge_command, report_command,
    publish_command, history_command, init_command, devices_command, trim_command, open_command,
    runtimes_command, help_command;

/* NULL on failure. */
const struct command *command_named(const char *name, struct error *error);

/* `words` ends with NULL. Release the arguments even on failure. */
bool arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                     struct error *error);
void arguments_release(struct arguments *arguments);

/* The flag's last value, "" for a switch, or NULL if it was not given. */
const char *arguments_flag(const struct arguments *arguments, const char *name);

const char *arguments_flag_or(const struct arguments *arguments, const char *name,
                              const char *fallback);

/* Each of its values, and then NULL. The caller frees the array. */
const char **arguments_each(const struct arguments *arguments, const char *name);

/* Each of these reads a flag's value, and leaves `value` as it is if the flag was not given. */
bool arguments_quantity(const struct arguments *arguments, const char *name, enum quantity quantity,
                        double *value, struct error *error);
bool arguments_whole(const struct arguments *arguments, const char *name, int64_t least,
                     int64_t most, int64_t *value, struct error *error);
/* That of --config, or else {0}. Release it even on failure. */
struct config;
bool arguments_config(const struct arguments *arguments, struct config *config,
                      struct error *error);

/* The caller frees the pattern. */
bool arguments_pattern(const struct arguments *arguments, const char *name, struct pattern **value,
                       struct error *error);

void help_print_overview(void);
void help_print_command(const struct command *command);

/* Print and release the text. */
void print_buffer(struct buffer *text);
void print_json(const json_t *value);

/* Print the document if --json was given, and else the text. Releases both. */
void print_as_asked(const struct arguments *arguments, json_t *document, struct buffer *text);

/* Print and release what follows a result: with --json, on standard error. */
void print_afterword(const struct arguments *arguments, struct buffer *text);

/* Print the summary or JSON, and give the exit status. `folder` has the reports, or is NULL. */
enum exit_status print_result(const struct arguments *arguments, const struct result *result,
                              const char *folder);

/* clang-format off */
#define BISECT_FLAG {"bisect", NULL, "Exit as 'git bisect run' expects: 0 good, 1 bad, 125 cannot be judged."}
/* clang-format on */

/*
 * With --bisect, a commit that cannot be judged is skipped, whatever the reason, and the error is
 * printed and cleared. Without it, nothing changes.
 */
enum exit_status status_for_bisect(const struct arguments *arguments, enum exit_status status,
                                   struct error *error);

#endif
