/* What is particular to a board among remote machines. */
#include "runner/targets/ssh/board.h"

#include "base/file.h"

#include <stdlib.h>

/* Any user can make a folder of that name first. */
#define IS_OURS "[ -O %w ] && [ ! -L %w ]"
#define FOREIGN "perfgate-folder-is-foreign"
#define CUT "perfgate-file-is-cut"
#define THEN "(%s\n) || echo " CUT

/* What may still be on its way when ssh has taken the last byte. */
#define UNDERWAY_BYTES (4 * MIB)

/*
 * Dropbear lets only 24 KiB of a session be on their way, which is 1 MB a second at 20 ms. So there
 * a large file goes in parts, side by side.
 */
enum { MOST_PARTS = 20, SMALLEST_PART = 64 * KIB };

static bool check_written(struct remote *remote, const char *to, struct link_call *call,
                          struct error *error)
{
    if (strstr(buffer_text(&call->output), FOREIGN))
        return fail_system(error,
                           "%s on the board is a link, or belongs to another user; remove it, or "
                           "give the target another folder",
                           remote->folder);
    if (strstr(buffer_text(&call->output), CUT))
        return remote_fail_as_cut(remote, error);
    return call->status == 0 ||
           fail_system(error,
                       "could not write %s in %s: %.*s; free some space on the board, or give the "
                       "target a folder on a larger disk",
                       path_name(to), remote->folder, SPAN_ARGS(link_last_words(&call->output)));
}

/* A small image may have no sftp, scp or dd that can seek. */
static bool push_parts(struct remote *remote, struct span content, size_t count, const char *to,
                       const char *then, struct error *error)
{
    struct link_call calls[MOST_PARTS + 1] = {0};
    struct buffer joining = {0};
    string_list scripts = {0};
    char *folder = path_parent(to);
    for (size_t i = 0; i < count; i++) {
        struct span part = {content.data ? content.data : "", content.length / (count - i)};
        span_skip(&content, part.length);
        calls[i] = (struct link_call){.input = part,
                                      .extra_ns = (int64_t)MIN(part.length, UNDERWAY_BYTES) *
                                                  NS_FOR_EACH_BYTE};
        calls[count].extra_ns += (int64_t)part.length * NS_FOR_EACH_BYTE;
        char *name =
            i == 0 ? xstrdup(to) : xprintf("%s/incoming/perfgate-part-%zu", remote->folder, i);
        strings_take(&scripts, script_of("mkdir -p -m 700 %w || exit; " IS_OURS
                                         " || { echo " FOREIGN "; exit; }\n"
                                         "mkdir -p %w && cat >%w || exit\n" THEN,
                                         remote->folder, remote->folder, remote->folder, folder,
                                         name, count == 1 ? then : "true"));
        if (i > 0)
            script_add(&joining, "cat %w >>%w && rm %w || exit\n", name, to, name);
        free(name);
    }
    bool pushed =
        link_scripts(&remote->link, (const char *const *)scripts.items, calls, count, error);
    for (size_t i = 0; i < count; i++)
        pushed = pushed && check_written(remote, to, &calls[i], error);
    if (pushed && count > 1)
        pushed = link_script(&remote->link, &calls[count], error, "%s" THEN, joining.data, then) &&
                 check_written(remote, to, &calls[count], error);
    for (size_t i = 0; i <= count; i++)
        buffer_release(&calls[i].output);
    buffer_release(&joining);
    strings_release(&scripts);
    free(folder);
    return pushed;
}

static bool push(struct remote *remote, const char *from, const char *to, int64_t size,
                 const char *check, struct error *error)
{
    struct span content = {0};
    int64_t parts =
        *json_text(remote->facts, "dropbear") ? MIN(size / SMALLEST_PART, MOST_PARTS) : 1;
    bool pushed =
        remote_check_lock(remote, error) && file_map(from, &content, error) &&
        push_parts(remote, content, (size_t)MAX(parts, 1), to, check ? check : "true", error);
    file_unmap(&content);
    return pushed;
}

static bool pull(struct remote *remote, const char *from, const char *to, int64_t size,
                 struct error *error)
{
    size = MIN(MAX(size, 0), INT32_MAX);
    struct link_call call = {.extra_ns = size * NS_FOR_EACH_BYTE, .extra_bytes = (size_t)size};
    bool pulled = link_script(&remote->link, &call, error, "cat %w", from) &&
                  file_write(to, buffer_span(&call.output), error);
    buffer_release(&call.output);
    return pulled;
}

/* The linker may complain of a harmless thing, so its words are held until the agent has ended. */
static bool start_agent(struct remote *remote, struct error *error)
{
    struct agent *agent = &remote->link.agent;
    struct buffer said = {0};
    bool started = link_start(&remote->link, &agent->session, &said, error,
                              "unset " SPARES_VARIABLE "; export " SCRIPT_MARK
                              "; exec 3>&1; said=$(%w " AGENT_ARGUMENT " 2>&1 >&3 3>&-); "
                              "printf '%s\\n' \"exit status $?: $said\"",
                              remote->probe, "%s");
    struct span news = span_of(buffer_text(&said));
    started =
        started &&
        (span_take(&news, AGENT_GREETING) ||
         fail_system(
             error,
             "perfgate's benchmark program (the probe) cannot start on this board (%.*s); %s",
             SPAN_ARGS(link_last_words(&said)),
             span_contains(news, "status 126")
                 ? "if the board's disk is mounted noexec, give the target another folder"
                 : "build a probe for the board from this perfgate's source, as "
                   "docs/reference/boards.md shows, and give its path as the target's probe"));
    if (started)
        agent_open(agent, news, remote->link.timeout_ns);
    else
        agent_close(agent);
    buffer_release(&said);
    return started;
}

static bool set_up(struct remote *remote, struct error *error)
{
    return remote_deliver_probe(remote, hardware_probe(&((struct board *)remote)->hardware, error),
                                error) &&
           start_agent(remote, error);
}

/* Nothing but files and processes is ever changed on a board. */
static bool put_back(struct remote *remote, bool with_files, struct error *error)
{
    char *guard = script_of(IS_OURS " || exit\n", remote->folder, remote->folder);
    bool ended = remote_tidy(remote, guard, 0, with_files, error);
    free(guard);
    return ended;
}

static const struct remote_kind board_kind = {
    .noun = "board",
    .link = &ssh_link,
    .lock_folder = "/tmp/perfgate-lock",
    .steadier_link = "give the board a network cable and a good power supply",
    .push = push,
    .pull = pull,
    .set_up = set_up,
    .put_back = put_back,
};

static bool read_sensors(void *link, const char *script, struct buffer *output, struct error *error)
{
    return link_do(link, "read the board's sensors", output, error, "%s", script);
}

struct board *board_new(const char *host, const json_t *entry)
{
    struct board *board = xcalloc(1, sizeof *board);
    remote_init(&board->remote, &board_kind, host, entry);
    board->hardware = (struct hardware){
        .name = host, .entry = entry, .run = read_sensors, .link = &board->remote.link};
    return board;
}

void board_free(void *state)
{
    struct board *board = state;
    board_disconnect(board);
    remote_free_members(&board->remote);
    hardware_release(&board->hardware);
    free(board);
}
