/*
 * How orders reach a probe, and its replies and log come back: by the pipes of a child process,
 * which may be adb, or by a channel of a board's agent. A target's start_probe() fills in one.
 */
#ifndef PERFGATE_RUNNER_LAUNCH_PROBE_LINE_H
#define PERFGATE_RUNNER_LAUNCH_PROBE_LINE_H

#include "runner/agent/channel.h"
#include "runner/launch/launch_log.h"

/* {0} leads nowhere, and is safe to send on, drain and stop. */
struct probe_line {
    struct child child;
    struct channel channel;
    bool log_has_ended;
    int wait_status; /* after LINE_ENDED */
};

enum line_state {
    LINE_OPEN,
    LINE_ENDED, /* the probe has, and the line says how */
    LINE_CUT,   /* with no word of why */
};

/* If the probe is gone, the next line_receive() tells. */
void line_send(const struct probe_line *line, const char *orders);

/* Wait up to that long, which is under a second, and add whatever has come. */
enum line_state line_receive(struct probe_line *line, int64_t wait_ns, struct buffer *replies,
                             struct launch_log *log);

/* Add all that the probe has logged so far, and with patience, wait for the log's end. */
void line_drain_log(struct probe_line *line, int64_t patience_ns, struct launch_log *log);

/* As child_stop(). Only a child has a wait status. */
int line_stop(struct probe_line *line, int64_t patience_ns);

#endif
