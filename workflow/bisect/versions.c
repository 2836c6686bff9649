/* The versions of a bisection, and how two of them become the sides of a case. */
#include "analyzers/detectors/detector.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "runner/git/revisions.h"
#include "runner/runtimes/provide.h"
#include "runner/runtimes/releases.h"
#include "runner/sources/sameness.h"
#include "workflow/bisect/job.h"

static bool choose(const struct bisect_job *job, const char *case_id, struct pairing_plan *loaded)
{
    struct plan_loader loader = job->request->choose_cases;
    return loader.load(loader.context, &loaded->config, &loaded->plan, job->error) &&
           (!case_id || plan_filter(&loaded->plan, case_id, job->error));
}

void pairing_plan_release(struct pairing_plan *loaded)
{
    plan_release(&loaded->plan);
    config_release(&loaded->config);
}

static bool has_versions(const struct runtime *runtime)
{
    return runtime->package && runtime_takes(runtime, "runtime_version");
}

/* Among several runtimes, the one meant is the one whose tested versions hold the good one. */
static const struct plan_case *case_with_versions(const struct plan *plan, const char *good)
{
    const struct plan_case *first = NULL;
    for (size_t i = 0; i < plan->cases.count; i++) {
        const struct runtime *runtime = runtime_of(plan->cases.items[i].sides[SIDE_NEW]);
        if (!has_versions(runtime))
            continue;
        if (strverscmp(runtime->package->oldest, good) <= 0 &&
            strverscmp(good, runtime->package->newest) <= 0)
            return &plan->cases.items[i];
        first = first ? first : &plan->cases.items[i];
    }
    return first;
}

static void list_releases(struct bisect_job *job, const struct plan *plan)
{
    const struct bisect_request *request = job->request;
    const struct plan_case *planned = case_with_versions(plan, request->good);
    if (!planned) {
        fail_input(job->error, "no benchmark here runs on a runtime that has versions; give one a "
                               "model, or leave out --runtime to bisect commits");
        return;
    }
    const struct runtime *runtime = runtime_of(planned->sides[SIDE_NEW]);
    const struct device *device = planned->device;
    const char *ban = runtimes_ban_on_fetching(request->is_offline),
               *platform = device->target->platform ? device->target->platform(device) : "";
    string_list names = {0};
    if (releases_list(runtime, platform, request->good, request->bad, ban, &names, job->error) &&
        ban && !runtime->package->comes_as_build)
        add_line(&job->bisection->notes,
                 "With %s, only the versions in 'perfgate runtimes list' were tried. Other "
                 "releases may lie between them.",
                 ban);
    for (size_t i = 0; i < names.count; i++)
        set_text(&vector_push(&job->bisection->versions)->name, names.items[i]);
    set_text(&job->bisection->runtime, runtime->name);
    strings_release(&names);
}

static void list_commits(struct bisect_job *job, const struct config *config)
{
    const struct bisect_request *request = job->request;
    if (!range_list(config->folder, request->good, request->bad, &job->commits, job->error) &&
        is_digit(*request->good) && strchr(request->good, '.'))
        error_add_place(job->error, "without --runtime, --good and --bad name commits");
    for (size_t i = 0; i < job->commits.count; i++) {
        struct bisected_version *version = vector_push(&job->bisection->versions);
        set_text(&version->name, job->commits.items[i].id);
        set_text(&version->subject, job->commits.items[i].subject);
    }
}

/* Whether the case has the check that --check names. True if that names none. */
static bool has_check(const struct plan_case *planned, struct nearest_word *wanted)
{
    detector_list all = detectors_for(planned->gates, &planned->metrics);
    bool has = !*wanted->typed;
    for (size_t i = 0; i < all.count; i++) {
        nearest_word_offer(wanted, all.items[i].name);
        has |= strcmp(all.items[i].name, wanted->typed) == 0;
    }
    free(all.items);
    return has;
}

bool versions_list(struct bisect_job *job)
{
    struct pairing_plan all = {0};
    struct nearest_word check = {.typed = or_empty(job->request->check)};
    if (choose(job, NULL, &all) && job->request->of_runtime)
        list_releases(job, &all.plan);
    else if (!job->error->kind)
        list_commits(job, &all.config);
    for (size_t i = 0; !job->error->kind && i < all.plan.cases.count; i++) {
        const struct runtime *runtime = runtime_of(all.plan.cases.items[i].sides[SIDE_NEW]);
        bool has_these_versions =
            !job->request->of_runtime ||
            (has_versions(runtime) && same_text(runtime->name, job->bisection->runtime));
        if (has_these_versions && has_check(&all.plan.cases.items[i], &check))
            strings_add(&job->case_ids, all.plan.cases.items[i].id);
    }
    if (!job->error->kind && job->case_ids.count == 0)
        fail_input(job->error, "--check: no check is called '%s'; did you mean '%s'?", check.typed,
                   or_empty(check.best));
    pairing_plan_release(&all);
    return !job->error->kind;
}

bool versions_tell_apart(struct bisect_job *job)
{
    struct pairing_plan one = {0};
    if (!job->request->of_runtime && choose(job, job->bisection->case_id, &one))
        revisions_tell_apart(&one.plan, one.plan.cases.items, &job->commits, job->error);
    pairing_plan_release(&one);
    return !job->error->kind;
}

struct formatted versions_title(const struct bisect_job *job, size_t version)
{
    const struct bisection *bisection = job->bisection;
    return format_text(
        "%s %s", bisection->runtime ? bisection->runtime : "commit",
        bisection_short_name(bisection, bisection->versions.items[version].name).text);
}

static void take_releases(struct plan_case *planned, const char *const names[SIDE_COUNT])
{
    json_t *written = json_incref(planned->sides[SIDE_NEW]);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        json_decref(planned->sides[side]);
        planned->sides[side] = json_copy(written);
        json_object_del(planned->sides[side], "library");
        json_set_text(planned->sides[side], "runtime_version", names[side]);
    }
    planned->side_count = SIDE_COUNT;
    json_object_del((json_t *)planned->benchmark, "against");
    json_decref(written);
}

enum answer versions_load(struct bisect_job *job, const char *case_id, struct pairing_plan *loaded)
{
    const struct bisected_version *versions = job->bisection->versions.items;
    const char *const names[SIDE_COUNT] = {
        [SIDE_NEW] = versions[loaded->new].name, [SIDE_OLD] = versions[loaded->old].name};
    struct error unusable[SIDE_COUNT] = {{0}};
    struct plan *plan = &loaded->plan;
    if (!choose(job, case_id, loaded))
        return ANSWER_STOP;
    if (job->request->of_runtime)
        take_releases(plan->cases.items, names);
    bool is_ready = (job->request->of_runtime ||
                     revisions_take(plan, plan->cases.items, names, unusable, job->error)) &&
                    job->request->find_files(
                        plan, job->request->of_runtime ? job->error : &unusable[SIDE_NEW]) &&
                    runtimes_provide(plan, job->request->is_offline, &unusable[SIDE_NEW]);
    if (job->error->kind || interrupted())
        return ANSWER_STOP;
    if (!is_ready) {
        job->unusable = unusable[unusable[SIDE_NEW].kind ? SIDE_NEW : SIDE_OLD];
        return ANSWER_UNUSABLE;
    }
    json_t *hashes = json_object();
    bool is_same = !job->request->of_runtime && sameness_is_proven(plan->cases.items, hashes);
    json_decref(hashes);
    return is_same ? ANSWER_SAME : ANSWER_GIVEN;
}
