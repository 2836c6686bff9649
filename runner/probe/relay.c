#include "runner/probe/relay.h"

#include "base/child.h"
#include "base/interrupt.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A longer line is refused by its reader. */
#define LONGEST_HELD (16 * MIB)

bool relay_open(struct relay *relay, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_system(error, "cannot make a pipe: %s", strerror(errno));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *relay = (struct relay){.from = ends[0], .command_end = ends[1]};
    return true;
}

static void pass_front(struct relay *relay, size_t length)
{
    /* Whoever stops us reads no more, so a signal must end the write. */
    for (size_t done = 0; done < length && !interrupted();) {
        ssize_t count = write(STDERR_FILENO, relay->unfinished.data + done, length - done);
        if (count <= 0)
            break;
        done += (size_t)count;
    }
    buffer_drop_front(&relay->unfinished, length);
}

bool relay_pass(struct relay *relay)
{
    struct buffer *text = &relay->unfinished;
    size_t held = text->length;
    child_read_some(relay->from, text);
    if (text->length == held)
        return false;
    if (relay->ahead)
        relay_pass(relay->ahead);
    size_t end = text->length;
    while (end > held && text->data[end - 1] != '\n' && text->data[end - 1] != '\r')
        end--;
    if (end > held)
        pass_front(relay, end);
    else if (text->length > LONGEST_HELD)
        pass_front(relay, text->length);
    return true;
}

void relay_finish(struct relay *relay)
{
    while (relay_pass(relay))
        continue;
    if (relay->unfinished.length == 0)
        return;
    buffer_add_char(&relay->unfinished, '\n');
    pass_front(relay, relay->unfinished.length);
}
