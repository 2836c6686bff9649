#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "tests/support/unit.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHELL(script) ((const char *const[]){"sh", "-c", script, NULL})
#define AMPLE_NS (100 * NS_PER_S)

static const char *described(int wait_status)
{
    struct buffer *text = unit_buffer();
    child_describe_end(text, wait_status);
    return text->data;
}

static const char *read_line(int descriptor)
{
    struct buffer *text = unit_buffer();
    while (!strchr(buffer_text(text), '\n') && child_read_some(descriptor, text))
        poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, 10);
    return buffer_text(text);
}

static struct child started(const char *const *arguments, enum child_errors errors)
{
    struct child child;
    struct error error = {0};
    ck_assert_msg(child_start(&child, arguments, errors, &error), "%s", error.message);
    return child;
}

static const struct {
    const char *script, *output, *end;
} runs[] = {
    {"echo out", "out\n", "exited with status 0"},
    {"echo problem >&2; exit 3", "problem\n", "exited with status 3"},
    {"cat; exit 127", "", "exited with status 127"},
    {"kill -KILL $$", "", "was killed by signal 9 (Killed)"},
};

TEST_EACH(collects_the_output_and_the_end, runs)
{
    struct buffer *output = unit_buffer();
    int status;
    ck_assert(child_run(SHELL(runs[row].script), AMPLE_NS, output, &status, &(struct error){0}));
    ck_assert_str_eq(buffer_text(output), runs[row].output);
    ck_assert_str_eq(described(status), runs[row].end);
}

TEST(keeps_only_the_end_of_a_flood)
{
    struct buffer *output = unit_buffer();
    int status;
    ck_assert(child_run(SHELL("head -c 1000000 /dev/zero; echo end"), AMPLE_NS, output, &status,
                        &(struct error){0}));
    ck_assert_uint_eq(output->length, 64 * KIB);
    ck_assert(span_ends_with((struct span){output->data, output->length}, "end\n"));
}

TEST(a_program_that_cannot_start_is_no_exit_status)
{
    struct child child;
    struct error error = {0};
    ck_assert(!child_start(&child, (const char *[]){"./missing", NULL}, CHILD_ERRORS_PIPE, &error));
    assert_contains(error.message, "cannot start './missing': No such file");
    ck_assert_int_eq(child_stop(&child, 0), 0);
    ck_assert_int_eq(wait(NULL), -1);
}

TEST(a_deadline_stops_the_child)
{
    struct error error = {0};
    int status;
    ck_assert(!child_run(SHELL("exec sleep 500"), 20 * NS_PER_MS, unit_buffer(), &status, &error));
    assert_contains(error.message, "did not finish in time");
    ck_assert(WIFSIGNALED(status));
}

TEST(an_interrupt_stops_the_child)
{
    interrupt_catch_signals();
    struct error error = {0};
    int status;
    ck_assert(
        !child_run(SHELL("kill $PPID; exec sleep 500"), AMPLE_NS, unit_buffer(), &status, &error));
    assert_contains(error.message, "was interrupted");
}

TEST(a_child_may_leave_when_its_input_closes)
{
    struct child child = started(SHELL("cat; exit 4"), CHILD_ERRORS_PIPE);
    ck_assert(file_write_all(child.input, span_of("order\n")));
    ck_assert_str_eq(read_line(child.output), "order\n");
    ck_assert_str_eq(described(child_stop(&child, AMPLE_NS)), "exited with status 4");
}

TEST(stopping_ends_a_whole_group_that_ignores_requests)
{
    /* The orphan then comes to this process, which can see how it ended. */
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    struct child child =
        started(SHELL("trap '' TERM; sleep 500 & echo $!; exec sleep 500"), CHILD_ERRORS_PIPE);
    struct span line = span_of(read_line(child.output));
    int64_t grandchild;
    ck_assert(span_take_integer(&line, &grandchild));
    assert_contains(described(child_stop(&child, 0)), "signal 9");
    int status;
    ck_assert_int_eq(waitpid((pid_t)grandchild, &status, 0), grandchild);
    assert_contains(described(status), "signal 9");
}

TEST(errors_can_go_to_a_terminal_that_leaves_lines_as_they_are)
{
    struct child child =
        started(SHELL("if [ -t 2 ]; then echo terminal; else echo pipe; fi >&2; cat"),
                CHILD_ERRORS_TERMINAL);
    bool available = access("/dev/ptmx", R_OK | W_OK) == 0;
    ck_assert_str_eq(read_line(child.errors), available ? "terminal\n" : "pipe\n");
    child_stop(&child, AMPLE_NS);
}
