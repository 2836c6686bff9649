#include "base/git.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/secrets.h"
#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Git LFS says nothing while it downloads. */
#define PATIENCE_NS (1800 * NS_PER_S)
#define KEPT_OUTPUT (64 * KIB)
enum { LONGEST_COMPLAINT = 600, NOT_FOUND = 127 << 8 };

static bool start(struct child *child, struct git_call call, struct error *error)
{
    const char *const before[] = {
        "env", "GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=0", "git", "-C", call.folder};
    VECTOR(const char *) words = {0};
    for (size_t i = 0; i < COUNT_OF(before); i++)
        *vector_push(&words) = before[i];
    for (const char *const *word = call.arguments; *word; word++)
        *vector_push(&words) = *word;
    *vector_push(&words) = NULL;
    bool started = child_start(child, words.items, CHILD_ERRORS_PIPE, error);
    free(words.items);
    if (!started)
        return false;
    /* A git that has already given up says why on its own. */
    void (*usual)(int) = signal(SIGPIPE, SIG_IGN);
    file_write_all(child->input, call.input);
    signal(SIGPIPE, usual);
    close(child->input);
    child->input = -1;
    return true;
}

static bool drain(const struct child *child, int descriptor, struct buffer *texts,
                  struct error *error)
{
    struct pollfd streams[] = {{.fd = child->output, .events = POLLIN},
                               {.fd = child->errors, .events = POLLIN}};
    int64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    while (streams[0].fd >= 0 || streams[1].fd >= 0) {
        if (interrupted() || clock_now_ns() > deadline_ns)
            return fail_system(error, "git did not finish; check the network, and try again");
        poll(streams, COUNT_OF(streams), 100);
        for (size_t i = 0; i < COUNT_OF(streams); i++) {
            if (streams[i].fd >= 0 && !child_read_some(streams[i].fd, &texts[i]))
                streams[i].fd = -1;
        }
        if (descriptor && !file_write_all(descriptor, (struct span){texts->data, texts->length}))
            return fail_system(error, "cannot write git's output: %s; check the free space",
                               strerror(errno));
        for (size_t i = 0; i < COUNT_OF(streams); i++)
            buffer_set_length(&texts[i],
                              descriptor && i == 0 ? 0 : MIN(texts[i].length, KEPT_OUTPUT));
    }
    return true;
}

/* On one line. An address may hold a password or a signature, so it is left out. */
static void complain(struct buffer *said, int status, struct error *error)
{
    struct buffer line = {0};
    secrets_redact(said);
    struct span rest = {said->data, said->length}, word;
    while (line.length < LONGEST_COMPLAINT && span_take_word(&rest, &word)) {
        buffer_separate(&line, " ");
        text_add_printable(&line, span_contains(word, "://") ? span_of("(address)") : word);
    }
    if (line.length == 0)
        child_describe_end(&line, status);
    if (status == NOT_FOUND)
        fail_system(error, "git is not installed; install it");
    fail_input(error, "git: %s", line.data);
    buffer_release(&line);
}

char *git_run(struct git_call call, struct error *error)
{
    struct child child;
    struct buffer texts[2] = {{0}};
    if (!start(&child, call, error))
        return NULL;
    bool drained = drain(&child, call.descriptor, texts, error);
    int status = child_stop(&child, drained ? 5 * NS_PER_S : 0);
    if (drained && status != 0)
        complain(&texts[1], status, error);
    struct span output = span_of(buffer_text(texts));
    output.length -= span_ends_with(output, "\n");
    char *answer = drained && status == 0 ? xstrndup(output.data, output.length) : NULL;
    buffer_release(&texts[0]);
    buffer_release(&texts[1]);
    return answer;
}

char *git_commit_of(const char *folder, const char *revision, struct error *error)
{
    char *as_commit = xprintf("%s^{commit}", revision);
    const char *const arguments[] = {"rev-parse", "--verify", "--end-of-options", as_commit, NULL};
    char *commit = git_run((struct git_call){.folder = folder, .arguments = arguments}, error);
    free(as_commit);
    return commit;
}
