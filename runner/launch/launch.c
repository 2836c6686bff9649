#include "runner/launch/launch.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/units.h"
#include "runner/launch/launch_values.h"
#include "runner/runtimes/runtime.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#define LONGEST_WAIT_NS (200 * NS_PER_MS)
#define PATIENCE_AT_CLOSE_NS (200 * NS_PER_MS)
#define PATIENCE_FOR_LOG_NS (2 * NS_PER_S)
#define LONGEST_REPLY (64 * KIB)

/* Bounds the reading of output that never pauses. Far more than a pipe can hold. */
enum { MOST_READS_TO_DRAIN = 64 };

enum outcome { OUTCOME_PENDING, OUTCOME_DONE, OUTCOME_FAILED };

bool launch_open(struct launch *launch, const struct workload *workload,
                 enum launch_purpose purpose, const struct launch_observer *observer,
                 struct error *error)
{
    *launch = (struct launch){
        .workload = workload,
        .purpose = purpose,
        .observer = observer,
        .log = {.timing = workload->timing,
                .patterns = workload->patterns,
                .delegate = json_text(workload->side, "delegate"),
                .is_watched = !workload->runtime->stays_loaded,
                .is_evidence = purpose == LAUNCH_PROFILED},
        .facts = json_object(),
    };
    /* A tracer slows what is measured, so only timed launches are asked for their metrics. */
    if (purpose != LAUNCH_TIMED)
        launch->log.patterns.count = workload->timing != NULL;
    /* A trace places each reported time by when its line arrives. */
    enum child_errors errors =
        observer && workload->timing ? CHILD_ERRORS_TERMINAL : CHILD_ERRORS_PIPE;
    const struct target *target = workload->device->target;
    return workload->run_without_probe ||
           (target->start_channel ? target->start_channel(workload, &launch->channel, errors, error)
                                  : target->start_probe(workload, &launch->probe, errors, error));
}

static void stop_probe(struct launch *launch, int64_t patience_ns)
{
    child_stop(&launch->probe, patience_ns);
    channel_stop(&launch->channel, patience_ns);
}

static void send_orders(const struct launch *launch, const char *orders)
{
    if (launch->channel.agent)
        channel_send(launch->channel, FRAME_GIVE, 0, span_of(orders));
    else if (launch->probe.pid > 0)
        file_write_all(launch->probe.input, span_of(orders));
}

void launch_stop(struct launch *launch)
{
    stop_probe(launch, PATIENCE_AT_CLOSE_NS);
    launch->observer = NULL;
}

void launch_close(struct launch *launch)
{
    launch_stop(launch);
    buffer_release(&launch->logcat);
    buffer_release(&launch->replies);
    launch_log_release(&launch->log);
    json_decref(launch->facts);
    free(launch->inferences.items);
    free(launch->output_sizes.items);
    free(launch->first_token_ns.items);
    values_release(&launch->values);
    *launch = (struct launch){0};
}

/* False at the end of the stream. */
static bool read_log(struct launch *launch, int most_reads)
{
    struct buffer output = {0};
    bool open = launch->probe.pid > 0;
    for (int i = 0; i < most_reads && open && (i == 0 || output.length > 0); i++) {
        buffer_set_length(&output, 0);
        open = child_read_some(launch->probe.errors, &output);
        launch_log_add(&launch->log, (struct span){output.data, output.length}, clock_now_ns());
    }
    buffer_release(&output);
    return open;
}

/* Over a link, the log of a probe that has ended may arrive after its last reply. */
static void await_end_of_log(struct launch *launch)
{
    struct pollfd log = {.fd = launch->probe.errors, .events = POLLIN};
    int64_t deadline_ns = clock_now_ns() + PATIENCE_FOR_LOG_NS;
    while (launch->workload->device->target->is_remote && read_log(launch, 1) &&
           clock_now_ns() < deadline_ns)
        poll(&log, 1, (int)(LONGEST_WAIT_NS / NS_PER_MS));
}

static enum outcome fail_with_last_words(struct launch *launch, const char *what,
                                         struct error *error)
{
    read_log(launch, MOST_READS_TO_DRAIN);
    struct buffer words = {0};
    launch_log_last_words(&launch->log, &words);
    fail_system(error, "%s%s", what, buffer_text(&words));
    buffer_release(&words);
    stop_probe(launch, 0);
    return OUTCOME_FAILED;
}

bool launch_fail(struct launch *launch, struct error *error, const char *format, ...)
{
    struct buffer what = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&what, format, arguments);
    va_end(arguments);
    fail_with_last_words(launch, buffer_text(&what), error);
    buffer_release(&what);
    return false;
}

static enum outcome fail_on_crash(struct launch *launch, int wait_status, struct error *error)
{
    struct buffer what = {0};
    buffer_printf(&what, "%s crashed: its process ", launch->workload->runtime->name);
    child_describe_end(&what, wait_status);
    launch->workload_failed = !WIFSIGNALED(wait_status) || WTERMSIG(wait_status) != SIGKILL;
    fail_with_last_words(launch, what.data, error);
    buffer_release(&what);
    return OUTCOME_FAILED;
}

/* A shell gives death by a signal as 128 plus its number. */
static int wait_status_of(int shell_status)
{
    enum { BY_SIGNAL = 128 };
    return shell_status > BY_SIGNAL ? shell_status % BY_SIGNAL : W_EXITCODE(shell_status, 0);
}

static enum outcome fail_on_death(struct launch *launch, struct error *error)
{
    struct device *device = launch->workload->device;
    if (device->target->blame_link) {
        device->target->blame_link(device);
        return fail_with_last_words(launch, "the connection dropped in the middle of a benchmark",
                                    error);
    }
    read_log(launch, MOST_READS_TO_DRAIN);
    return fail_on_crash(launch, child_stop(&launch->probe, NS_PER_S), error);
}

bool launch_fail_on_timeout(struct launch *launch, struct error *error)
{
    return launch_fail(launch, error,
                       "the benchmark was stopped after %s; if it is slow and does not hang, raise "
                       "its timeout, as in timeout: 10min",
                       format_duration((double)launch->workload->timeout_ns).text);
}

static json_t *parse_sizes(const char *text)
{
    json_t *sizes = json_array();
    struct span rest = span_of(text);
    for (int64_t size; span_take_integer(&rest, &size); span_take(&rest, ","))
        json_array_append_new(sizes, json_integer(size));
    return sizes;
}

/* The first launch's stand, where they vary. */
static void take_output_shape(struct launch *launch, const struct message *reply)
{
    json_t *name = json_printable(span_of(reply->words[1])),
           *shapes = json_member_object(launch->workload->description, "output_shapes");
    if (!json_has(shapes, json_string_value(name)))
        json_object_set_new(shapes, json_string_value(name), parse_sizes(reply->words[2]));
    json_decref(name);
}

static void take_shape(struct launch *launch, const struct message *reply)
{
    json_t *name = json_printable(span_of(reply->words[2]));
    json_object_set_new(json_member_object(launch->facts, "shapes"), json_string_value(name),
                        parse_sizes(reply->words[3]));
    if (strcmp(reply->words[1], "1") == 0)
        json_array_append(json_member_array(launch->facts, "dynamic_inputs"), name);
    json_decref(name);
}

/* False if it is no reply about the time of inferences. */
static bool take_timing(struct launch *launch, const struct message *reply)
{
    struct run_usage *usage = &launch->usage;
    interval_list *all = &launch->inferences;
    int64_t numbers[5];
    if (message_is(reply, "inference", 2) && message_numbers(reply, 2, numbers)) {
        *vector_push(all) = (struct interval){numbers[0], numbers[1]};
        usage->elapsed_ns += numbers[1];
    } else if (message_is(reply, "delay", 1) && message_numbers(reply, 1, numbers) &&
               all->count > 0 && numbers[0] < all->items[all->count - 1].duration_ns) {
        /* It ends when it did, so the run keeps its length. */
        all->items[all->count - 1].start_ns += numbers[0];
        all->items[all->count - 1].duration_ns -= numbers[0];
        usage->delay_ns += numbers[0];
    } else if (message_is(reply, "usage", 5) && message_numbers(reply, 5, numbers)) {
        usage->on_cpu_ns = numbers[0];
        usage->doubt_ns = numbers[1];
        usage->is_crowded = numbers[2] != 0;
        usage->has_slept = numbers[3] != 0;
        usage->cpu = (int)MIN(numbers[4], INT32_MAX);
    } else {
        return false;
    }
    return true;
}

/* The most of any timed launch. A profiler has code of its own. */
static void take_runtime_bytes(struct launch *launch, double bytes)
{
    json_t *description = launch->workload->description;
    if (launch->purpose == LAUNCH_TIMED && bytes > json_number(description, "runtime_bytes"))
        json_set_whole(description, "runtime_bytes", bytes);
}

static enum outcome take_reply(struct launch *launch, char *line, struct error *error)
{
    struct message reply;
    int64_t numbers[2];
    if (!protocol_parse(line, &reply))
        reply.count = 0;
    if (message_is(&reply, "error", 1) || message_is(&reply, "ended", 1))
        await_end_of_log(launch);
    launch->workload_failed = message_is(&reply, "error", 1);
    if (launch->workload_failed)
        return fail_with_last_words(launch, reply.words[1], error);
    launch->is_paused = message_is(&reply, "paused", 0);
    if (launch->is_paused ||
        (message_is(&reply, "done", 1) && message_numbers(&reply, 1, &launch->peak_bytes)))
        return OUTCOME_DONE;

    if (message_is(&reply, "ended", 1) && message_numbers(&reply, 1, numbers))
        return fail_on_crash(launch, wait_status_of((int)(numbers[0] % 256)), error);
    bool understood =
        launch->observer && launch->observer->reply(launch->observer->context, &reply);
    launch->observed_replies += understood;
    if (message_is(&reply, "fact", 2) && strcmp(reply.words[1], "available_bytes") == 0)
        launch->available_bytes = optional_of(strtod(reply.words[2], NULL));
    else if (message_is(&reply, "fact", 2) && strcmp(reply.words[1], "runtime_bytes") == 0)
        take_runtime_bytes(launch, strtod(reply.words[2], NULL));
    else if (message_is(&reply, "fact", 2) && strcmp(reply.words[1], kv_cache_metric.key) == 0)
        json_set_whole(json_member_object(launch->workload->description, "language"),
                       kv_cache_metric.key, strtod(reply.words[2], NULL));
    else if (message_is(&reply, "fact", 2))
        json_set_text(launch->facts, reply.words[1], reply.words[2]);
    else if (message_is(&reply, "shape", 3))
        take_shape(launch, &reply);
    else if (message_is(&reply, "output_shape", 2))
        take_output_shape(launch, &reply);
    else if (message_is(&reply, "output_size", 1) && message_numbers(&reply, 1, numbers))
        *vector_push(&launch->output_sizes) = (double)numbers[0];
    else if (message_is(&reply, "first_token", 1) && message_numbers(&reply, 1, numbers))
        *vector_push(&launch->first_token_ns) = (double)numbers[0];
    else if (message_is(&reply, "loaded", 2) && message_numbers(&reply, 2, numbers))
        launch->loading = (struct interval){numbers[0], numbers[1]};
    else if (!take_timing(launch, &reply) && !understood)
        return fail_with_last_words(
            launch,
            "perfgate-probe, which runs the benchmark, sent a reply that makes no sense; use "
            "perfgate and perfgate-probe from the same build",
            error);
    return OUTCOME_PENDING;
}

static enum outcome take_replies(struct launch *launch, struct error *error)
{
    struct buffer *replies = &launch->replies;
    enum outcome outcome = OUTCOME_PENDING;
    char *line = replies->data;
    for (char *end; outcome == OUTCOME_PENDING && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        outcome = take_reply(launch, line, error);
    }
    buffer_drop_front(replies, (size_t)(line - replies->data));
    if (outcome == OUTCOME_PENDING && replies->length > LONGEST_REPLY)
        return fail_with_last_words(
            launch,
            "perfgate-probe, which runs the benchmark, sent a reply that is too long; use perfgate "
            "and perfgate-probe from the same build",
            error);
    return outcome;
}

static enum outcome take_news(struct launch *launch, int64_t wait_ns, struct error *error)
{
    struct frame news;
    if (!channel_receive(launch->channel, wait_ns, &news))
        return fail_on_death(launch, error);
    if (news.kind == FRAME_END)
        return fail_on_crash(launch, (int)news.number, error);
    if (news.kind == FRAME_LOG)
        launch_log_add(&launch->log, news.bytes, news.number);
    if (news.kind != FRAME_OUTPUT || news.bytes.length == 0)
        return OUTCOME_PENDING;
    buffer_add(&launch->replies, news.bytes.data, news.bytes.length);
    return take_replies(launch, error);
}

static enum outcome wait_once(struct launch *launch, struct pollfd streams[2], int64_t left_ns,
                              struct error *error)
{
    if (interrupted()) {
        fail_system(error, "interrupted");
        stop_probe(launch, 0);
        return OUTCOME_FAILED;
    }
    if (left_ns <= 0) {
        launch_fail_on_timeout(launch, error);
        return OUTCOME_FAILED;
    }

    /* A terminal that redraws would take CPU time from what is timed. */
    if (launch->purpose != LAUNCH_TIMED)
        progress_tick();
    int64_t wanted_ns = launch->observer && launch->observer->tick
                            ? launch->observer->tick(launch->observer->context)
                            : LONGEST_WAIT_NS;
    int64_t wait_ns = MIN(MIN(wanted_ns, LONGEST_WAIT_NS), left_ns);
    if (launch->channel.agent)
        return take_news(launch, wait_ns, error);
    if (ppoll(streams, 2, &(struct timespec){.tv_nsec = (long)MAX(wait_ns, 0)}, NULL) <= 0)
        return OUTCOME_PENDING;
    if (streams[1].revents && !read_log(launch, 1))
        streams[1].fd = -1;
    if (!streams[0].revents)
        return OUTCOME_PENDING;
    return child_read_some(launch->probe.output, &launch->replies) ? take_replies(launch, error)
                                                                   : fail_on_death(launch, error);
}

static bool ask(struct launch *launch, const char *orders, struct error *error)
{
    /* If the probe is gone, reading its replies will tell how. */
    if (launch->orders_ahead > 0)
        launch->orders_ahead--;
    else
        send_orders(launch, orders);

    struct pollfd streams[2] = {{.fd = launch->probe.output, .events = POLLIN},
                                {.fd = launch->probe.errors, .events = POLLIN}};
    int64_t start_ns = clock_now_ns();
    int64_t deadline_ns = start_ns + launch->workload->timeout_ns - launch->waited_ns +
                          (launch->channel.agent ? 2 * AGENT_PERIOD_NS : 0);
    enum outcome outcome =
        launch->replies.length > 0 ? take_replies(launch, error) : OUTCOME_PENDING;
    while (outcome == OUTCOME_PENDING)
        outcome = wait_once(launch, streams, deadline_ns - clock_now_ns(), error);
    if (launch->workload->runtime->stays_loaded)
        launch->waited_ns += clock_now_ns() - start_ns;
    return outcome == OUTCOME_DONE;
}

/* The caller frees them. */
static char *load_orders(const struct launch *launch)
{
    const struct workload *workload = launch->workload;
    struct buffer orders = {0};
    buffer_add_text(&orders, buffer_text(&workload->orders));
    if (launch->purpose == LAUNCH_TRACED || launch->purpose == LAUNCH_PLACEMENT)
        buffer_printf(&orders, "set trace 1\n%s",
                      workload->device->target->needs_clock_marks ? "set mark_clock 1\n" : "");
    if (launch->purpose == LAUNCH_PLACEMENT)
        buffer_add_text(&orders, "set builtin_kernels 1\n");
    if (launch->purpose == LAUNCH_OUTPUTS)
        buffer_add_text(&orders, "set outputs 1\n");
    if (launch->purpose == LAUNCH_TIMED)
        buffer_add_text(&orders, "set output_shapes 1\nset measures_delay 1\n");
    if (launch->purpose == LAUNCH_TIMED && workload->takes_turns)
        buffer_add_text(&orders, "set takes_turns 1\n");
    if (launch->purpose == LAUNCH_PROFILED && workload->profiling_argument)
        buffer_printf(&orders, "set argument %s\n", workload->profiling_argument);
    if (launch->purpose == LAUNCH_PROFILED && workload->profile.there) {
        buffer_add_text(&orders, "set profile");
        protocol_add_word(&orders, workload->profile.there);
        buffer_add_char(&orders, '\n');
    }
    buffer_printf(&orders, "load %s\n",
                  workload->runtime->stays_loaded ? workload->runtime->name : "command");
    return buffer_detach(&orders);
}

static char *run_order_line(struct run_order order)
{
    return xprintf("run %" PRId64 " %" PRId64 " %" PRId64 "\n", order.least, order.time_ns,
                   order.most);
}

static void send_ahead(struct launch *launch, char *orders)
{
    send_orders(launch, orders);
    launch->orders_ahead++;
    free(orders);
}

void launch_run_ahead(struct launch *launch, struct run_order order)
{
    send_ahead(launch, run_order_line(order));
}

void launch_start_ahead(struct launch *launch, struct run_order order)
{
    send_ahead(launch, load_orders(launch));
    launch_run_ahead(launch, order);
}

bool launch_load(struct launch *launch, struct error *error)
{
    const struct workload *workload = launch->workload;
    if (workload->run_without_probe)
        return true;
    char *orders = load_orders(launch);
    bool loaded = ask(launch, orders, error);
    free(orders);
    json_copy_member(workload->description, launch->facts, "runtime_version");
    json_copy_member(workload->description, launch->facts, "runtime_lacks");
    json_copy_member(workload->description, launch->facts, "shapes");
    json_copy_member(workload->description, launch->facts, "dynamic_inputs");
    static const char *const counts[] = {"samples", "fitted_samples"};
    for (size_t i = 0; i < COUNT_OF(counts) && json_has(launch->facts, counts[i]); i++)
        json_set_whole(workload->description, counts[i],
                       strtod(json_text(launch->facts, counts[i]), NULL));
    return loaded;
}

/* A stopped clock would otherwise win every comparison. */
static bool check_above_zero(struct launch *launch, struct error *error)
{
    for (size_t i = 0; i < launch->inferences.count; i++) {
        if (launch->inferences.items[i].duration_ns <= 0)
            return launch_fail(launch, error,
                               "the benchmark reported a time of zero for inference %zu; correct "
                               "its timer, or print more digits",
                               i + 1);
    }
    return true;
}

static bool ask_to_run(struct launch *launch, const char *order, struct error *error)
{
    if (!ask(launch, order, error))
        return false;
    if (launch->is_paused)
        return true;
    read_log(launch, MOST_READS_TO_DRAIN);
    return launch->inferences.count > 0 ||
           fail_system(error, "zero inferences: perfgate-probe ran none; use perfgate and "
                              "perfgate-probe from the same build");
}

static bool run_in_probe(struct launch *launch, struct run_order order, struct error *error)
{
    char *line = run_order_line(order);
    bool ran = ask_to_run(launch, line, error);
    free(line);
    return ran;
}

static bool read_output(struct launch *launch, struct error *error)
{
    struct buffer output = {0};
    launch_log_text(&launch->log, &output);
    bool read = launch->workload->runtime->read_output(
        launch, (struct span){output.data, output.length}, error);
    buffer_release(&output);
    return read;
}

static void start_run(struct launch *launch)
{
    launch->usage = (struct run_usage){0};
    launch->inferences.count = launch->output_sizes.count = launch->first_token_ns.count = 0;
    values_release(&launch->values);
    if (launch->workload->runtime->read_output) {
        launch_log_release(&launch->log);
        launch->peak_bytes = 0;
    }
}

static bool finish_run(struct launch *launch, struct error *error)
{
    const struct workload *workload = launch->workload;
    if (launch->inferences.count > 0) {
        const struct interval *first = launch->inferences.items,
                              *last = first + launch->inferences.count - 1;
        int64_t end_ns = last->start_ns + last->duration_ns,
                length_ns = MAX(end_ns - first->start_ns, launch->usage.elapsed_ns);
        launch->last_run = (struct interval){end_ns - length_ns, length_ns};
    }
    if (!launch_log_check(&launch->log, error) ||
        (workload->runtime->read_output && !read_output(launch, error)) ||
        !launch_values_take(launch, error))
        return false;
    return !(workload->runtime->read_output || workload->timing) || check_above_zero(launch, error);
}

bool launch_run(struct launch *launch, struct run_order order, struct error *error)
{
    const struct workload *workload = launch->workload;
    start_run(launch);
    return (!workload->make_ready || workload->make_ready(workload, error)) &&
           (workload->run_without_probe ? workload->run_without_probe(launch, error)
                                        : run_in_probe(launch, order, error)) &&
           finish_run(launch, error);
}

bool launch_run_in_slices(struct launch *launch, struct slice_order order, struct error *error)
{
    start_run(launch);
    char *line = xprintf("slices %" PRId64 " %" PRId64 " %d\n", order.count, order.length_ns,
                         order.by_cpu_time);
    bool ran = ask_to_run(launch, line, error) && (launch->is_paused || finish_run(launch, error));
    free(line);
    return ran;
}

void launch_tell(struct launch *launch, char *line)
{
    send_orders(launch, line);
    free(line);
}

void launch_set_phase(struct launch *launch, enum phase phase)
{
    launch->phase = phase;
    launch_tell(launch, xprintf("phase %s\n", phase_name(phase)));
}

void launch_stay_on(struct launch *launch, int cpu)
{
    launch_tell(launch, xprintf("stay %d\n", cpu));
}

bool launch_resume(struct launch *launch, struct error *error)
{
    return ask_to_run(launch, "\n", error) && (launch->is_paused || finish_run(launch, error));
}
