#include "runner/launch/launch.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/units.h"
#include "runner/launch/launch_values.h"
#include "runner/runtimes/runtime.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#define LONGEST_WAIT_NS (200 * NS_PER_MS)
#define PATIENCE_AT_CLOSE_NS (200 * NS_PER_MS)
#define PATIENCE_FOR_LOG_NS (2 * NS_PER_S)
#define LONGEST_REPLY (64 * KIB)

#define MIXED_BUILDS "use perfgate and perfgate-probe from the same build"

static bool is_traced(const struct launch *launch)
{
    return launch->purpose == LAUNCH_TRACED || launch->purpose == LAUNCH_PLACEMENT;
}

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
        is_traced(launch) && workload->timing ? CHILD_ERRORS_TERMINAL : CHILD_ERRORS_PIPE;
    return workload->run_without_probe ||
           workload->device->target->start_probe(workload, &launch->probe, errors, error);
}

void launch_stop(struct launch *launch)
{
    line_stop(&launch->probe, PATIENCE_AT_CLOSE_NS);
    launch->observer = NULL;
}

void launch_close(struct launch *launch)
{
    launch_stop(launch);
    buffer_release(&launch->logcat);
    buffer_release(&launch->replies);
    launch_log_release(&launch->log);
    json_decref(launch->facts);
    probe_events_release(&launch->events);
    free(launch->inferences.items);
    free(launch->output_sizes.items);
    free(launch->first_token_ns.items);
    values_release(&launch->values);
    *launch = (struct launch){0};
}

bool launch_fail(struct launch *launch, struct error *error, const char *format, ...)
{
    struct buffer what = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&what, format, arguments);
    va_end(arguments);
    line_drain_log(&launch->probe, 0, &launch->log);
    launch_log_last_words(&launch->log, &what);
    fail_system(error, "%s", buffer_text(&what));
    buffer_release(&what);
    line_stop(&launch->probe, 0);
    return false;
}

static bool fail_on_crash(struct launch *launch, int wait_status, struct error *error)
{
    struct buffer how = {0};
    child_describe_end(&how, wait_status);
    launch->workload_failed = !WIFSIGNALED(wait_status) || WTERMSIG(wait_status) != SIGKILL;
    launch_fail(launch, error, "%s crashed: its process %s", launch->workload->runtime->name,
                how.data);
    buffer_release(&how);
    return false;
}

/* A shell gives death by a signal as 128 plus its number. */
static int wait_status_of(int shell_status)
{
    enum { BY_SIGNAL = 128 };
    return shell_status > BY_SIGNAL ? shell_status % BY_SIGNAL : W_EXITCODE(shell_status, 0);
}

static bool fail_on_cut_line(struct launch *launch, struct error *error)
{
    struct device *device = launch->workload->device;
    if (device->target->blame_link) {
        device->target->blame_link(device);
        return launch_fail(launch, error, "the connection dropped in the middle of a benchmark");
    }
    line_drain_log(&launch->probe, 0, &launch->log);
    return fail_on_crash(launch, line_stop(&launch->probe, NS_PER_S), error);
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

/* False if it is no reply about times. */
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
    } else if (message_is(reply, "first_token", 1) && message_numbers(reply, 1, numbers)) {
        *vector_push(&launch->first_token_ns) = (double)numbers[0];
    } else if (message_is(reply, "loaded", 2) && message_numbers(reply, 2, numbers)) {
        launch->loading = (struct interval){numbers[0], numbers[1]};
    } else {
        return false;
    }
    return true;
}

static void take_fact(struct launch *launch, const char *name, const char *value)
{
    json_t *description = launch->workload->description;
    double number = strtod(value, NULL);
    if (same_text(name, "available_bytes"))
        launch->available_bytes = optional_of(number);
    else if (same_text(name, kv_cache_metric.key))
        json_set_whole(json_member_object(description, "language"), name, number);
    else if (!same_text(name, "runtime_bytes"))
        json_set_text(launch->facts, name, value);
    /* The most of any timed launch. A profiler has code of its own. */
    else if (launch->purpose == LAUNCH_TIMED && number > json_number(description, name))
        json_set_whole(description, name, number);
}

/* False if it is no reply about the model. */
static bool take_description(struct launch *launch, const struct message *reply)
{
    int64_t size;
    if (message_is(reply, "fact", 2))
        take_fact(launch, reply->words[1], reply->words[2]);
    else if (message_is(reply, "shape", 3))
        take_shape(launch, reply);
    else if (message_is(reply, "output_shape", 2))
        take_output_shape(launch, reply);
    else if (message_is(reply, "output_size", 1) && message_numbers(reply, 1, &size))
        *vector_push(&launch->output_sizes) = (double)size;
    else
        return false;
    return true;
}

/* Sets `is_answered` at the last reply to an order. */
static bool take_reply(struct launch *launch, char *line, bool *is_answered, struct error *error)
{
    struct message reply;
    int64_t status;
    if (!protocol_parse(line, &reply))
        reply.count = 0;
    launch->workload_failed = message_is(&reply, "error", 1);
    bool has_ended = message_is(&reply, "ended", 1) && message_numbers(&reply, 1, &status);
    /* Over a link, the log of a probe that has ended may arrive after its last reply. */
    if ((launch->workload_failed || has_ended) && launch->workload->device->target->is_remote)
        line_drain_log(&launch->probe, PATIENCE_FOR_LOG_NS, &launch->log);
    if (launch->workload_failed)
        return launch_fail(launch, error, "%s", reply.words[1]);
    if (has_ended)
        return fail_on_crash(launch, wait_status_of((int)(status % 256)), error);
    launch->is_paused = message_is(&reply, "paused", 0);
    *is_answered = launch->is_paused || (message_is(&reply, "done", 1) &&
                                         message_numbers(&reply, 1, &launch->peak_bytes));
    if (*is_answered)
        return true;

    const struct launch_observer *observer = launch->observer;
    bool is_taken = (is_traced(launch) && probe_events_take(&launch->events, &reply)) ||
                    (observer && observer->reply && observer->reply(observer->context, &reply));
    return take_timing(launch, &reply) || take_description(launch, &reply) || is_taken ||
           launch_fail(launch, error,
                       "perfgate-probe, which runs the benchmark, sent a reply that makes no "
                       "sense; " MIXED_BUILDS);
}

static bool take_replies(struct launch *launch, bool *is_answered, struct error *error)
{
    struct buffer *replies = &launch->replies;
    if (replies->length == 0)
        return true;
    char *line = replies->data;
    bool taken = true;
    for (char *end; taken && !*is_answered && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        taken = take_reply(launch, line, is_answered, error);
    }
    buffer_drop_front(replies, (size_t)(line - replies->data));
    return taken && (*is_answered || replies->length <= LONGEST_REPLY ||
                     launch_fail(launch, error,
                                 "perfgate-probe, which runs the benchmark, sent a reply that is "
                                 "too long; " MIXED_BUILDS));
}

static bool wait_once(struct launch *launch, int64_t left_ns, struct error *error)
{
    if (interrupted()) {
        line_stop(&launch->probe, 0);
        return fail_system(error, "interrupted");
    }
    if (left_ns <= 0)
        return launch_fail_on_timeout(launch, error);

    /* A terminal that redraws would take CPU time from what is timed. */
    if (launch->purpose != LAUNCH_TIMED)
        progress_tick();
    int64_t wanted_ns = launch->observer && launch->observer->tick
                            ? launch->observer->tick(launch->observer->context)
                            : LONGEST_WAIT_NS;
    enum line_state state =
        line_receive(&launch->probe, MIN(MIN(wanted_ns, LONGEST_WAIT_NS), left_ns),
                     &launch->replies, &launch->log);
    return state == LINE_OPEN ||
           (state == LINE_CUT ? fail_on_cut_line(launch, error)
                              : fail_on_crash(launch, launch->probe.wait_status, error));
}

/* Takes over the orders. */
static bool ask(struct launch *launch, char *orders, struct error *error)
{
    const struct workload *workload = launch->workload;
    if (launch->orders_ahead > 0)
        launch->orders_ahead--;
    else
        line_send(&launch->probe, orders);
    free(orders);

    int64_t start_ns = clock_now_ns();
    int64_t deadline_ns = start_ns + workload->timeout_ns - launch->waited_ns +
                          (workload->device->target->has_agent ? 2 * AGENT_PERIOD_NS : 0);
    bool is_answered = false;
    while (take_replies(launch, &is_answered, error) && !is_answered &&
           wait_once(launch, deadline_ns - clock_now_ns(), error))
        continue;
    if (workload->runtime->stays_loaded)
        launch->waited_ns += clock_now_ns() - start_ns;
    return is_answered;
}

/* The caller frees them. */
static char *load_orders(const struct launch *launch)
{
    const struct workload *workload = launch->workload;
    struct buffer orders = {0};
    buffer_add_text(&orders, buffer_text(&workload->orders));
    if (is_traced(launch))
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

void launch_tell(struct launch *launch, char *line)
{
    line_send(&launch->probe, line);
    free(line);
}

void launch_run_ahead(struct launch *launch, struct run_order order)
{
    launch_tell(launch, run_order_line(order));
    launch->orders_ahead++;
}

void launch_start_ahead(struct launch *launch, struct run_order order)
{
    launch_tell(launch, load_orders(launch));
    launch->orders_ahead++;
    launch_run_ahead(launch, order);
}

bool launch_load(struct launch *launch, struct error *error)
{
    const struct workload *workload = launch->workload;
    if (workload->run_without_probe)
        return true;
    bool loaded = ask(launch, load_orders(launch), error);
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

static bool ask_to_run(struct launch *launch, char *order, struct error *error)
{
    if (!ask(launch, order, error))
        return false;
    if (launch->is_paused)
        return true;
    line_drain_log(&launch->probe, 0, &launch->log);
    return launch->inferences.count > 0 ||
           fail_system(error, "zero inferences: perfgate-probe ran none; " MIXED_BUILDS);
}

static bool read_output(struct launch *launch, struct error *error)
{
    struct buffer output = {0};
    launch_log_text(&launch->log, &output);
    bool read = launch->workload->runtime->read_output(launch, buffer_span(&output), error);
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
                                        : ask_to_run(launch, run_order_line(order), error)) &&
           finish_run(launch, error);
}

bool launch_run_in_slices(struct launch *launch, struct slice_order order, struct error *error)
{
    start_run(launch);
    char *line = xprintf("slices %" PRId64 " %" PRId64 " %d\n", order.count, order.length_ns,
                         order.by_cpu_time);
    return ask_to_run(launch, line, error) && (launch->is_paused || finish_run(launch, error));
}

void launch_set_phase(struct launch *launch, enum phase phase)
{
    launch->phase = phase;
    launch_tell(launch, xprintf("phase %s\n", phase_name(phase)));
}

bool launch_resume(struct launch *launch, struct error *error)
{
    return ask_to_run(launch, xstrdup("\n"), error) &&
           (launch->is_paused || finish_run(launch, error));
}
