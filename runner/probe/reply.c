#include "runner/probe/reply.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "runner/probe/backend.h"
#include "runner/probe/protocol.h"
#include "runner/probe/runtime_memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static FILE *replies;
static int reply_descriptor;

bool reply_open(void)
{
    /* Large, so that a traced launch seldom wakes the reader. */
    static char pending[64 * KIB];
    /* Touched now, so that filling it later is not taken for the workload's growth. */
    memset(pending, 0, sizeof pending);
    reply_descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    replies = fdopen(reply_descriptor, "w");
    return replies && setvbuf(replies, pending, _IOFBF, sizeof pending) == 0 &&
           dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
}

void reply_greeting(void)
{
    fputs(PROBE_GREETING, replies);
    fflush(replies);
}

void reply_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(replies, format, arguments);
    va_end(arguments);
    fputc('\n', replies);
}

void reply_words(const char *start, const char *word, const char *second_word)
{
    struct buffer words = {0};
    protocol_add_word(&words, word);
    if (second_word)
        protocol_add_word(&words, second_word);
    reply_line("%s%s", start, words.data);
    buffer_release(&words);
}

void reply_paused(void)
{
    static const char line[] = "paused\n";
    if (write(reply_descriptor, line, sizeof line - 1) < 0)
        _exit(1);
}

void reply_slice(int64_t start_ns, int64_t duration_ns, const char *format, ...)
{
    char name[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    fprintf(replies, "slice %" PRId64 " %" PRId64, start_ns, duration_ns);
    reply_words("", name, NULL);
}

void reply_output(const char *name, size_t row, const struct output *output)
{
    struct buffer words = {0};
    protocol_add_word(&words, name);
    protocol_add_word(&words, output->type ? output->type->name : "bytes");
    fprintf(replies, "output %zu %zu%s %.17g %" PRId64 "\n", output->bytes, row, words.data,
            output->quantisation.scale, output->quantisation.zero_point);
    buffer_release(&words);
    const unsigned char *bytes = output->data;
    char digits[16 * KIB];
    for (size_t at = 0; at < output->bytes;) {
        size_t length = 0;
        for (; length < sizeof digits && at < output->bytes; at++) {
            digits[length++] = "0123456789abcdef"[bytes[at] >> 4];
            digits[length++] = "0123456789abcdef"[bytes[at] & 15];
        }
        fprintf(replies, "bytes %.*s\n", (int)length, digits);
    }
}

void reply_memory(void)
{
    struct process_memory memory;
    if (!procfs_read_memory(getpid(), &memory))
        return;
    procfs_reset_peak(getpid());
    fprintf(replies, "memory %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
            clock_now_ns(), memory.anonymous_bytes, memory.file_bytes, memory.shared_bytes,
            memory.peak_bytes);
}

void reply_done(int64_t peak_bytes)
{
    /* The second follows the first run, which pages in the kernels. */
    static size_t count;
    int64_t runtime_bytes = ++count == 2 ? runtime_memory_bytes() : 0;
    if (runtime_bytes > 0)
        fprintf(replies, "fact runtime_bytes %" PRId64 "\n", runtime_bytes);
    fprintf(replies, "done %" PRId64 "\n", peak_bytes);
    fflush(replies);
}

void reply_error(const char *message)
{
    reply_words("error", message, NULL);
    fflush(replies);
}
