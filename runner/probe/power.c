#include "runner/probe/power.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "runner/probe/reply.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define SAMPLE_NS (3 * NS_PER_MS)
/* Clocks and regulators take about this long to follow the load, however quick the sensor. */
#define LEAST_LAG_NS (100 * NS_PER_MS)
#define MOST_LAG_NS (5 * NS_PER_S)
/* For two updates of a sensor that does not state its lag. */
#define PATIENCE_NS (2200 * NS_PER_MS)
enum { MOST_RAILS = 32, LAGS_IN_A_STRETCH = 3 };
/* An update that is seen late misplaces the power at rest too, so few would swamp the rise. */
enum { UPDATES_OF_A_COUNTER = 10 };

struct rail {
    bool is_counter, states_lag;
    int files[2]; /* the second may be -1 */
};

struct moment {
    int64_t at_ns;
    double value;
};

/* Of one rail over a stretch of time. */
struct tally {
    struct moment last, first_change, last_change;
    double sum, span_ns; /* of each value times how long it held; and of those times */
    size_t changes;
};

/* The inferences of the present stretch. */
static struct work {
    size_t kept; /* those that were ordered, which the stopwatch still holds */
    size_t count;
    int64_t busy_ns;
    int64_t start_ns; /* 0 in the first stretch */
} work;

static struct rail rails[MOST_RAILS];
static size_t rail_count;
static int64_t lag_ns = LEAST_LAG_NS;
static int line_to_reader = -1;

static bool read_rail(const struct rail *rail, double *value)
{
    *value = 1e-6;
    for (size_t i = 0; i < COUNT_OF(rail->files) && (i == 0 || rail->files[i] >= 0); i++) {
        char text[32];
        ssize_t length = pread(rail->files[i], text, sizeof text, 0);
        int64_t number;
        if (!span_take_integer(&(struct span){text, (size_t)MAX(length, 0)}, &number))
            return false;
        *value *= (double)number;
    }
    return true;
}

static void take_sample(const struct rail *rail, struct tally *tally)
{
    struct moment now = {.at_ns = clock_now_ns()}, last = tally->last;
    if (!read_rail(rail, &now.value))
        return;
    tally->last = now;
    if (last.at_ns == 0)
        return;
    tally->sum += last.value * (double)(now.at_ns - last.at_ns);
    tally->span_ns += (double)(now.at_ns - last.at_ns);
    if (now.value == last.value)
        return;
    tally->last_change = now;
    if (tally->changes++ == 0)
        tally->first_change = now;
}

/* A counter is exact only at the moments of its updates. Negative if it cannot be told. */
static double watts_of(const struct rail *rail, const struct tally *tally)
{
    struct moment from = tally->first_change, to = tally->last_change;
    if (tally->span_ns == 0 || (rail->is_counter && tally->changes < 2))
        return -1;
    return rail->is_counter ? (to.value - from.value) / (double)(to.at_ns - from.at_ns) * NS_PER_S
                            : tally->sum / tally->span_ns;
}

/* The mean of all rails together, over whole steps, in which each was updated often enough. */
static double watch(int64_t step_ns)
{
    struct tally tallies[MOST_RAILS] = {0};
    int64_t start_ns = clock_now_ns(), end_ns = start_ns;
    for (bool is_enough = false; !is_enough;) {
        for (end_ns += step_ns; clock_now_ns() < end_ns; interruptible_sleep_ns(SAMPLE_NS)) {
            for (size_t i = 0; i < rail_count; i++)
                take_sample(&rails[i], &tallies[i]);
        }
        is_enough = true;
        for (size_t i = 0; i < rail_count && end_ns - start_ns < PATIENCE_NS; i++)
            is_enough &= rails[i].is_counter ? tallies[i].changes >= UPDATES_OF_A_COUNTER
                                             : tallies[i].changes >= 2 || rails[i].states_lag;
    }
    double total = 0;
    for (size_t i = 0; i < rail_count && total >= 0; i++) {
        double watts = watts_of(&rails[i], &tallies[i]);
        total = watts < 0 ? watts : total + watts;
    }
    return total;
}

/* The first stretch still shows what came before. The second holds whole cycles. */
static double read_watts(bool is_second, int64_t cycle_ns)
{
    int64_t stretch_ns = LAGS_IN_A_STRETCH * lag_ns;
    return watch(is_second ? (stretch_ns + cycle_ns - 1) / cycle_ns * cycle_ns : stretch_ns);
}

static void reply_number(const char *key, double number)
{
    if (number >= 0)
        reply_line("fact %s %.9g", key, number);
}

static _Noreturn void serve(int line)
{
    prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
    int64_t cycle_ns;
    bool is_asked = read(line, &cycle_ns, sizeof cycle_ns) == sizeof cycle_ns;
    for (int stretch = 0; is_asked && stretch < 2; stretch++) {
        double watts = read_watts(stretch, MAX(cycle_ns, 1));
        send(line, &watts, sizeof watts, MSG_NOSIGNAL);
    }
    _Exit(0);
}

bool power_open(void)
{
    const struct setting *setting;
    for (size_t at = 0; (setting = settings_next("rail", &at));) {
        char *const *words = setting->values;
        int64_t own_lag_ns = strtoll(words[1], NULL, 10);
        struct rail rail = {
            strcmp(words[0], "counter") == 0,
            own_lag_ns > 0,
            {open(words[2], O_RDONLY | O_CLOEXEC), open(words[3], O_RDONLY | O_CLOEXEC)}};
        if (rail_count == MOST_RAILS || rail.files[0] < 0 || (*words[3] && rail.files[1] < 0))
            return false;
        rails[rail_count++] = rail;
        lag_ns = MAX(lag_ns, MIN(own_lag_ns, MOST_LAG_NS));
    }
    int ends[2];
    if (rail_count == 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    read_watts(false, 1);
    reply_number(POWER_AT_REST, read_watts(true, 1));
    if (fork() == 0) {
        close(ends[0]);
        serve(ends[1]);
    }
    close(ends[1]);
    line_to_reader = ends[0];
    return true;
}

void power_start(struct stopwatch *watch, int64_t period_ns)
{
    work = (struct work){.kept = watch->inferences.count};
    int64_t cycle_ns = MAX(period_ns, watch->inferences.items[work.kept - 1].duration_ns);
    send(line_to_reader, &cycle_ns, sizeof cycle_ns, MSG_NOSIGNAL);
}

bool power_is_read(struct stopwatch *watch)
{
    stopwatch_resume(watch);
    for (size_t i = work.kept; i < watch->inferences.count; i++, work.count++)
        work.busy_ns += watch->inferences.items[i].duration_ns;
    watch->inferences.count = watch->unmetered = work.kept;
    double watts;
    if (poll(&(struct pollfd){.fd = line_to_reader, .events = POLLIN}, 1, 0) <= 0)
        return false;
    if (read(line_to_reader, &watts, sizeof watts) != sizeof watts)
        return true;
    if (work.start_ns == 0) {
        work = (struct work){.kept = work.kept, .start_ns = clock_now_ns()};
        return false;
    }
    reply_number(POWER_AT_WORK, watts);
    reply_number(POWER_CYCLE_NS, (double)(clock_now_ns() - work.start_ns) / (double)work.count);
    reply_number(POWER_BUSY_NS, (double)work.busy_ns / (double)work.count);
    return true;
}
