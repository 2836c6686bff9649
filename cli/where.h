/* Where a model that comes with no config runs: on the attached phones, or else on this host. */
#ifndef PERFGATE_CLI_WHERE_H
#define PERFGATE_CLI_WHERE_H

#include "base/strings.h"
#include "cli/command.h"

/* clang-format off */
#define WHERE_FLAG {"on", "PLACE", "Where to run a model that has no config: host (this machine), phones, a phone's serial, or a board such as pi@bench-1. Default: the attached phones, or else host."}
/* clang-format on */

struct where {
    /* With the choice as --set flags, so that a line that repeats them makes the same one. */
    struct arguments arguments;
    string_list settings;
    bool is_on_phones;
    char *serials; /* as a YAML list; NULL for every phone */
    char *board;   /* likewise, or NULL */
};

/* Whether a word names a board and not a phone: it has a user, or starts with ssh://. */
bool where_is_board(const char *word);

/* From the first word, WHERE_FLAG and PERFGATE_ON. May start adb. Release it even on failure. */
bool where_choose(struct where *where, const struct arguments *arguments, struct error *error);
void where_release(struct where *where);

/* Append the `targets` of a starter config, if it needs any. */
void where_add_targets(const struct where *where, struct buffer *out);

/* Choose, and then run the command with the arguments that result. */
enum exit_status where_then(const struct arguments *arguments,

                            struct error *error);

#endif
