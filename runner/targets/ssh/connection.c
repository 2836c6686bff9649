/* Calls to the user's own ssh, over one connection. How it checks host keys is left to them. */
#include "runner/targets/ssh/board.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/units.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

/*
 * The same for every call, and one line that any login shell can run. The script comes on the
 * input, where no server limits its length. Until it has come, the shell is marked as ours to end.
 * Its first line tells that it waits. The name of the connection follows, as $0.
 */
#define COMMAND             \
    "exec env " SCRIPT_MARK \
    " sh -c 'echo; IFS= read -r script && eval \"$(printf %b \"$script\")\"'"

/* A socket's path holds 107 bytes, and ssh adds 17 to it. */
enum { LONGEST_TEMPORARY_FOLDER = 60 };

static const struct {
    const char *sign, *remedy; /* the second is a script_add() text, in which each %w is the host */
    bool is_final;
} complaints[] = {
    {"HOST IDENTIFICATION HAS CHANGED",
     "the board's host key has changed; if you reinstalled the board, run 'ssh %w', which says how "
     "to replace the key",
     true},
    {"Host key verification failed",
     "ssh does not know the board's host key; run 'ssh %w' once, and accept the key if it is the "
     "board's, or in CI add it to ~/.ssh/known_hosts",
     true},
    {"Permission denied (",
     "the board refused your key, and perfgate types no password; run 'ssh-copy-id %w', and "
     "'ssh-add' if the key has a passphrase",
     true},
    {"Too many authentication failures",
     "the board refused your keys; name the right one for %w as IdentityFile in ~/.ssh/config, "
     "with IdentitiesOnly yes",
     true},
    {"", "ssh could not connect; check that the board is on, and that 'ssh %w true' works", false},
};

/* What the user's config says of terminals, commands and forwarding is for their own logins. */
static void add_arguments(const struct board *board, const char *const *own, string_list *arguments)
{
    for (const char *const *word =
             CHOICES("-T", "-a", "-x", "-oBatchMode=yes", "-oLogLevel=ERROR",
                     "-oRemoteCommand=none", "-oPermitLocalCommand=no", "-oClearAllForwardings=yes",
                     "-oControlPersist=no", "-S", board->socket);
         *word; word++)
        strings_add(arguments, *word);
    for (; *own; own++)
        strings_add(arguments, *own);
    strings_add(arguments, "--");
    strings_add(arguments, board->remote.link.serial);
}

void board_disconnect(struct board *board)
{
    link_drop_spares(&board->remote.link);
    child_stop(&board->master, 0);
    if (!board->socket)
        return;
    char *folder = path_parent(board->socket);
    folder_remove(folder);
    free(folder);
    set_text(&board->socket, NULL);
}

/* ssh gives % and $ in the path a meaning. */
static bool choose_socket(struct board *board, struct error *error)
{
    const char *base = env_or("TMPDIR", "");
    if (*base != '/' || strlen(base) > LONGEST_TEMPORARY_FOLDER || strpbrk(base, "%$"))
        base = "/tmp";
    char *folder = path_join(base, "perfgate-XXXXXX");
    if (mkdtemp(folder))
        board->socket = path_join(folder, "ssh");
    else
        fail_system(error,
                    "cannot make a folder in '%s': %s; set TMPDIR to another, with a short path",
                    base, strerror(errno));
    free(folder);
    return board->socket != NULL;
}

bool board_connect(struct board *board, struct error *error)
{
    board_disconnect(board);
    if (!choose_socket(board, error))
        return false;
    /* It notices a dead link in the middle of a long push. */
    char *alive = xprintf("-oServerAliveInterval=%lld",
                          (long long)MAX(board->remote.link.timeout_ns / NS_PER_S / 3, 1));
    string_list arguments = {0};
    add_arguments(board, CHOICES("-oControlMaster=yes", "-N", alive), &arguments);
    bool started = link_spawn(&board->remote.link, &arguments, &board->master, error);
    strings_release(&arguments);
    free(alive);
    return started;
}

static bool is_running(const struct child *child)
{
    siginfo_t ended = {0};
    return child->pid > 0 &&
           waitid(P_PID, (id_t)child->pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ended.si_pid == 0;
}

static bool fail_to_connect(struct board *board, struct buffer *said, struct error *error)
{
    struct link *link = &board->remote.link;
    size_t row = 0;
    while (!strstr(buffer_text(said), complaints[row].sign))
        row++;
    char *remedy = script_of(complaints[row].remedy, link->serial);
    struct span rest = link_last_words(said), line = {0};
    while (span_take_line(&rest, &line) &&
           !(row > 0 && complaints[row].is_final && span_contains(line, complaints[row].sign)))
        continue;
    link->is_refused = complaints[row].is_final;
    link_fail(link, error, "%s\n%.*s", remedy, SPAN_ARGS(line));
    if (link->transcript)
        buffer_printf(link->transcript, "\n%s", buffer_text(said));
    free(remedy);
    board_disconnect(board);
    return false;
}

/* The socket appears once the login is done. */
static bool await_connection(struct board *board, struct error *error)
{
    const struct link *link = &board->remote.link;
    int64_t deadline_ns = clock_now_ns() + link->timeout_ns;
    struct buffer said = {0};
    bool is_late = false;
    while (path_is_vacant(board->socket) && is_running(&board->master) && !is_late &&
           (!interrupted() || link->ignores_interrupts)) {
        clock_sleep_ns(2 * NS_PER_MS);
        is_late = clock_now_ns() >= deadline_ns;
    }
    child_read_some(board->master.errors, &said);
    if (is_late)
        buffer_printf(&said, "no answer came within %s",
                      format_duration((double)link->timeout_ns).text);
    bool is_connected = !path_is_vacant(board->socket) || fail_to_connect(board, &said, error);
    buffer_release(&said);
    return is_connected;
}

static void add_as_one_line(struct buffer *line, const char *text)
{
    for (; *text; text++) {
        if (*text == '\n' || *text == '\\')
            buffer_add_text(line, *text == '\n' ? "\\n" : "\\\\");
        else
            buffer_add_char(line, *text);
    }
    buffer_add_char(line, '\n');
}

/* A connection on which a call has failed may hang, so the next call does not trust it. */
static bool call_shell(struct link *link, const char *script, string_list *arguments,
                       struct buffer *input, struct error *error)
{
    struct board *board = (struct board *)((char *)link - offsetof(struct board, remote.link));
    bool has_ended =
        board->master.pid <= 0 || (board->was_connected && !is_running(&board->master));
    if (((link->broken || has_ended) && !board_connect(board, error)) ||
        !(board->was_connected = await_connection(board, error)))
        return false;
    add_arguments(board, CHOICES("-oControlMaster=no"), arguments);
    char *folder = path_parent(board->socket);
    strings_take(arguments, xprintf("%s %s", COMMAND, path_name(folder)));
    free(folder);
    /* The lock is known by its command line. */
    char *whole = script_of(
        "unset " SCRIPT_VARIABLE "; export " SPARES_VARIABLE "=$0; exec sh -c %w", script);
    add_as_one_line(input, whole);
    free(whole);
    return true;
}

const struct link_kind ssh_link = {
    .name = "ssh",
    .remedy = "install OpenSSH's client, or give its path as the target's ssh",
    .has_logins = true,
    .call_shell = call_shell,
};
