#include "runner/sampling/alone.h"

#include "base/progress.h"
#include "runner/sampling/pairs.h"
#include "runner/sampling/timed_side.h"

enum { LEAST_LAUNCHES = 3, MOST_LAUNCHES = 60 };

static bool launch_once(void *context, struct error *error)
{
    struct timed_side *timed = context;
    int64_t alone_ns = sampler_share_of_time(timed->sampler, LAUNCH_ALONE_NS, WANTED_LAUNCHES);
    bool ran = timed_side_start(timed, alone_ns, error) &&
               (!timed->sampler->has_prompts || timed_side_prompt_alone(timed, alone_ns, error));
    timed_side_stop(timed);
    return ran;
}

bool alone_sample(const struct sampler *sampler, struct error *error)
{
    int64_t start_ns = sampler_now_ns(sampler), max_time_ns = sampler->max_time_ns;
    struct timed_side timed = {.sampler = sampler, .side = SIDE_NEW};
    for (size_t launches = 1;; launches++) {
        progress_status("%s: launch %zu", sampler->label, launches);
        if (!sampler->launcher->attempt(sampler->state, launch_once, &timed, error))
            return false;
        bool has_time =
            max_time_ns ? sampler_next_fits(sampler, start_ns, launches, max_time_ns)
                        : launches < LEAST_LAUNCHES ||
                              sampler_next_fits(sampler, start_ns, launches, DEFAULT_MAX_TIME_NS);
        bool has_enough = launches >= WANTED_LAUNCHES ||
                          (!max_time_ns && launches >= LEAST_LAUNCHES &&
                           !sampler_next_fits(sampler, start_ns, launches, USUAL_TIME_ALONE_NS));
        if (!has_time || launches == MOST_LAUNCHES ||
            (has_enough && !sampler->launcher->has_check(sampler->state, STATUS_INCONCLUSIVE)))
            return true;
    }
}
