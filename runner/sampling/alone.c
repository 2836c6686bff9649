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

/* Past the launches that it usually takes, only the limit on the time is known. */
static void show_progress(const struct sampler *sampler, int64_t start_ns, size_t done)
{
    int64_t spent_ns = sampler_now_ns(sampler) - start_ns, max_time_ns = sampler->max_time_ns;
    int64_t each_ns = done > 0 ? spent_ns / (int64_t)done : 0;
    int64_t usual_ns =
        MIN(each_ns * WANTED_LAUNCHES,
            max_time_ns ? max_time_ns : MAX(each_ns * LEAST_LAUNCHES, USUAL_TIME_ALONE_NS));
    bool is_usual = spent_ns < usual_ns && done < WANTED_LAUNCHES;
    int64_t end_ns = is_usual ? usual_ns : max_time_ns ? max_time_ns : DEFAULT_MAX_TIME_NS;
    if (done == 0)
        progress_step(sampler->label, "launch 1");
    else
        progress_step(sampler->label, "launch %zu, %s %s left", done + 1,
                      is_usual ? "about" : "up to",
                      progress_time((double)(end_ns - spent_ns)).text);
}

bool alone_sample(const struct sampler *sampler, struct error *error)
{
    int64_t start_ns = sampler_now_ns(sampler), max_time_ns = sampler->max_time_ns;
    struct timed_side timed = {.sampler = sampler, .side = SIDE_NEW};
    for (size_t launches = 1;; launches++) {
        show_progress(sampler, start_ns, launches - 1);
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
