/*
 * Commands on a file that was saved earlier. The build defines FILE_NAME, which the input replaces
 * in a copy of the released files (released/ holds another), and COMMANDS, which are parted by
 * bars. With OLD_NAME, the input's first part goes to that file.
 *
 * A command that starts with "&" reads what the one before it wrote. If that one succeeded, this
 * one may not call its files bad.
 */
#include "base/child.h"
#include "base/strings.h"
#include "cli/command.h"
#include "tests/fuzz/target.h"

#include <stdio.h>

/* False if it refused its input. */
static bool run_command_line(struct span line)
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
    if (error.kind)
        fprintf(stderr, "%s\n", error.message);
    return !error.kind;
}

static void require_text_stays_text(const char *path)
{
    struct buffer page = {0};
    if (file_read(path, 256 * MIB, &page, &(struct error){0}))
        require(!strstr(buffer_text(&page), MARKUP));
    buffer_release(&page);
}

static void copy_released_files(const char *folder)
{
    struct buffer said = {0};
    const char *released = FIXTURES "/released/1/.";
    int status;
    require(child_run((const char *[]){"cp", "-r", released, folder, NULL}, INT32_MAX, &said,
                      &status, &(struct error){0}) &&
            status == 0);
    buffer_release(&said);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    enter_scratch_folder();
    if (!folder_exists("run")) {
        copy_released_files(".");
        copy_released_files("released");
    }
    folder_remove("out");
    require(folder_create("out", &(struct error){0}));
    struct span input = {(const char *)bytes, length};
#ifdef OLD_NAME
    struct span old = input;
    span_take_field(&input, PART_SEPARATOR, &old);
    input = input.length > 0 ? input : old;
    write_input(OLD_NAME, (const uint8_t *)old.data, old.length);
#endif
    write_input(FILE_NAME, (const uint8_t *)input.data, input.length);
    bool succeeded = true;
    for (struct span rest = span_of(COMMANDS), line; span_take_field(&rest, '|', &line);) {
        if (!span_take(&line, "&"))
            succeeded = run_command_line(line);
        else if (succeeded)
            require(run_command_line(line));
        require_text_stays_text("out/report.html");
        require_text_stays_text("out/junit.xml");
        require_text_stays_text("out/trends.html");
    }
    return 0;
}
