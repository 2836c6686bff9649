#include "runner/agent/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Of news that nobody has asked for yet. */
#define FULLEST_MAILBOX (256 * MIB)

enum { LEAST_MISSED_BEATS = 4 };

void agent_open(struct agent *agent, struct span news, int64_t patience_ns)
{
    fcntl(agent->session.input, F_SETFL, O_NONBLOCK);
    buffer_add(&agent->news, news.data, news.length);
    agent->patience_ns = MAX(patience_ns, LEAST_MISSED_BEATS * AGENT_PERIOD_NS);
}

void agent_close(struct agent *agent)
{
    child_stop(&agent->session, 0);
    buffer_release(&agent->orders);
    buffer_release(&agent->news);
    for (size_t i = 0; i < agent->mailboxes.count; i++)
        buffer_release(&agent->mailboxes.items[i].frames);
    free(agent->mailboxes.items);
    *agent = (struct agent){.last_channel = agent->last_channel};
}

static struct mailbox *mailbox_of(const struct agent *agent, int64_t channel)
{
    for (size_t i = 0; i < agent->mailboxes.count; i++) {
        if (agent->mailboxes.items[i].channel == channel)
            return &agent->mailboxes.items[i];
    }
    return NULL;
}

static void send_orders(struct agent *agent)
{
    if (agent->orders.length == 0)
        return;
    ssize_t count = write(agent->session.input, agent->orders.data, agent->orders.length);
    agent->is_lost |= count < 0 && errno != EAGAIN && errno != EINTR;
    buffer_drop_front(&agent->orders, (size_t)MAX(count, 0));
}

void channel_send(struct channel channel, enum frame_kind kind, int64_t number, struct span bytes)
{
    struct agent *agent = channel.agent;
    if (!mailbox_of(agent, channel.number) || (kind == FRAME_GIVE && agent->takes_turns))
        return;
    frame_add(&agent->orders, (struct frame){kind, channel.number, number, bytes});
    send_orders(agent);
}

struct channel channel_start(struct agent *agent, enum channel_use use, const char *script)
{
    struct channel channel = {agent, ++agent->last_channel};
    if (agent->session.pid > 0)
        *vector_push(&agent->mailboxes) = (struct mailbox){.channel = channel.number};
    channel_send(channel, FRAME_START, use, span_of(script));
    return channel;
}

void channel_stop(struct channel *channel, int64_t patience_ns)
{
    struct agent *agent = channel->agent;
    struct mailbox *mailbox = agent ? mailbox_of(agent, channel->number) : NULL;
    if (mailbox) {
        agent->takes_turns = false;
        channel_send(*channel, FRAME_STOP, patience_ns, (struct span){0});
        buffer_release(&mailbox->frames);
        *mailbox = agent->mailboxes.items[--agent->mailboxes.count];
    }
    *channel = (struct channel){0};
}

void channel_hand_over(struct channel new, struct channel old, const struct turn_order *order)
{
    if (!new.agent)
        return;
    new.agent->takes_turns = order != NULL;
    if (!order)
        return;
    struct buffer text = {0};
    turn_order_write(*order, &text);
    channel_send(new, FRAME_TURNS, old.number, buffer_span(&text));
    channel_send(new, FRAME_AWAIT, 0, (struct span){0});
    buffer_release(&text);
}

static void sort_news(struct agent *agent)
{
    struct span rest = buffer_span(&agent->news);
    struct frame frame;
    enum frame_state state;
    while ((state = frame_take(&rest, &frame)) == FRAME_IS_WHOLE) {
        struct mailbox *mailbox = mailbox_of(agent, frame.channel);
        if (!mailbox)
            continue;
        frame_add(&mailbox->frames, frame);
        agent->is_lost |= mailbox->frames.length > FULLEST_MAILBOX;
    }
    agent->is_lost |= state == FRAME_IS_MALFORMED;
    buffer_drop_front(&agent->news, agent->news.length - rest.length);
}

/* Silence counts only while we listen, since a perfgate that was suspended has missed nothing. */
static void exchange(struct agent *agent, int64_t wait_ns)
{
    struct child *session = &agent->session;
    struct pollfd streams[] = {
        {.fd = session->output, .events = POLLIN},
        {.fd = agent->orders.length ? session->input : -1, .events = POLLOUT}};
    int64_t start_ns = clock_now_ns();
    poll(streams, COUNT_OF(streams), (int)(MAX(wait_ns, 0) / NS_PER_MS) + 1);
    send_orders(agent);
    size_t known = agent->news.length;
    agent->is_lost |= !child_read_some(session->output, &agent->news);
    agent->silent_ns += MIN(clock_now_ns() - start_ns, wait_ns + NS_PER_MS);
    if (agent->news.length > known)
        agent->silent_ns = 0;
    agent->is_lost |= agent->silent_ns > agent->patience_ns;
    sort_news(agent);
}

bool channel_receive(struct channel channel, int64_t wait_ns, struct frame *news)
{
    struct mailbox *mailbox = mailbox_of(channel.agent, channel.number);
    *news = (struct frame){0};
    if (!mailbox || channel.agent->is_lost)
        return false;
    if (mailbox->taken == mailbox->frames.length) {
        buffer_set_length(&mailbox->frames, mailbox->taken = 0);
        exchange(channel.agent, wait_ns);
    }
    struct span rest = buffer_span(&mailbox->frames);
    span_skip(&rest, mailbox->taken);
    frame_take(&rest, news);
    mailbox->taken = mailbox->frames.length - rest.length;
    return !channel.agent->is_lost;
}
