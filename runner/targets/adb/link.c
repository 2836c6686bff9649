#include "runner/targets/adb/link.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>
#include <unistd.h>

#define KEPT_OUTPUT (16 * MIB)
#define SENTINEL "\nperfgate-script-ended "

enum { TAIL_BYTES = 256 };

void script_add(struct buffer *script, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    for (struct span rest = span_of(text); rest.length > 0;) {
        if (span_take(&rest, "%w")) {
            text_add_shell_word(script, va_arg(arguments, const char *));
        } else if (span_take(&rest, "%s")) {
            buffer_add_text(script, va_arg(arguments, const char *));
        } else {
            buffer_add_char(script, *rest.data);
            span_skip(&rest, 1);
        }
    }
    va_end(arguments);
}

void script_add_timeout(struct buffer *script, int64_t timeout_ns)
{
    buffer_printf(script, "timeout -s KILL %lld ",
                  (long long)((timeout_ns + NS_PER_S - 1) / NS_PER_S));
}

bool script_timed_out(int status)
{
    enum { STATUS_TIMED_OUT = 124, STATUS_KILLED_UP_TO_ANDROID_9 = 136, STATUS_KILLED = 137 };
    return status == STATUS_TIMED_OUT || status == STATUS_KILLED_UP_TO_ANDROID_9 ||
           status == STATUS_KILLED;
}

bool adb_fail(struct adb_link *link, struct error *error, const char *format, ...)
{
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    link->broken = true;
    fail_system(error, "%s", buffer_text(&message));
    buffer_release(&message);
    return false;
}

static bool spawn(const struct adb_link *link, const char *const *arguments, struct child *child,
                  struct error *error)
{
    VECTOR(const char *) words = {0};
    *vector_push(&words) = link->program;
    if (link->serial) {
        *vector_push(&words) = "-s";
        *vector_push(&words) = link->serial;
    }
    for (; *arguments; arguments++)
        *vector_push(&words) = *arguments;
    for (size_t i = 0; link->transcript && i < words.count; i++)
        buffer_printf(link->transcript, "%s%s", i ? " " : "\n$ ", words.items[i]);
    *vector_push(&words) = NULL;
    struct error failure = {0};
    bool started = child_start(child, words.items, CHILD_ERRORS_PIPE, &failure);
    free(words.items);
    return started ||
           fail_system(error, "%s; install Android's platform tools, or give the target's adb",
                       failure.message);
}

static struct span trimmed(const struct buffer *text)
{
    struct span all = span_trim((struct span){buffer_text(text), text->length});
    span_skip(&all, all.length - MIN(all.length, 4 * TAIL_BYTES));
    return all;
}

enum ending { ENDED, HAD_ENOUGH, GAVE_UP };

/* Past the limit only the tail is renewed, where the sentinel will be. */
static void bound(struct buffer *output)
{
    if (output->length <= KEPT_OUTPUT + TAIL_BYTES)
        return;
    memmove(output->data + KEPT_OUTPUT, output->data + output->length - TAIL_BYTES, TAIL_BYTES);
    buffer_set_length(output, KEPT_OUTPUT + TAIL_BYTES);
}

static enum ending collect(struct adb_link *link, struct child *child, struct adb_call *call,
                           struct buffer *complaints, struct error *error)
{
    int64_t allowed_ns = link->timeout_ns + call->extra_ns,
            deadline_ns = clock_now_ns() + allowed_ns;
    for (bool is_open = true; is_open;) {
        if (interrupted() && !link->ignores_interrupts)
            fail_system(error, "interrupted");
        else if (clock_now_ns() >= deadline_ns)
            adb_fail(link, error, "adb did not answer within %s",
                     format_duration((double)allowed_ns).text);
        if (error->kind)
            return GAVE_UP;
        is_open = child_read_both(child, &call->output, complaints);
        call->was_cut |= call->output.length > KEPT_OUTPUT + TAIL_BYTES;
        bound(&call->output);
        bound(complaints);
        if (call->has_enough &&
            call->has_enough(call->context, (struct span){call->output.data, call->output.length}))
            return HAD_ENOUGH;
    }
    return ENDED;
}

/* Gives adb's wait status and its own complaints. */
static enum ending converse(struct adb_link *link, const char *const *arguments,
                            struct adb_call *call, struct buffer *complaints, struct error *error)
{
    struct child child;
    buffer_set_length(&call->output, 0);
    if (!spawn(link, arguments, &child, error))
        return GAVE_UP;
    struct error failure = {0};
    enum ending ending = collect(link, &child, call, complaints, &failure);
    call->status = child_stop(&child, ending == ENDED ? link->timeout_ns : 0);
    if (link->transcript)
        buffer_printf(link->transcript, "\n%s%s%s", buffer_text(&call->output),
                      buffer_text(complaints), failure.message);
    if (failure.kind)
        fail_system(error, "%s", failure.message);
    return ending;
}

bool adb_command(struct adb_link *link, const char *const *arguments, struct adb_call *call,
                 struct error *error)
{
    struct buffer complaints = {0};
    bool done = converse(link, arguments, call, &complaints, error) != GAVE_UP &&
                (call->status == 0 ||
                 adb_fail(link, error, "adb %s failed: %.*s", arguments[0],
                          SPAN_ARGS(trimmed(complaints.length ? &complaints : &call->output))));
    buffer_release(&complaints);
    return done;
}

static bool take_sentinel(struct adb_call *call)
{
    struct span rest = {call->output.data, call->output.length}, after = {0};
    span_skip(&rest, rest.length - MIN(rest.length, TAIL_BYTES));
    while (span_take_through(&rest, SENTINEL))
        after = rest;
    const char *end = after.data;
    int64_t status;
    if (!end || !span_take_integer(&after, &status) || !span_take(&after, "."))
        return false;
    call->status = (int)status;
    buffer_set_length(&call->output, (size_t)(end - call->output.data) - strlen(SENTINEL));
    return true;
}

static bool fail_as_dropped(struct adb_link *link, const struct buffer *complaints,
                            struct error *error)
{
    return complaints->length
               ? adb_fail(link, error, "the link failed: %.*s", SPAN_ARGS(trimmed(complaints)))
               : adb_fail(link, error, "the link dropped in the middle of a command");
}

bool adb_script(struct adb_link *link, const char *script, struct adb_call *call,
                struct error *error)
{
    struct buffer whole = {0};
    const char *mark = link->marks_scripts ? "export " SCRIPT_MARK "; " : "";
    /* A call that we end is a single program, so that the hang-up reaches it. */
    script_add(&whole,
               call->has_enough ? "%sexec %s 2>&1 </dev/null"
                                : "%ssh -c %w 2>&1 </dev/null; echo \"" SENTINEL "$?.\"",
               mark, script);
    struct buffer complaints = {0};
    enum ending ending =
        converse(link, (const char *const[]){"shell", whole.data, NULL}, call, &complaints, error);
    bool ended =
        ending == HAD_ENOUGH ||
        (ending == ENDED && (take_sentinel(call) || fail_as_dropped(link, &complaints, error)));
    buffer_release(&complaints);
    buffer_release(&whole);
    return ended;
}

bool adb_do(struct adb_link *link, const char *what, const char *script, struct buffer *output,
            struct error *error)
{
    struct adb_call call = {0};
    bool done = adb_script(link, script, &call, error) &&
                (call.status == 0 ||
                 fail_system(error, "could not %s: %.*s", what, SPAN_ARGS(trimmed(&call.output))));
    if (output)
        buffer_add(output, call.output.data, call.output.length);
    buffer_release(&call.output);
    return done;
}

static bool has_line(void *context, struct span output)
{
    (void)context;
    return span_contains(output, "\n");
}

bool adb_start(struct adb_link *link, const char *script, struct child *child,
               struct buffer *first_line, struct error *error)
{
    if (!spawn(link, (const char *const[]){"shell", script, NULL}, child, error))
        return false;
    struct adb_call call = {.has_enough = has_line};
    struct buffer complaints = {0};
    struct error failure = {0};
    enum ending ending = collect(link, child, &call, &complaints, &failure);
    if (ending == ENDED)
        fail_as_dropped(link, &complaints, &failure);
    buffer_printf(first_line, "%s%s", buffer_text(&call.output), buffer_text(&complaints));
    buffer_release(&call.output);
    buffer_release(&complaints);
    if (ending == HAD_ENOUGH)
        return true;
    child_stop(child, 0);
    return fail_system(error, "%s", failure.message);
}
