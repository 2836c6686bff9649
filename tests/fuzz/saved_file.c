/*
 * Commands on a file that was saved earlier. The build defines FILE_NAME, which the input replaces
 * in a copy of the released files, and COMMANDS, which are parted by bars.
 */
#include "base/child.h"
#include "base/strings.h"
#include "cli/command.h"
#include "tests/fuzz/target.h"

static void run_command_line(struct span line)
{
    string_list words = {0};
    for (struct span word; span_take_word(&line, &word);)
        strings_take(&words, xstrndup(word.data, word.length));
    strings_take(&words, NULL);

    struct error error = {0};
    struct arguments arguments;
    const struct command *command = command_named(words.items[0], &error);
    require(command && arguments_parse(&arguments, command, words.items + 1, &error));
    command->run(&arguments, &error);
    /* No content, however bad, is the machine's fault. */
    require(error.kind != ERROR_SYSTEM);
    arguments_release(&arguments);
    strings_release(&words);
}

static void copy_released_files(void)
{
    struct buffer said = {0};
    const char *released = FIXTURES "/released/1/.";
    int status;
    require(child_run((const char *[]){"cp", "-r", released, ".", NULL}, INT32_MAX, &said, &status,
                      &(struct error){0}) &&
            status == 0);
    buffer_release(&said);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    enter_scratch_folder();
    if (!folder_exists("run"))
        copy_released_files();
    folder_remove("out");
    require(folder_create("out", &(struct error){0}));
    write_input(FILE_NAME, bytes, length);
    for (struct span rest = span_of(COMMANDS), line; span_take_field(&rest, '|', &line);)
        run_command_line(line);
    return 0;
}
