#include "runner/probe/delay.h"
#include "tests/support/unit.h"

/* Each stretch lasts 1000. */
static const struct {
    const char *what;
    double cpus;
    struct thread_times threads[4];
    int64_t unlisted_ns, delay_ns, doubt_ns;
} stretches[] = {
    {"alone", 2, {{1000, 0}}, 0, 0, 0},
    {"held up", 2, {{600, 400}}, 0, 400, 0},
    {"a sleep stays", 2, {{300, 200}}, 0, 200, 0},
    {"a lock stays", 2, {{400, 100}, {400, 100}}, 0, 200, 0},
    {"waits side by side overlap", 2, {{700, 300}, {800, 200}}, 0, 200, 300},
    {"two spinning threads, alone", 2, {{1000, 0}, {1000, 0}}, 0, 0, 0},
    {"how far is unknown", 2, {{400, 200}, {400, 300}}, 0, 300, 200},
    {"two threads on one CPU", 1, {{500, 500}, {500, 500}}, 0, 0, 0},
    {"four on two", 2, {{400, 400}, {400, 400}, {400, 400}, {400, 400}}, 0, 0, 200},
    {"its own threads, which have ended", 1, {{500, 500}}, 500, 0, 0},
    {"an idle helper's wait", 1, {{500, 0}, {1, 900}}, 0, 0, 0},
    {"under a quota", 0.5, {{500, 500}}, 0, 500, 0},
};

TEST_EACH(only_waiting_that_others_caused_is_delay, stretches)
{
    struct cpu_use use = {1000, stretches[row].unlisted_ns, stretches[row].threads, 0,
                          stretches[row].cpus};
    while (use.thread_count < COUNT_OF(stretches[row].threads) &&
           use.threads[use.thread_count].running_ns > 0)
        use.running_ns += use.threads[use.thread_count++].running_ns;
    struct delay delay = delay_of(&use);
    ck_assert_msg(
        delay.delay_ns == stretches[row].delay_ns && delay.doubt_ns == stretches[row].doubt_ns,
        "%s: %d, and %d more", stretches[row].what, (int)delay.delay_ns, (int)delay.doubt_ns);
}
