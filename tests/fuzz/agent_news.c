/*
 * What a board's agent sends, through the channel and into a launch. The input is the stream
 * itself, and then, since most changes would only break a frame's length, a line for each frame.
 */
#include "runner/launch/launch.h"
#include "tests/fuzz/target.h"

#include <fcntl.h>
#include <sys/mman.h>

static void take_as_stream(struct span stream)
{
    int output = memfd_create("news", 0), nothing = open("/dev/null", O_RDWR);
    require(file_write_all(output, stream) && lseek(output, 0, SEEK_SET) == 0);
    /* With no pid, nothing is ever signalled. */
    struct agent agent = {.session = {.input = nothing, .output = output, .errors = nothing}};
    agent_open(&agent, span_of(""), 0);
    *vector_push(&agent.mailboxes) = (struct mailbox){.channel = 1};
    /* A file ends where a link would stay open, and the end of a link loses all that is unread. */
    for (struct frame frame; frame_take(&stream, &frame) == FRAME_IS_WHOLE;)
        frame_add(&agent.mailboxes.items[0].frames, frame);

    struct device device = {.target = &local_target};
    const struct workload workload = {
        .runtime = &litert_runtime, .device = &device, .timeout_ns = INT32_MAX};
    struct launch launch = {
        .workload = &workload, .facts = json_object(), .probe.channel = {&agent, 1}};
    struct error error = {0};
    bool ran = launch_run(&launch, (struct run_order){1, 0, 1}, &error);
    require(ran ? launch.inferences.count > 0 : error.kind != ERROR_NONE);
    launch_close(&launch);
    agent_close(&agent);
    close(output);
    close(nothing);
}

/* "!e139" ends the process, and "!l..." is a line of its log. Any other line is a reply. */
static void frame_lines(struct span rest, struct buffer *stream)
{
    for (struct span line; span_take_line(&rest, &line);) {
        struct frame frame = {.kind = FRAME_OUTPUT, .channel = 1};
        if (span_take(&line, "!l"))
            frame.kind = FRAME_LOG;
        else if (span_take(&line, "!e"))
            frame.kind = FRAME_END;
        if (frame.kind != FRAME_OUTPUT)
            span_take_integer(&line, &frame.number);
        frame.bytes = line;
        frame_add(stream, frame);
        frame.bytes = span_of("\n");
        frame_add(stream, frame);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct span text = {(const char *)bytes, length};
    struct buffer stream = {0};
    take_as_stream(text);
    frame_lines(text, &stream);
    take_as_stream((struct span){buffer_text(&stream), stream.length});
    buffer_release(&stream);
    return 0;
}
