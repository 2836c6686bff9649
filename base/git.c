#include "base/git.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/secrets.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>

/* Git LFS says nothing while it downloads. */
#define PATIENCE_NS (1800 * NS_PER_S)
#define KEPT_COMPLAINT (64 * KIB)
#define LONGEST_OUTPUT (512 * MIB)
enum { LONGEST_COMPLAINT = 600, NOT_FOUND = 127 << 8 };

const char *const git_repository_variables[] = {"GIT_DIR",
                                                "GIT_WORK_TREE",
                                                "GIT_INDEX_FILE",
                                                "GIT_COMMON_DIR",
                                                "GIT_PREFIX",
                                                "GIT_OBJECT_DIRECTORY",
                                                NULL};

/* That of a removed submodule names a work tree that is gone, which stops every command. */
static bool is_store(const char *folder)
{
    char *head = path_join(folder, "HEAD"), *objects = path_join(folder, "objects");
    bool is = file_exists(head) && folder_exists(objects);
    free(objects);
    free(head);
    return is;
}

static bool start(struct child *child, struct git_call call, struct error *error)
{
    char *index = call.index ? xprintf("GIT_INDEX_FILE=%s", call.index) : NULL;
    /* Git LFS installs its hooks whenever it runs, even for `git status`. */
    const char *const before[] = {"GIT_TERMINAL_PROMPT=0",
                                  "GIT_LFS_SKIP_SMUDGE=0",
                                  index,
                                  "git",
                                  "-c",
                                  "core.hooksPath=/dev/null",
                                  "-C",
                                  call.folder,
                                  is_store(call.folder) ? "--work-tree=." : NULL};
    VECTOR(const char *) words = {0};
    *vector_push(&words) = "env";
    for (const char *const *name = git_repository_variables; *name; name++) {
        *vector_push(&words) = "-u";
        *vector_push(&words) = *name;
    }
    for (size_t i = 0; i < COUNT_OF(before); i++) {
        if (before[i])
            *vector_push(&words) = before[i];
    }
    for (const char *const *word = call.arguments; *word; word++)
        *vector_push(&words) = *word;
    *vector_push(&words) = NULL;
    bool started = child_start(child, words.items, CHILD_ERRORS_PIPE, error);
    free(words.items);
    free(index);
    if (started)
        child_give_input(child, call.input);
    return started;
}

static bool drain(struct child *child, int descriptor, struct buffer *output, struct buffer *said,
                  struct error *error)
{
    int64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    for (bool is_open = true; is_open;) {
        if (interrupted())
            return fail_system(error, "interrupted");
        if (clock_now_ns() > deadline_ns)
            return fail_system(error, "git did not finish; check the network, and try again");
        is_open = child_read_both(child, output, said);
        if (descriptor && !file_write_all(descriptor, (struct span){output->data, output->length}))
            return fail_system(error, "cannot write git's output: %s; check the free space",
                               strerror(errno));
        if (output->length > LONGEST_OUTPUT)
            return fail_input(
                error, "git's answer is longer than the limit of %zu MiB; check the repository",
                LONGEST_OUTPUT / MIB);
        buffer_set_length(output, descriptor ? 0 : output->length);
        buffer_set_length(said, MIN(said->length, KEPT_COMPLAINT));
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

static bool run(struct git_call call, struct buffer *output, struct error *error)
{
    struct child child;
    struct buffer said = {0};
    if (!start(&child, call, error))
        return false;
    bool drained = drain(&child, call.descriptor, output, &said, error);
    int status = child_stop(&child, drained ? 5 * NS_PER_S : 0);
    if (drained && status != 0)
        complain(&said, status, error);
    buffer_release(&said);
    return drained && status == 0;
}

char *git_run(struct git_call call, struct error *error)
{
    struct buffer output = {0};
    bool ran = run(call, &output, error);
    struct span line = span_of(buffer_text(&output));
    line.length -= span_ends_with(line, "\n");
    char *answer = ran ? span_copy(line) : NULL;
    buffer_release(&output);
    return answer;
}

char *git_ask(const char *folder, const char *const *arguments, struct error *error)
{
    struct error ignored = {0};
    return git_run((struct git_call){.folder = folder, .arguments = arguments},
                   error ? error : &ignored);
}

bool git_list(const char *folder, const char *const *arguments, string_list *records,
              struct error *error)
{
    struct buffer output = {0};
    bool ran = run((struct git_call){.folder = folder, .arguments = arguments}, &output, error);
    for (size_t at = 0; ran && at < output.length; at += strlen(output.data + at) + 1)
        strings_add(records, output.data + at);
    buffer_release(&output);
    return ran;
}

char *git_commit_of(const char *folder, const char *revision, struct error *error)
{
    char *as_commit = xprintf("%s^{commit}", revision);
    const char *const arguments[] = {"rev-parse", "--verify", "--end-of-options", as_commit, NULL};
    char *commit = git_run((struct git_call){.folder = folder, .arguments = arguments}, error);
    free(as_commit);
    return commit;
}
