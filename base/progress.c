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
#define TICK_PERIOD_NS NS_PER_S
#define PLAIN_PERIOD_NS (10 * NS_PER_S)
#define CUT_MARK "..."

/* There is one standard error, so there is one of these. */
static pthread_mutex_t screen_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool status_showing;
    int64_t last_printed_ns;
} screen;

/* Each device has a thread, and so a step, of its own. */
static _Thread_local struct {
    char label[512], text[256];
    int64_t start_ns, ticked_ns;
} step;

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

/* No character takes more columns than it has bytes. */
static struct span start_of(const char *text, size_t columns)
{
    size_t length = strnlen(text, columns);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return (struct span){text, length};
}

/* With a width, as a status that the next line replaces. */
static void print(size_t width, const char *text)
{
    struct buffer line = {0};
    text_add_printable(&line, width ? start_of(text, width - 1) : span_of(text));
    for (size_t i = 0; width && i < line.length; i++) {
        if (is_space(line.data[i]))
            line.data[i] = ' ';
    }
    /* In one write, so that the line does not flicker. */
    fprintf(stderr, "%s%s%s", screen.status_showing ? "\r\x1b[K" : "", buffer_text(&line),
            width ? "" : "\n");
    screen.status_showing = width > 0;
    screen.last_printed_ns = clock_now_ns();
    buffer_release(&line);
}

static bool is_due(int64_t live_period_ns)
{
    int64_t now_ns = clock_now_ns();
    if (screen.last_printed_ns == 0)
        screen.last_printed_ns = now_ns;
    int64_t quiet_ns = now_ns - screen.last_printed_ns;
    return screen.status_showing ? quiet_ns >= live_period_ns
                                 : quiet_ns >= PLAIN_PERIOD_NS || terminal_width() > 0;
}

bool progress_is_due(void)
{
    pthread_mutex_lock(&screen_lock);
    bool due = is_due(LIVE_PERIOD_NS);
    pthread_mutex_unlock(&screen_lock);
    return due;
}

static void print_formatted(size_t width, const char *format, va_list arguments)
{
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    print(width, buffer_text(&text));
    buffer_release(&text);
}

void progress_status(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&screen_lock);
    if (is_due(LIVE_PERIOD_NS))
        print_formatted(terminal_width(), format, arguments);
    pthread_mutex_unlock(&screen_lock);
    va_end(arguments);
}

void progress_bar(uint64_t done_bytes, uint64_t total_bytes, const char *what)
{
    enum { WIDTH = 20 };
    if (total_bytes == 0) {
        progress_status("%s of %s", format_size((double)done_bytes).text, what);
        return;
    }
    double share = MIN((double)done_bytes / (double)total_bytes, 1);
    progress_status("[%-*.*s] %3.0f%% of %s, %s", WIDTH, (int)(share * WIDTH),
                    "####################", 100 * share, format_size((double)total_bytes).text,
                    what);
}

static void print_step(const char *addition)
{
    enum { SHORTEST_LABEL = 8 };
    size_t width = terminal_width(), rest = strlen(": ") + strlen(step.text) + strlen(addition);
    size_t room = width > rest ? width - 1 - rest : 0;
    bool is_cut = width > 0 && strlen(step.label) > room,
         is_dropped = is_cut && room < SHORTEST_LABEL;
    struct span label = is_dropped ? (struct span){0}
                        : is_cut   ? span_trim(start_of(step.label, room - strlen(CUT_MARK)))
                                   : span_of(step.label);
    char *line = xprintf("%.*s%s%s%s", SPAN_ARGS(label),
                         is_dropped ? ""
                         : is_cut   ? CUT_MARK ": "
                                    : ": ",
                         step.text, addition);
    print(width, line);
    free(line);
}

void progress_step(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step.text, sizeof step.text, format, arguments);
    va_end(arguments);
    snprintf(step.label, sizeof step.label, "%s", label ? label : "");
    step.start_ns = step.ticked_ns = clock_now_ns();
    pthread_mutex_lock(&screen_lock);
    if (is_due(0))
        print_step("");
    pthread_mutex_unlock(&screen_lock);
}

struct formatted progress_time(double ns)
{
    enum { MOST_SECONDS = 120, MOST_MINUTES = 180 };
    double seconds = MAX(ns / NS_PER_S, 1);
    if (seconds < MOST_SECONDS)
        return format_text("%.0f s", seconds);
    if (seconds / 60 < MOST_MINUTES)
        return format_text("%.0f min", seconds / 60);
    return format_text("%.1f h", seconds / 3600);
}

void progress_tick(void)
{
    int64_t now_ns = clock_now_ns();
    if (step.start_ns == 0 || now_ns - step.ticked_ns < TICK_PERIOD_NS)
        return;
    step.ticked_ns = now_ns;
    char *taken = xprintf(", %s so far", progress_time((double)(now_ns - step.start_ns)).text);
    pthread_mutex_lock(&screen_lock);
    if (is_due(LIVE_PERIOD_NS))
        print_step(taken);
    pthread_mutex_unlock(&screen_lock);
    free(taken);
}

void progress_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&screen_lock);
    print_formatted(0, format, arguments);
    pthread_mutex_unlock(&screen_lock);
    va_end(arguments);
}

void progress_clear(void)
{
    pthread_mutex_lock(&screen_lock);
    if (screen.status_showing)
        fputs("\r\x1b[K", stderr);
    screen.status_showing = false;
    pthread_mutex_unlock(&screen_lock);
}
