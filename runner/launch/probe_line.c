#include "runner/launch/probe_line.h"

#include "base/file.h"

#include <poll.h>

/* Bounds the reading of output that never pauses. Far more than a pipe can hold. */
enum { MOST_READS_TO_DRAIN = 64, MOMENT_MS = 200 };

void line_send(const struct probe_line *line, const char *orders)
{
    if (line->channel.agent)
        channel_send(line->channel, FRAME_GIVE, 0, span_of(orders));
    else if (line->child.pid > 0)
        file_write_all(line->child.input, span_of(orders));
}

/* False if there was nothing. An agent's log comes with its replies, and never this way. */
static bool read_log(struct probe_line *line, struct launch_log *log)
{
    struct buffer text = {0};
    line->log_has_ended = line->child.pid <= 0 || !child_read_some(line->child.errors, &text);
    launch_log_add(log, buffer_span(&text), clock_now_ns());
    bool had_some = text.length > 0;
    buffer_release(&text);
    return had_some;
}

static enum line_state receive_from_child(struct probe_line *line, int64_t wait_ns,
                                          struct buffer *replies, struct launch_log *log)
{
    struct pollfd streams[] = {
        {.fd = line->child.output, .events = POLLIN},
        {.fd = line->log_has_ended ? -1 : line->child.errors, .events = POLLIN}};
    ppoll(streams, COUNT_OF(streams), &(struct timespec){.tv_nsec = (long)MAX(wait_ns, 0)}, NULL);
    if (streams[1].revents)
        read_log(line, log);
    return !streams[0].revents || child_read_some(line->child.output, replies) ? LINE_OPEN
                                                                               : LINE_CUT;
}

enum line_state line_receive(struct probe_line *line, int64_t wait_ns, struct buffer *replies,
                             struct launch_log *log)
{
    if (!line->channel.agent)
        return receive_from_child(line, wait_ns, replies, log);
    struct frame news;
    if (!channel_receive(line->channel, wait_ns, &news))
        return LINE_CUT;
    if (news.kind == FRAME_LOG)
        launch_log_add(log, news.bytes, news.number);
    else if (news.kind == FRAME_OUTPUT)
        buffer_add_span(replies, news.bytes);
    else if (news.kind == FRAME_END)
        line->wait_status = (int)news.number;
    return news.kind == FRAME_END ? LINE_ENDED : LINE_OPEN;
}

void line_drain_log(struct probe_line *line, int64_t patience_ns, struct launch_log *log)
{
    int64_t deadline_ns = clock_now_ns() + patience_ns;
    for (;;) {
        for (int i = 0; i < MOST_READS_TO_DRAIN && read_log(line, log); i++)
            continue;
        if (line->log_has_ended || clock_now_ns() >= deadline_ns)
            return;
        poll(&(struct pollfd){.fd = line->child.errors, .events = POLLIN}, 1, MOMENT_MS);
    }
}

int line_stop(struct probe_line *line, int64_t patience_ns)
{
    channel_stop(&line->channel, patience_ns);
    return child_stop(&line->child, patience_ns);
}
