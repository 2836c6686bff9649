#include "base/crypto.h"
#include "base/interrupt.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "cli/command.h"
#include "cli/where.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* With one of them closed, the next file opened would receive what is printed. */
static void keep_standard_streams_open(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return;
    }
}

static bool asks_for_help(char **words)
{
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            return true;
    }
    return false;
}

static enum exit_status dispatch(char **words, struct error *error)
{
    if (!words[0] || (words[0][0] == '-' && asks_for_help(words))) {
        help_print_overview();
        return words[0] ? EXIT_PASSED : EXIT_BAD_INPUT;
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("perfgate " PERFGATE_VERSION);
        return EXIT_PASSED;
    }
    const struct command *command = command_named(words[0], error);
    if (!command)
        return EXIT_BAD_INPUT;
    if (asks_for_help(words)) {
        help_print_command(command);
        return EXIT_PASSED;
    }
    struct arguments arguments;
    enum exit_status status = EXIT_BAD_INPUT;
    if (arguments_parse(&arguments, command, words + 1, error))
        status = (command->chooses_place ? where_then : command->run)(&arguments, error);
    arguments_release(&arguments);
    return status;
}

static void finish_output(struct error *error)
{
    /* An earlier write's cause is lost by now, so another write asks for it again. */
    errno = EIO;
    if (ferror(stdout))
        putchar('\n');
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_system(error, "cannot write to standard output: %s; %s", strerror(errno),
                    advice_on_write(errno));
}

int main(int argc, char **argv)
{
    keep_standard_streams_open();
    interrupt_survive_failed_writes();
    json_use_checked_memory();
    crypto_use_checked_memory();
    struct error error = {0};
    enum exit_status status = dispatch(argv + (argc > 0), &error);
    finish_output(&error);
    if (!error.kind)
        return status;
    progress_note("perfgate: %s", error.message);
    if (status == EXIT_GATE_FAILED)
        return status;
    return error.kind == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_NOT_MEASURED;
}
