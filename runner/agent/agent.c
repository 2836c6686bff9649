#include "runner/agent/agent.h"

#include "base/child.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "runner/agent/turn_order.h"
#include "runner/probe/protocol.h"
#include "runner/recorders/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Only past this does a workload that prints have to wait for the link. */
#define MOST_UNSENT (64 * MIB)

/* Two probes and a script. The reads bound output that never pauses, and are more than a pipe
 * holds. */
enum { MOST_PROCESSES = 8, MOST_READS_TO_DRAIN = 64, STATUS_NOT_STARTED = 127 << 8 };

struct process {
    int64_t channel; /* 0 for a free place */
    enum channel_use use;
    struct child child;
    struct watcher *watcher;
    char verb[8]; /* the start of the reply that is arriving */
    size_t verb_length;
    bool is_in_log_line;
    int64_t answers; /* how many orders it has done */
};

struct serving {
    struct process processes[MOST_PROCESSES];
    struct process *starting; /* a probe that has not greeted yet; orders wait for it */
    struct process *awaited;  /* see FRAME_AWAIT */
    int64_t awaited_answers;
    struct buffer orders, news, chunk;
    size_t sent,
        due; /* of the news. The rest is held, since sending it would disturb what is timed. */
    int64_t due_ns; /* when that was last moved */
    struct turn_order turns;
    struct process *sides[2]; /* NULL unless they are taking turns */
    size_t side;              /* whose turn it is */
};

static void tell(struct serving *agent, const struct process *process, enum frame_kind kind,
                 int64_t number, struct span bytes)
{
    frame_add(&agent->news, (struct frame){kind, process->channel, number, bytes});
}

static void release_news(struct serving *agent)
{
    agent->due = agent->news.length;
    agent->due_ns = clock_now_ns();
}

static void end_turns(struct serving *agent)
{
    agent->sides[0] = agent->sides[1] = NULL;
    release_news(agent);
}

static void give_next_turn(struct serving *agent)
{
    const struct turn_order *order = &agent->turns;
    struct turn turn;
    if (!turn_order_next(&agent->turns, &turn)) {
        end_turns(agent);
        return;
    }
    long long count = turn.count;
    char *line = count == 0        ? xstrdup("\n")
                 : order->slice_ns ? xprintf("slices %lld %lld %d\n", count,
                                             (long long)order->slice_ns, order->by_cpu_time != 0)
                                   : xprintf("run %lld 0 %lld\n", count, count);
    agent->side = turn.side;
    file_write_all(agent->sides[turn.side]->child.input, span_of(line));
    free(line);
}

static void pass_log(struct serving *agent, struct process *process, int most_reads)
{
    struct buffer text = {0};
    for (int i = 0; i < most_reads && process->child.errors >= 0 && (i == 0 || text.length); i++) {
        buffer_set_length(&text, 0);
        if (!child_read_some(process->child.errors, &text)) {
            close(process->child.errors);
            process->child.errors = -1;
        } else if (text.length > 0) {
            tell(agent, process, FRAME_LOG, clock_now_ns(), buffer_span(&text));
            process->is_in_log_line = text.data[text.length - 1] != '\n';
        }
    }
    buffer_release(&text);
}

static int stop(struct serving *agent, struct process *process, int64_t patience_ns)
{
    if (process == agent->sides[0] || process == agent->sides[1])
        end_turns(agent);
    if (process == agent->starting)
        agent->starting = NULL;
    if (process == agent->awaited)
        agent->awaited = NULL;
    int status = child_stop(&process->child, patience_ns);
    watcher_free(process->watcher);
    *process = (struct process){0};
    return status;
}

enum ending { GOES_ON, IS_DONE, IS_PAUSED, HAS_FAILED };

/* How the last order that ends within these replies does. */
static enum ending scan_replies(struct process *process, struct span replies)
{
    enum ending ending = GOES_ON;
    for (size_t i = 0; i < replies.length; i++) {
        if (replies.data[i] != '\n') {
            if (process->verb_length < sizeof process->verb)
                process->verb[process->verb_length++] = replies.data[i];
            continue;
        }
        struct span line = {process->verb, process->verb_length};
        process->verb_length = 0;
        process->answers += span_starts_with(line, "done ");
        ending = span_starts_with(line, "done ")    ? IS_DONE
                 : span_is(line, "paused")          ? IS_PAUSED
                 : span_starts_with(line, "error ") ? HAS_FAILED
                                                    : ending;
    }
    return ending;
}

static void pass_replies(struct serving *agent, struct process *process, struct span replies)
{
    if (process == agent->starting) {
        span_take(&replies, PROBE_GREETING);
        agent->starting = NULL;
    }
    enum ending ending = scan_replies(process, replies);
    /* A trace places a printed time by the end of its line, which must be by this clock. */
    if (ending == IS_DONE && process->use == USE_PROBE_ON_TERMINAL && process->is_in_log_line)
        tell(agent, process, FRAME_LOG, clock_now_ns(), span_of("\n"));
    tell(agent, process, FRAME_OUTPUT, 0, replies);
    if (ending == GOES_ON)
        return;
    process->is_in_log_line = false;
    if (ending == HAS_FAILED || process != agent->sides[agent->side]) {
        end_turns(agent);
        return;
    }
    turn_order_note(&agent->turns, agent->side, ending == IS_PAUSED);
    give_next_turn(agent);
}

static void pass_output(struct serving *agent, struct process *process)
{
    buffer_set_length(&agent->chunk, 0);
    bool is_open = child_read_some(process->child.output, &agent->chunk);
    struct span bytes = buffer_span(&agent->chunk);
    pass_log(agent, process, MOST_READS_TO_DRAIN);
    if (bytes.length > 0 && process->use == USE_SCRIPT)
        tell(agent, process, FRAME_OUTPUT, 0, bytes);
    else if (bytes.length > 0)
        pass_replies(agent, process, bytes);
    if (is_open)
        return;
    const struct process ended = *process;
    tell(agent, &ended, FRAME_END, stop(agent, process, NS_PER_S), (struct span){0});
    release_news(agent);
}

static struct process *process_on(struct serving *agent, int64_t channel)
{
    for (size_t i = 0; i < MOST_PROCESSES; i++) {
        if (agent->processes[i].channel == channel)
            return &agent->processes[i];
    }
    return NULL;
}

static void start(struct serving *agent, struct frame order)
{
    struct process started = {.channel = order.channel, .use = (enum channel_use)order.number},
                   *place = process_on(agent, 0);
    struct error error = {0};
    char *script = xprintf("%s%.*s", started.use == USE_SCRIPT ? "exec 2>&1 </dev/null\n" : "",
                           SPAN_ARGS(order.bytes));
    if (place && child_start(&started.child, (const char *const[]){"sh", "-c", script, NULL},
                             started.use == USE_PROBE_ON_TERMINAL ? CHILD_ERRORS_TERMINAL
                                                                  : CHILD_ERRORS_PIPE,
                             &error)) {
        *place = started;
        agent->starting = started.use == USE_SCRIPT ? NULL : place;
    } else {
        tell(agent, &started, FRAME_LOG, clock_now_ns(), span_of(error.message));
        tell(agent, &started, FRAME_END, STATUS_NOT_STARTED, (struct span){0});
        release_news(agent);
    }
    free(script);
}

static void send_trace(struct serving *agent, struct process *process)
{
    struct buffer trace = {0};
    struct watched watched = watcher_finish(process->watcher, &trace);
    watcher_free(process->watcher);
    process->watcher = NULL;
    for (size_t at = 0; at < trace.length; at += MIB)
        tell(agent, process, FRAME_TRACE, 0,
             (struct span){trace.data + at, MIN(trace.length - at, MIB)});
    tell(agent, process, FRAME_TRACED, watched.fresh_mebibyte_ns, span_of(watched.scheduling_from));
    release_news(agent);
    buffer_release(&trace);
}

static void take_turns(struct serving *agent, struct process *new, struct frame order)
{
    struct process *old = order.number ? process_on(agent, order.number) : NULL;
    if (old && turn_order_read(order.bytes, &agent->turns)) {
        agent->sides[0] = new;
        agent->sides[1] = old;
        give_next_turn(agent);
    } else {
        /* Else its replies would be awaited in vain. */
        tell(agent, new, FRAME_OUTPUT, 0, span_of("error the%20other%20side%20has%20ended\n"));
        release_news(agent);
    }
}

/* An order for a process that has ended is dropped, since the news of that is on its way. */
static void obey(struct serving *agent, struct frame order)
{
    struct process *process = order.channel ? process_on(agent, order.channel) : NULL;
    if (order.kind == FRAME_START)
        start(agent, order);
    else if (!process)
        return;
    else if (order.kind == FRAME_GIVE)
        file_write_all(process->child.input, order.bytes);
    else if (order.kind == FRAME_STOP)
        stop(agent, process, order.number);
    else if (order.kind == FRAME_WATCH && !process->watcher)
        process->watcher = watcher_start(process->child.pid, order.number != 0);
    else if (order.kind == FRAME_FINISH && process->watcher)
        send_trace(agent, process);
    else if (order.kind == FRAME_TURNS)
        take_turns(agent, process, order);
    else if (order.kind == FRAME_AWAIT) {
        agent->awaited = process;
        agent->awaited_answers = order.number;
    }
}

static bool must_wait(struct serving *agent, struct span orders)
{
    bool waits =
        agent->awaited && (agent->sides[0] || agent->awaited->answers < agent->awaited_answers);
    for (struct frame order; waits && frame_take(&orders, &order) == FRAME_IS_WHOLE;)
        waits = order.kind != FRAME_STOP;
    if (!waits)
        agent->awaited = NULL;
    return waits || agent->starting;
}

static bool obey_all(struct serving *agent)
{
    struct span rest = buffer_span(&agent->orders);
    struct frame order;
    enum frame_state state = FRAME_IS_PARTIAL;
    while (!must_wait(agent, rest) && (state = frame_take(&rest, &order)) == FRAME_IS_WHOLE)
        obey(agent, order);
    buffer_drop_front(&agent->orders, agent->orders.length - rest.length);
    return state != FRAME_IS_MALFORMED;
}

/* The beat tells perfgate that the link lives, and the board's ssh server when it does not. */
static bool send_news(struct serving *agent)
{
    if (clock_now_ns() - agent->due_ns >= AGENT_PERIOD_NS) {
        if (agent->news.length == 0)
            frame_add(&agent->news, (struct frame){.kind = FRAME_BEAT});
        release_news(agent);
    }
    if (agent->sent == agent->due)
        return true;
    ssize_t count = write(STDOUT_FILENO, agent->news.data + agent->sent, agent->due - agent->sent);
    bool is_open = count >= 0 || errno == EAGAIN || errno == EINTR;
    agent->sent += (size_t)MAX(count, 0);
    if (2 * agent->sent >= agent->news.length) {
        buffer_drop_front(&agent->news, agent->sent);
        agent->due -= agent->sent;
        agent->sent = 0;
    }
    return is_open;
}

/* False once its input has ended. */
static bool wait_once(struct serving *agent)
{
    struct pollfd streams[2 + 2 * MOST_PROCESSES] = {
        {.fd = STDIN_FILENO, .events = POLLIN},
        {.fd = agent->sent < agent->due ? STDOUT_FILENO : -1, .events = POLLOUT}};
    int64_t wait_ns = agent->due_ns + AGENT_PERIOD_NS - clock_now_ns();
    for (size_t i = 0; i < MOST_PROCESSES; i++) {
        const struct process *process = &agent->processes[i];
        bool is_read = process->channel && agent->news.length - agent->sent < MOST_UNSENT;
        streams[2 + 2 * i] = (struct pollfd){is_read ? process->child.output : -1, POLLIN, 0};
        streams[3 + 2 * i] = (struct pollfd){is_read ? process->child.errors : -1, POLLIN, 0};
        int64_t wanted_ns = process->watcher ? watcher_tick(process->watcher) : wait_ns;
        wait_ns = MIN(wait_ns, wanted_ns);
    }
    ppoll(streams, COUNT_OF(streams), &(struct timespec){.tv_nsec = (long)MAX(wait_ns, 0)}, NULL);
    for (size_t i = 0; i < MOST_PROCESSES; i++) {
        if (streams[2 + 2 * i].revents)
            pass_output(agent, &agent->processes[i]);
        else if (streams[3 + 2 * i].revents)
            pass_log(agent, &agent->processes[i], 1);
    }
    return !streams[0].revents || child_read_some(STDIN_FILENO, &agent->orders);
}

int agent_serve(void)
{
    struct serving agent = {0};
    interrupt_catch_signals();
    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    buffer_add_text(&agent.news, AGENT_GREETING);
    release_news(&agent);
    while (!interrupted() && send_news(&agent) && wait_once(&agent) && obey_all(&agent))
        continue;
    for (size_t i = 0; i < MOST_PROCESSES; i++)
        stop(&agent, &agent.processes[i], 0);
    buffer_release(&agent.orders);
    buffer_release(&agent.news);
    buffer_release(&agent.chunk);
    return 0;
}
