#include "base/progress.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LIVE_PERIOD_NS (80 * NS_PER_MS)
#define PLAIN_PERIOD_NS (10 * NS_PER_S)

/* There is one standard error, so there is one of these. */
static pthread_mutex_t screen_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool status_showing;
    int64_t last_printed_ns;
} screen;

/* 0 where a line cannot be rewritten. */
static size_t terminal_width(void)
{
    const char *kind = getenv("TERM");
    struct winsize size = {0};
    if (!isatty(STDERR_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_col > 1 ? size.ws_col : 80;
}

static void clear(void)
{
    if (screen.status_showing)
        fputs("\r\x1b[K", stderr);
    screen.status_showing = false;
}

static void print(size_t width, const char *format, va_list arguments)
{
    struct buffer raw = {0}, line = {0};
    buffer_vprintf(&raw, format, arguments);
    text_add_printable(&line,
                       (struct span){raw.data, width ? MIN(raw.length, width - 1) : raw.length});
    clear();
    fprintf(stderr, "%s%s", buffer_text(&line), width ? "" : "\n");
    screen.status_showing = width > 0;
    screen.last_printed_ns = clock_now_ns();
    buffer_release(&raw);
    buffer_release(&line);
}

void progress_status(const char *format, ...)
{
    pthread_mutex_lock(&screen_lock);
    int64_t now_ns = clock_now_ns();
    if (screen.last_printed_ns == 0)
        screen.last_printed_ns = now_ns;
    int64_t quiet_ns = now_ns - screen.last_printed_ns;
    size_t width = screen.status_showing && quiet_ns < LIVE_PERIOD_NS ? 0 : terminal_width();
    if (width > 0 || quiet_ns >= PLAIN_PERIOD_NS) {
        va_list arguments;
        va_start(arguments, format);
        print(width, format, arguments);
        va_end(arguments);
    }
    pthread_mutex_unlock(&screen_lock);
}

void progress_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&screen_lock);
    print(0, format, arguments);
    pthread_mutex_unlock(&screen_lock);
    va_end(arguments);
}

void progress_clear(void)
{
    pthread_mutex_lock(&screen_lock);
    clear();
    pthread_mutex_unlock(&screen_lock);
}
