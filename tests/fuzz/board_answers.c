/* What a board says of itself. The input is its survey, and its halves are two readings. */
#include "runner/boards/hardware.h"
#include "tests/fuzz/target.h"

static bool run(void *link, const char *script, struct buffer *output, struct error *error)
{
    (void)script, (void)error;
    struct span *rest = link;
    size_t half = rest->length / 2;
    buffer_add(output, rest->data, half);
    span_skip(rest, half);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct span answers = {(const char *)bytes, length};
    struct hardware board = {.name = "board", .run = run, .link = &answers};
    json_t *environment = json_object();
    hardware_learn(&board, answers);
    require(!strchr(hardware_platform(&board), '/'));
    hardware_describe(&board, environment);
    for (int i = 0; i < 2; i++) {
        struct conditions now = {0};
        require(hardware_conditions(&board, false, &now, &(struct error){0}));
        record_release(&conditions_record, &now);
    }
    json_decref(environment);
    hardware_release(&board);
    return 0;
}
