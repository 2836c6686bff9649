/* Both directions of the probe's protocol, and the timing lines of a workload's output. */
#include "runner/launch/launch.h"
#include "runner/probe/inputs.h"
#include "tests/fuzz/target.h"

#include <fcntl.h>
#include <sys/mman.h>

static void check_round_trip(const struct message *message)
{
    struct buffer line = {0};
    struct message again;
    for (size_t i = 0; i < message->count; i++)
        protocol_add_word(&line, message->words[i]);
    require(line.data && protocol_parse(line.data + 1, &again) && again.count == message->count);
    for (size_t i = 0; i < message->count; i++)
        require(strcmp(again.words[i], message->words[i]) == 0);
    buffer_release(&line);
}

/* An input's file would be opened, so only inputs that are generated get filled. */
static void fill_input(const char *type)
{
    const struct setting *request = input_request("x", 0);
    char tensor[64];
    input_requested_shape(request, &(struct shape){0});
    if (!request || !*request->values[2])
        input_fill_tensor(request, input_seed(0),
                          (struct tensor_values){type, {0, 0}, tensor, sizeof tensor},
                          &(struct error){0});
}

static void take_as_orders(struct span rest)
{
    for (struct span line; span_take_line(&rest, &line);) {
        char *text = xstrndup(line.data, line.length);
        struct message order;
        if (protocol_parse(text, &order)) {
            check_round_trip(&order);
            if (order.count >= 3 && strcmp(order.words[0], "set") == 0)
                settings_add(&order);
        }
        free(text);
    }
    inputs_check_names((const char *[]){"x"}, 1, &(struct error){0});
    fill_input(setting_text("type"));
    settings_clear();
}

static void take_as_replies(struct span replies)
{
    struct device device = {.target = &local_target};
    const struct workload workload = {
        .runtime = &litert_runtime, .device = &device, .timeout_ns = INT32_MAX};
    int output = memfd_create("replies", 0), nothing = open("/dev/null", O_RDWR);
    require(file_write_all(output, replies) && lseek(output, 0, SEEK_SET) == 0);
    struct launch launch = {.workload = &workload,
                            .purpose = LAUNCH_TRACED,
                            .facts = json_object(),
                            .probe.child = {.input = nothing, .output = output, .errors = nothing}};
    struct error error = {0};
    bool ran = launch_run(&launch, (struct run_order){1, 0, 1}, &error);
    require(ran ? launch.inferences.count > 0 : error.kind != ERROR_NONE);

    struct buffer trace = {0};
    probe_events_write(&launch.events, launch.loading, 1, 0, &perfetto_dialect, &trace);
    probe_events_write(&launch.events, launch.loading, 1, 0, &text_dialect, &trace);
    buffer_release(&trace);
    launch_close(&launch);
    close(output);
    close(nothing);
}

static void take_as_output(struct span output)
{
    static struct value_pattern patterns[2];
    if (!patterns[0].pattern) {
        patterns[0] =
            (struct value_pattern){&latency_metric, pattern_builtin("took (\\S+) ms"), "ms"};
        patterns[1] = (struct value_pattern){
            metric_declare("speed", "it/s", HIGHER_IS_BETTER, &(struct error){0}),
            pattern_builtin("([0-9.]+) ?it/s"), "it/s"};
    }
    struct launch_log log = {.timing = patterns[0].pattern, .patterns = {patterns, 2, 2}};
    struct buffer text = {0};
    launch_log_add(&log, output, 1);
    printed_list found[2] = {0};
    launch_log_take_values(&log, 2, found, &(struct error){0});
    free(found[0].items);
    free(found[1].items);
    launch_log_text(&log, &text);
    launch_log_last_words(&log, &text);
    buffer_release(&text);
    launch_log_release(&log);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct span text = {(const char *)bytes, length};
    take_as_orders(text);
    take_as_replies(text);
    take_as_output(text);
    return 0;
}
