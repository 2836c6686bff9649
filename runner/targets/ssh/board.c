/* What is particular to a board among remote machines. */
#include "runner/targets/ssh/board.h"

#include "base/file.h"

#include <stdlib.h>

/* Any user can make a folder of that name first. */
#define IS_OURS "[ -O %w ] && [ ! -L %w ]"

/* A small image may have no sftp or scp. */
static bool push(struct remote *remote, const char *from, const char *to, int64_t size,
                 struct error *error)
{
    struct link_call call = {.extra_ns = MAX(size, 0) * NS_FOR_EACH_BYTE};
    struct buffer script = {0};
    char *folder = path_parent(to), *what = xprintf("write '%s'", path_name(to));
    script_add(&script, "mkdir -p %w && cat >%w", folder, to);
    bool pushed =
        file_map(from, &call.input, error) && remote_write(remote, what, script.data, &call, error);
    file_unmap(&call.input);
    buffer_release(&call.output);
    buffer_release(&script);
    free(folder);
    free(what);
    return pushed;
}

static bool pull(struct remote *remote, const char *from, const char *to, int64_t size,
                 struct error *error)
{
    size = MIN(MAX(size, 0), INT32_MAX);
    struct link_call call = {.extra_ns = size * NS_FOR_EACH_BYTE, .extra_bytes = (size_t)size};
    struct buffer script = {0};
    script_add(&script, "cat %w", from);
    bool pulled = link_script(&remote->link, script.data, &call, error) &&
                  file_write(to, (struct span){call.output.data, call.output.length}, error);
    buffer_release(&call.output);
    buffer_release(&script);
    return pulled;
}

static bool make_folder(struct remote *remote, struct error *error)
{
    const char *folder = remote->folder;
    struct buffer script = {0};
    struct link_call call = {0};
    script_add(&script, "mkdir -p -m 700 %w || exit; " IS_OURS " || echo foreign", folder, folder,
               folder);
    bool made = remote_write(remote, "make a folder", script.data, &call, error) &&
                (!strstr(buffer_text(&call.output), "foreign") ||
                 fail_system(error,
                             "%s is a link, or belongs to another user; remove it, or give the "
                             "target another folder",
                             folder));
    buffer_release(&call.output);
    buffer_release(&script);
    return made;
}

/* The linker may complain of a harmless thing, so its words are held until the agent has ended. */
static bool start_agent(struct remote *remote, struct error *error)
{
    struct agent *agent = &remote->link.agent;
    struct buffer script = {0}, said = {0};
    script_add(&script,
               "export " SCRIPT_MARK "; exec 3>&1; said=$(%w " AGENT_ARGUMENT " 2>&1 >&3 3>&-); "
               "printf '%s\\n' \"exit status $?: $said\"",
               remote->probe, "%s");
    bool started = link_start(&remote->link, script.data, &agent->session, &said, error);
    struct span news = span_of(buffer_text(&said));
    started = started &&
              (span_take(&news, AGENT_GREETING) ||
               fail_system(error, "the probe cannot start on this board (%.*s); %s",
                           SPAN_ARGS(link_last_words(&said)),
                           span_contains(news, "status 126")
                               ? "if its disk is mounted noexec, give the target another folder"
                               : "build one for it from this perfgate's source, as docs/boards.md "
                                 "shows, and name that as the target's probe"));
    if (started)
        agent_open(agent, news, remote->link.timeout_ns);
    else
        agent_close(agent);
    buffer_release(&script);
    buffer_release(&said);
    return started;
}

static bool set_up(struct remote *remote, struct error *error)
{
    return make_folder(remote, error) &&
           remote_deliver_probe(remote, hardware_probe(&((struct board *)remote)->hardware, error),
                                error) &&
           start_agent(remote, error);
}

/* Nothing but files and processes is ever changed on a board. */
static bool put_back(struct remote *remote, bool with_files, struct error *error)
{
    struct buffer guard = {0};
    script_add(&guard, IS_OURS " || exit\n", remote->folder, remote->folder);
    bool ended = remote_tidy(remote, guard.data, 0, with_files, error);
    buffer_release(&guard);
    return ended;
}

static const struct remote_kind board_kind = {
    .noun = "board",
    .link = &ssh_link,
    .lock_folder = "/tmp/perfgate-lock",
    .steadier_link = "give it a network cable and a good power supply",
    .more_room = "free some space on the board, or give the target a folder on a larger disk",
    .push = push,
    .pull = pull,
    .set_up = set_up,
    .put_back = put_back,
};

static bool read_sensors(void *link, const char *script, struct buffer *output, struct error *error)
{
    return link_do(link, "read its sensors", script, output, error);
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
    remote_free_members(&board->remote);
    hardware_release(&board->hardware);
    board_disconnect(board);
    free(board);
}
