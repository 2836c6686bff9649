/* What a board says of itself. The first part is its survey, and each other a reading. */
#include "runner/boards/hardware.h"
#include "tests/fuzz/target.h"

enum { READINGS = 4 };

/* The last part answers all further scripts. */
static bool run(void *link, const char *script, struct buffer *output, struct error *error)
{
    (void)script, (void)error;
    struct span *answers = link, rest = *answers, answer = {0};
    span_take_field(&rest, PART_SEPARATOR, &answer);
    buffer_add(output, answer.data, answer.length);
    *answers = rest.length > 0 ? rest : *answers;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct span answers = {(const char *)bytes, length};
    json_t *environment = json_object(), *entry = json_pack("{s:i}", "cool_down", 0);
    struct hardware board = {.name = "board", .entry = entry, .run = run, .link = &answers};
    struct buffer survey = {0};
    run(&answers, hardware_script, &survey, NULL);
    hardware_learn(&board, (struct span){buffer_text(&survey), survey.length});
    buffer_release(&survey);
    require(!strchr(hardware_platform(&board), '/'));
    hardware_describe(&board, environment);
    for (int i = 0; i < READINGS; i++) {
        struct conditions now = {0};
        struct error error = {0};
        bool waits = i % 2;
        board.latest_ns = 0;
        require(hardware_conditions(&board, waits, &now, &error) || (waits && *error.message));
        require(!board.trouble || *hardware_remedy(&board));
        require_storable(&conditions_record, &now, &(struct conditions){0});
        record_release(&conditions_record, &now);
    }
    json_decref(environment);
    hardware_release(&board);
    json_decref(entry);
    return 0;
}
