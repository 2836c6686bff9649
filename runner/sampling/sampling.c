#include "runner/sampling/sampling.h"

#include "base/clock.h"
#include "base/progress.h"
#include "runner/sampling/attempt.h"
#include "runner/sampling/pairs.h"
#include "runner/sampling/timed_side.h"

#define USUAL_TIME_ALONE_NS (6 * NS_PER_S)
#define LAUNCH_ALONE_NS (200 * NS_PER_MS)
#define TRACED_LAUNCH_NS (700 * NS_PER_MS)

enum { WANTED_LAUNCHES = 10, LEAST_LAUNCHES = 3, MOST_LAUNCHES = 60 };

static bool launch_alone(void *context, struct error *error)
{
    struct case_run *run = context;
    struct timed_side timed;
    bool ran =
        timed_side_start(&timed, run, SIDE_NEW,
                         case_run_share_of_time(run, LAUNCH_ALONE_NS, WANTED_LAUNCHES), error);
    timed_side_stop(&timed);
    return ran;
}

static bool is_undecided(const struct case_run *run)
{
    return run->readers.baseline &&
           run->readers.wants_launches(run->record, run->samples, run->readers.baseline);
}

static bool sample_alone(struct case_run *run, struct error *error)
{
    int64_t start_ns = clock_now_ns(), max_time_ns = run->planned->max_time_ns;

    for (size_t launches = 1;; launches++) {
        progress_status("%s: launch %zu", run->label, launches);
        if (!attempt(run, HEAT_SPOILS, launch_alone, run, error))
            return false;
        bool has_time = max_time_ns
                            ? case_run_next_fits(run, start_ns, launches, max_time_ns)
                            : launches < LEAST_LAUNCHES ||
                                  case_run_next_fits(run, start_ns, launches, DEFAULT_MAX_TIME_NS);
        bool has_enough = launches >= WANTED_LAUNCHES ||
                          (!max_time_ns && launches >= LEAST_LAUNCHES &&
                           !case_run_next_fits(run, start_ns, launches, USUAL_TIME_ALONE_NS));
        if (!has_time || launches == MOST_LAUNCHES || (has_enough && !is_undecided(run)))
            return true;
    }
}

bool sampling_run(struct case_run *run, struct error *error)
{
    run->set_aside_ns = 0;
    return run->planned->side_count == 1 ? sample_alone(run, error) : pairs_sample(run, error);
}

struct time_estimate sampling_estimate(const struct plan_case *planned)
{
    if (runtime_of(planned->sides[SIDE_NEW])->runs_nothing)
        return (struct time_estimate){0};
    bool alone = planned->side_count == 1;
    int64_t round_ns = alone ? LAUNCH_ALONE_NS : 2 * ALONE_IN_A_PAIR_NS + TURNS_IN_A_PAIR_NS;
    int64_t longest_ns = alone ? USUAL_TIME_ALONE_NS : DEFAULT_MAX_TIME_NS;
    if (planned->max_time_ns)
        longest_ns = planned->max_time_ns;
    bool traced = !json_is_false(json_object_get(planned->benchmark, "trace"));
    int64_t tracing_ns = traced ? TRACED_LAUNCH_NS * (int64_t)planned->side_count : 0;
    int64_t more_ns = tracing_ns + (int64_t)json_number(planned->benchmark, "sustain") *
                                       (int64_t)planned->side_count;
    return (struct time_estimate){MIN(round_ns * WANTED_PAIRS, longest_ns) + more_ns,
                                  longest_ns + more_ns};
}
