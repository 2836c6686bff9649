#include "runner/remote/link.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_OUTPUT (16 * MIB)
#define SENTINEL "\nperfgate-script-ended "
#define LOGIN_ENDS "perfgate-logged-in"

enum { TAIL_BYTES = 256, MOMENT_MS = 50 };

static void script_add_list(struct buffer *script, const char *text, va_list arguments)
{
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
}

static char *compose(const char *text, va_list arguments)
{
    struct buffer script = {0};
    script_add_list(&script, text, arguments);
    return buffer_detach(&script);
}

void script_add(struct buffer *script, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    script_add_list(script, text, arguments);
    va_end(arguments);
}

char *script_of(const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    char *script = compose(text, arguments);
    va_end(arguments);
    return script;
}

bool link_fail(struct link *link, struct error *error, const char *format, ...)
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

bool link_spawn(const struct link *link, const string_list *arguments, struct child *child,
                struct error *error)
{
    VECTOR(const char *) words = {0};
    *vector_push(&words) = link->program;
    for (size_t i = 0; i < arguments->count; i++)
        *vector_push(&words) = arguments->items[i];
    for (size_t i = 0; link->transcript && i < words.count; i++)
        buffer_printf(link->transcript, "%s%s", i ? " " : "\n$ ", words.items[i]);
    *vector_push(&words) = NULL;
    struct error failure = {0};
    bool started = child_start(child, words.items, CHILD_ERRORS_PIPE, &failure);
    free(words.items);
    return started || fail_system(error, "%s; %s", failure.message, link->kind->remedy);
}

struct span link_last_words(const struct buffer *text)
{
    struct span all = span_trim((struct span){buffer_text(text), text->length});
    span_skip(&all, all.length - MIN(all.length, 4 * TAIL_BYTES));
    return all;
}

/* Past the limit only the tail is renewed, where the sentinel will be. True if any was lost. */
static bool bound(struct buffer *output, size_t extra_bytes)
{
    size_t kept = KEPT_OUTPUT + extra_bytes;
    if (output->length <= kept + TAIL_BYTES)
        return false;
    memmove(output->data + kept, output->data + output->length - TAIL_BYTES, TAIL_BYTES);
    buffer_set_length(output, kept + TAIL_BYTES);
    return true;
}

static bool take_sentinel(struct link_call *call)
{
    struct span rest = buffer_span(&call->output), after = {0};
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

enum ending { GOES_ON, ENDED, HAD_ENOUGH, GAVE_UP };

/* One run of the link's program. */
struct talk {
    struct link *link;
    struct link_call *call;
    struct child child;
    struct buffer opening; /* what it is given before the call's own input */
    struct span unsent[2];
    struct buffer complaints;
    bool is_logging_in;
    bool ends_at_sentinel;
    enum ending ending;
    int64_t since_ns; /* when it started, or last took input: a slow link is not a dead one */
};

static bool is_overdue(struct link *link, const struct link_call *call, int64_t start_ns,
                       struct error *error)
{
    int64_t allowed_ns = link->timeout_ns + call->extra_ns;
    if (interrupted() && !link->ignores_interrupts)
        return !fail_system(error, "interrupted");
    return clock_now_ns() - start_ns >= allowed_ns &&
           !link_fail(link, error, "%s did not answer within %s", link->kind->name,
                      format_duration((double)allowed_ns).text);
}

static bool has_unsent(const struct talk *talk)
{
    return talk->unsent[0].length + talk->unsent[1].length > 0;
}

/* Give it what input it will take. False if it has said nothing meanwhile, and may take more. */
static bool feed(struct talk *talk)
{
    struct child *child = &talk->child;
    struct span *unsent = &talk->unsent[talk->unsent[0].length == 0];
    if (unsent->length == 0)
        return true;
    struct pollfd streams[] = {{.fd = child->input, .events = POLLOUT},
                               {.fd = child->output, .events = POLLIN},
                               {.fd = child->errors, .events = POLLIN}};
    poll(streams, COUNT_OF(streams), MOMENT_MS);
    fcntl(child->input, F_SETFL, O_NONBLOCK);
    ssize_t count = write(child->input, unsent->data, unsent->length);
    fcntl(child->input, F_SETFL, 0);
    span_skip(unsent, streams[0].revents & POLLERR ? unsent->length : (size_t)MAX(count, 0));
    if (count > 0)
        talk->since_ns = clock_now_ns();
    if (talk->call->input.data && !has_unsent(talk))
        child_give_input(child, *unsent);
    return streams[1].revents || streams[2].revents;
}

static void drop_login(struct talk *talk)
{
    struct buffer *output = &talk->call->output;
    struct span rest = {output->data, output->length};
    talk->is_logging_in = !span_take_through(&rest, LOGIN_ENDS "\n");
    size_t kept = talk->is_logging_in ? MIN(output->length, TAIL_BYTES) : rest.length;
    buffer_drop_front(output, output->length - kept);
}

static enum ending step(struct talk *talk, struct error *error)
{
    struct link_call *call = talk->call;
    if (is_overdue(talk->link, call, talk->since_ns, error))
        return GAVE_UP;
    if (!feed(talk))
        return GOES_ON;
    bool is_open = child_read_both(&talk->child, &call->output, &talk->complaints);
    bound(&talk->complaints, 0);
    if (talk->is_logging_in)
        drop_login(talk);
    call->was_cut |= bound(&call->output, call->extra_bytes);
    struct span output = buffer_span(&call->output);
    if (!talk->is_logging_in && (call->has_enough ? call->has_enough(call->context, output)
                                                  : talk->ends_at_sentinel && take_sentinel(call)))
        return HAD_ENOUGH;
    return is_open ? GOES_ON : ENDED;
}

static enum ending collect(struct talk *talk, struct error *error)
{
    talk->since_ns = clock_now_ns();
    while (talk->ending == GOES_ON)
        talk->ending = step(talk, error);
    return talk->ending;
}

/* Leaves the program's wait status in the call, unless that had enough. */
static enum ending finish(struct talk *talk, struct error *error)
{
    struct link *link = talk->link;
    struct error failure = {0};
    enum ending ending = collect(talk, &failure);
    int status = child_stop(&talk->child, ending == ENDED ? link->timeout_ns : 0);
    if (ending != HAD_ENOUGH)
        talk->call->status = status;
    if (link->transcript)
        buffer_printf(link->transcript, "\n%s%s%s", buffer_text(&talk->call->output),
                      buffer_text(&talk->complaints), failure.message);
    if (failure.kind)
        fail_system(error, "%s", failure.message);
    return ending;
}

static void talk_release(struct talk *talk)
{
    buffer_release(&talk->opening);
    buffer_release(&talk->complaints);
}

bool link_command(struct link *link, const char *verb, const string_list *arguments,
                  struct link_call *call, struct error *error)
{
    struct talk talk = {.link = link, .call = call};
    buffer_set_length(&call->output, 0);
    bool done = link_spawn(link, arguments, &talk.child, error) &&
                finish(&talk, error) != GAVE_UP &&
                (call->status == 0 ||
                 link_fail(link, error, "%s %s failed: %.*s", link->kind->name, verb,
                           SPAN_ARGS(link_last_words(talk.complaints.length ? &talk.complaints
                                                                            : &call->output))));
    talk_release(&talk);
    return done;
}

bool link_add_spares(struct link *link, size_t count, struct error *error)
{
    if (!link->kind->has_logins)
        return true;
    string_list arguments = {0};
    struct buffer unused = {0};
    bool added = link->kind->call_shell(link, "", &arguments, &unused, error);
    for (size_t i = 0; i < count && added; i++)
        added = link_spawn(link, &arguments, vector_push(&link->spares), error);
    int64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < link->spares.count && added; i++) {
        struct pollfd login = {.fd = link->spares.items[i].output, .events = POLLIN};
        while (added && poll(&login, 1, MOMENT_MS) <= 0)
            added = !is_overdue(link, &(struct link_call){0}, start_ns, error);
    }
    if (!added)
        link_drop_spares(link);
    strings_release(&arguments);
    buffer_release(&unused);
    return added;
}

void link_drop_spares(struct link *link)
{
    while (link->spares.count > 0)
        child_stop(&link->spares.items[--link->spares.count], 0);
}

static bool start_shell(struct talk *talk, const char *script, struct error *error)
{
    struct link *link = talk->link;
    string_list arguments = {0};
    talk->is_logging_in = link->kind->has_logins;
    char *whole = xprintf("%s%s", talk->is_logging_in ? "echo " LOGIN_ENDS "; " : "", script);
    bool started = link->kind->call_shell(link, whole, &arguments, &talk->opening, error);
    if (started && link->spares.count > 0)
        talk->child = link->spares.items[--link->spares.count];
    else if (started)
        started = link_spawn(link, &arguments, &talk->child, error);
    talk->unsent[0] = buffer_span(&talk->opening);
    talk->unsent[1] = talk->call->input;
    talk->since_ns = clock_now_ns();
    if (link->transcript && talk->opening.length > 0)
        buffer_printf(link->transcript, "\n%s", script);
    strings_release(&arguments);
    free(whole);
    return started;
}

static bool fail_as_dropped(struct talk *talk, struct error *error)
{
    /* An account that may run no commands, such as one for sftp, says so on its output. */
    const struct buffer *said = talk->is_logging_in && talk->complaints.length == 0
                                    ? &talk->call->output
                                    : &talk->complaints;
    return said->length
               ? link_fail(talk->link, error, "the connection failed: %.*s",
                           SPAN_ARGS(link_last_words(said)))
               : link_fail(talk->link, error, "the connection dropped in the middle of a command");
}

void link_script_ahead(struct link *link, const char *script)
{
    link->agent.ahead = channel_start(&link->agent, USE_SCRIPT, script).number;
    link->agent.script_ahead = script;
}

static bool ask_agent(struct link *link, const char *script, struct link_call *call,
                      struct error *error)
{
    struct agent *agent = &link->agent;
    struct channel channel = {agent, agent->ahead};
    if (!agent->script_ahead || strcmp(script, agent->script_ahead) != 0 ||
        agent->ahead != agent->last_channel) {
        channel_stop(&channel, 0);
        channel = channel_start(agent, USE_SCRIPT, script);
    }
    agent->script_ahead = NULL;
    struct frame news = {0};
    buffer_set_length(&call->output, 0);
    for (int64_t start_ns = clock_now_ns(); news.kind != FRAME_END;) {
        if (is_overdue(link, call, start_ns, error) ||
            !(channel_receive(channel, AGENT_PERIOD_NS / 10, &news) ||
              link_fail(link, error, "the connection dropped in the middle of a command")))
            break;
        buffer_add(&call->output, news.bytes.data, news.bytes.length);
        call->was_cut |= bound(&call->output, call->extra_bytes);
    }
    channel_stop(&channel, 0);
    if (link->transcript)
        buffer_printf(link->transcript, "\n(by the agent)\n%s\n%s", script,
                      buffer_text(&call->output));
    call->status = WIFEXITED((int)news.number) ? WEXITSTATUS((int)news.number) : UINT8_MAX;
    return news.kind == FRAME_END;
}

static bool start_script(struct talk *talk, const char *script, struct error *error)
{
    struct link_call *call = talk->call;
    struct buffer whole = {0};
    /* A call that we end is a single program, so that the hang-up reaches it. */
    script_add(&whole,
               call->has_enough ? "%sexec %s 2>&1%s"
                                : "%ssh -c %w 2>&1%s; echo \"" SENTINEL "$?.\"",
               talk->link->marks_scripts ? "export " SCRIPT_MARK "; " : "", script,
               call->input.data ? "" : " </dev/null");
    buffer_set_length(&call->output, 0);
    talk->ends_at_sentinel = talk->link->kind->has_logins;
    bool started = start_shell(talk, whole.data, error);
    buffer_release(&whole);
    return started;
}

static bool feed_all(struct talk *talks, size_t count, struct error *error)
{
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (struct talk *talk = talks; talk < talks + count; talk++) {
            if (talk->ending != GOES_ON || !has_unsent(talk))
                continue;
            goes_on = true;
            if ((talk->ending = step(talk, error)) == GAVE_UP)
                return false;
        }
    }
    return true;
}

bool link_scripts(struct link *link, const char *const *scripts, struct link_call *calls,
                  size_t count, struct error *error)
{
    struct talk *talks = xcalloc(count, sizeof *talks);
    /* With two more for the calls that follow. */
    bool ended =
        count == 1 || count <= link->spares.count || link_add_spares(link, count + 2, error);
    for (size_t i = 0; i < count && ended; i++) {
        talks[i] = (struct talk){.link = link, .call = &calls[i]};
        ended = start_script(&talks[i], scripts[i], error);
    }
    ended = ended && feed_all(talks, count, error);
    for (struct talk *talk = talks; talk < talks + count; talk++) {
        enum ending ending = ended ? finish(talk, error) : GAVE_UP;
        ended = ending == HAD_ENOUGH ||
                (ending == ENDED && (take_sentinel(talk->call) || fail_as_dropped(talk, error)));
        child_stop(&talk->child, 0);
        talk_release(talk);
    }
    free(talks);
    return ended;
}

/* Takes over the script. */
static bool run_script(struct link *link, char *script, struct link_call *call, struct error *error)
{
    bool ended = link->agent.session.pid > 0 && !call->input.data
                     ? ask_agent(link, script, call, error)
                     : link_scripts(link, (const char *const *)&script, call, 1, error);
    free(script);
    return ended;
}

bool link_script(struct link *link, struct link_call *call, struct error *error, const char *script,
                 ...)
{
    va_list arguments;
    va_start(arguments, script);
    bool ended = run_script(link, compose(script, arguments), call, error);
    va_end(arguments);
    return ended;
}

bool link_do(struct link *link, const char *what, struct buffer *output, struct error *error,
             const char *script, ...)
{
    va_list arguments;
    va_start(arguments, script);
    struct link_call call = {0};
    bool done = run_script(link, compose(script, arguments), &call, error) &&
                (call.status == 0 || fail_system(error, "could not %s: %.*s", what,
                                                 SPAN_ARGS(link_last_words(&call.output))));
    va_end(arguments);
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

bool link_start(struct link *link, struct child *child, struct buffer *first_line,
                struct error *error, const char *script, ...)
{
    va_list arguments;
    va_start(arguments, script);
    char *whole = compose(script, arguments);
    va_end(arguments);
    struct link_call call = {.has_enough = has_line};
    struct talk talk = {.link = link, .call = &call};
    enum ending ending = start_shell(&talk, whole, error) ? collect(&talk, error) : GAVE_UP;
    free(whole);
    if (ending == ENDED)
        fail_as_dropped(&talk, error);
    buffer_printf(first_line, "%s%s", buffer_text(&call.output),
                  link->kind->has_logins ? "" : buffer_text(&talk.complaints));
    if (ending != HAD_ENOUGH)
        child_stop(&talk.child, 0);
    *child = talk.child;
    buffer_release(&call.output);
    talk_release(&talk);
    return ending == HAD_ENOUGH;
}
