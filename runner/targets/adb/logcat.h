/*
 * Up to Android 11, the log keeps only the first and the last of a thread's equal messages, with a
 * line from "chatty" that counts the rest. An app that logs whole milliseconds would lose mostly
 * its commonest time.
 */
#ifndef PERFGATE_RUNNER_TARGETS_ADB_LOGCAT_H
#define PERFGATE_RUNNER_TARGETS_ADB_LOGCAT_H

#include "base/buffer.h"
#include "base/span.h"

enum { LAST_FOLDING_API = 30 };

/* A script. The count and the last message are held back until some other message comes. */
#define RELEASE_FOLDED_LINES "log -t perfgate reading\n"

struct log_losses {
    int64_t lines; /* that Android dropped for want of room, or that cannot be restored */
    bool was_cut;  /* restoring them all would pass LINK_OUTPUT_LIMIT */
};

/*
 * Append a log of the layout `threadtime`, with each count replaced by its messages. Only losses
 * whose line holds `owner` are counted.
 */
struct log_losses logcat_unfold(struct span log, const char *owner, struct buffer *out);

#endif
