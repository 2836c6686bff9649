/* Each comparison is an ordinary run of one case, with gates that ask its question. */
#include "analyzers/detectors/detector.h"
#include "analyzers/stats/paired.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "records/run_folder.h"
#include "reports/bisect/report.h"
#include "runner/case_run.h"
#include "runner/runtimes/runtime.h"
#include "workflow/bisect/folder.h"
#include "workflow/bisect/job.h"
#include "workflow/run.h"

#include <stdlib.h>

struct asking {
    const char *case_id;
    const char *check;               /* NULL for all that the config has */
    const struct metric *metric;     /* of that check, if its number is sought */
    const struct question *question; /* a limit of 0 makes it a step */
    char *label;
};

const struct metric *check_number(const struct check *check)
{
    const struct comparison *found = check_comparison(check);
    return found->metric && !found->metric->is_sustained && found->change.is_set ? found->metric
                                                                                 : NULL;
}

struct estimate estimate_of_check(const struct check *check)
{
    const struct comparison *found = check_comparison(check);
    double size = log1p(found->change.value), low = log1p(optional_or(found->change_low, -1)),
           high = log1p(optional_or(found->change_high, INFINITY));
    if (found->metric->sampled == EXACT)
        low = high = size;
    return found->metric->better == LOWER_IS_BETTER ? (struct estimate){size, low, high}
                                                    : (struct estimate){-size, -high, -low};
}

struct measured_change change_of_estimate(const struct metric *metric, struct estimate estimate)
{
    if (!metric)
        return (struct measured_change){0};
    struct change change = change_of_value(
        metric, (struct change){expm1(estimate.size), expm1(estimate.low), expm1(estimate.high)});
    const double width = estimate.high - estimate.low, rounding = 1e-6;
    bool has_interval = isfinite(width) && width > rounding;
    return (struct measured_change){.change = optional_of(change.estimate),
                                    .change_low = optional_of(has_interval ? change.low : NAN),
                                    .change_high = optional_of(has_interval ? change.high : NAN)};
}

static bool is_step(const struct asking *asking)
{
    return asking->question->limit == 0;
}

static bool has_pairs(const struct asking *asking)
{
    return asking->metric && asking->metric->sampled != EXACT;
}

static void set_limit(json_t *gates, const struct metric *metric, double log_limit)
{
    /* A round one, since the explanation states it. */
    double limit = round(limit_of_value(metric, expm1(log_limit)) * 1e3) / 1e3;
    json_set_real(json_member_object(gates, metric->name), "max_regression", fmax(limit, 1e-3));
}

/* A budget or a waiver says nothing of a change between two versions. */
static void set_gates(const struct bisect_job *job, const struct asking *asking,
                      struct plan_case *planned)
{
    const struct question *question = asking->question;
    const struct runtime *runtime = runtime_of(planned->sides[SIDE_NEW]);
    bool is_of_ends = !job->bisection->case_id;
    double limit =
        is_step(asking) ? (question->marks[0] + question->marks[1]) / 2 : question->limit;
    json_t *gates = planned->gates;
    detector_list all = detectors_for(gates, &planned->metrics);
    for (size_t i = 0; i < all.count; i++) {
        const struct detector *each = &all.items[i];
        struct gate gate = gate_find(gates, each->name);
        bool is_sought = same_text(each->name, asking->check);
        json_object_del(json_object_get(gates, each->name), "budget");
        if (is_sought && gate.is_off)
            json_object_del(gates, each->name);
        bool leads = !asking->check && each->metric && metric_leads(each->metric) && !gate.is_off &&
                     !runtime->runs_nothing &&
                     gate_applies(&gate, each->metric, runtime->runs_language_models);
        if (leads || (is_sought && each->metric && !each->metric->is_sustained))
            set_limit(gates, each->metric, limit);
        else if (is_sought)
            gate_turn_on(gates, each->name);
        else if (asking->check && (is_step(asking) || is_of_ends))
            gate_turn_off(gates, each->name);
    }
    free(all.items);
}

static bool is_answered(const void *context, const pair_list *pairs)
{
    const struct asking *asking = context;
    if (!has_pairs(asking))
        return true;
    struct paired_values values = paired_values(pairs, asking->metric);
    bool is =
        values.log_ratios.count == 0 || step_is_answered(asking->question, &values.log_ratios);
    paired_values_release(&values);
    return is;
}

static void shorten(const struct asking *asking, struct plan_case *planned)
{
    planned->part.is_answered = is_answered;
    planned->part.context = asking;
    planned->part.most_pairs = step_most_pairs(asking->question);
    planned->min_time_ns = 0;
    planned->is_traced &= !asking->metric;
    if (!same_text(asking->check, late_latency_metric.name))
        planned->sustain_ns = 0;
}

/* The user's own, and then those that give `perfgate run` these two sides. Ends with NULL. */
static string_list overrides_for(const struct bisect_job *job, const struct pairing_plan *loaded)
{
    const struct bisected_version *versions = job->bisection->versions.items;
    const char *key = job->request->of_runtime ? "runtime_version" : "git",
               *name = json_text(loaded->plan.cases.items->benchmark, "name");
    bool is_alone = json_array_size(json_object_get(loaded->config.root, "benchmarks")) == 1;
    char *place = is_alone ? xstrdup("") : xprintf("benchmarks.%s.", name);
    string_list overrides = {0};
    for (const char *const *given = job->request->run.overrides; *given; given++)
        strings_add(&overrides, *given);
    add_line(&overrides, "%s%s=%s", place, key, versions[loaded->new].name);
    add_line(&overrides, "%sagainst={%s: %s}", place, key, versions[loaded->old].name);
    *vector_push(&overrides) = NULL;
    free(place);
    return overrides;
}

static void run_in_folder(struct bisect_job *job, const struct asking *asking,
                          const struct pairing_plan *loaded, struct comparison_run *run)
{
    run->folder = bisect_folder_of_run(++job->bisection->comparisons);
    char *path = path_join(job->request->folder, run->folder);
    struct out_folder out = {.command = BISECT_COMMAND, .path = path, .holds_a_run = true};
    string_list overrides = overrides_for(job, loaded);
    const struct run_options options = {.config = job->request->run.config,
                                        .overrides = (const char *const *)overrides.items,
                                        .ignores_baseline = true,
                                        .resumes = true};
    struct finished_run finished = {0};
    if (run_plan(&loaded->plan, &options, &out, &finished, job->error) && !interrupted() &&
        (is_step(asking) || out_folder_write(&out, &finished.result, job->error))) {
        run->judged = finished.result.cases.items[0];
        finished.result.cases.items[0] = (struct case_result){0};
    }
    finished_run_release(&finished);
    strings_release(&overrides);
    out_folder_release(&out);
    free(path);
}

/* A lost phone is no fault of a version, which would be skipped for it. */
static enum answer blame_failure(struct bisect_job *job, const struct asking *asking,
                                 const struct device *device, const struct case_result *judged)
{
    const struct check *check = asking->check ? case_check(judged, asking->check) : NULL;
    bool has_answer = asking->metric ? check_number(check) != NULL
                      : check        ? check->status >= STATUS_INCONCLUSIVE
                                     : judged->verdict != VERDICT_ERROR && !asking->check;
    if (has_answer)
        return ANSWER_GIVEN;
    const char *why = judged->entry.error ? judged->entry.error
                      : check             ? check->message
                                          : "the run gave no result for that check";
    struct span rest = span_of(why);
    bool is_old = span_take(&rest, OLD_SIDE_PLACE ": ");
    if (!device->problem && !is_old) {
        job->unusable = (struct error){0};
        fail_system(&job->unusable, "%s", why);
        return ANSWER_UNUSABLE;
    }
    fail_system(job->error, "%s", rest.data);
    if (is_old)
        error_add_place(job->error, "%s", versions_title(job, asking->question->old).text);
    return ANSWER_STOP;
}

/* Sides that are the same are measured only for a version beside itself. Frees the label. */
static enum answer ask(struct bisect_job *job, struct asking asking, struct comparison_run *run)
{
    struct pairing_plan loaded = {.old = asking.question->old, .new = asking.question->new};
    enum answer answer = versions_load(job, asking.case_id, &loaded);
    if (answer == ANSWER_GIVEN || (answer == ANSWER_SAME && loaded.old == loaded.new)) {
        struct plan_case *planned = loaded.plan.cases.items;
        run->gates = planned->gates;
        planned->gates = json_deep_copy(run->gates);
        planned->part.label = asking.label;
        json_object_del(loaded.config.root, "waivers");
        if (is_step(&asking))
            shorten(&asking, planned);
        set_gates(job, &asking, planned);
        run_in_folder(job, &asking, &loaded, run);
        answer = job->error->kind || interrupted()
                     ? ANSWER_STOP
                     : blame_failure(job, &asking, planned->device, &run->judged);
    }
    pairing_plan_release(&loaded);
    free(asking.label);
    return answer;
}

static char *label_for(const struct bisect_job *job, const char *purpose,
                       const struct question *question)
{
    const struct bisection *bisection = job->bisection;
    const struct bisected_version *versions = bisection->versions.items;
    struct buffer label = {0};
    buffer_printf(&label, "[%zu", bisection->comparisons + 1);
    if (bisection->comparisons < job->expected)
        buffer_printf(&label, " of about %zu", job->expected);
    buffer_printf(&label, "] %s %s against %s", purpose,
                  bisection_short_name(bisection, versions[question->new].name).text,
                  question->old == question->new
                      ? "itself"
                      : bisection_short_name(bisection, versions[question->old].name).text);
    return buffer_detach(&label);
}

enum answer comparison_of_ends(struct bisect_job *job, const char *case_id,
                               struct comparison_run *run)
{
    const struct question question = {.new = job->bisection->versions.count - 1,
                                      .limit = log1p(LEAST_SOUGHT)};
    return ask(job,
               (struct asking){case_id, job->request->check, NULL, &question,
                               label_for(job, "comparing", &question)},
               run);
}

static bool passes_alone(struct bisect_job *job, const char *case_id, const struct check *check,
                         size_t old)
{
    const struct question question = {.old = old, .new = old};
    struct comparison_run run = {0};
    enum answer answer = ask(
        job,
        (struct asking){case_id, check->name, NULL, &question, label_for(job, "trying", &question)},
        &run);
    bool passes =
        answer == ANSWER_GIVEN && case_check(&run.judged, check->name)->status != STATUS_FAIL;
    if (answer == ANSWER_UNUSABLE)
        fail_system(job->error, "%s: %s", versions_title(job, old).text, job->unusable.message);
    comparison_run_release(&run);
    return passes;
}

bool comparison_fails_anew(struct bisect_job *job, const char *case_id, const struct check *check,
                           size_t old)
{
    if (check->status != STATUS_FAIL || check_comparison(check)->regressed)
        return check->status == STATUS_FAIL;
    char *key = xprintf("%zu %s %s", old, check->name, case_id);
    if (!json_has(job->passes_alone, key))
        json_set_flag(job->passes_alone, key, passes_alone(job, case_id, check, old));
    bool passes = json_flag(job->passes_alone, key);
    free(key);
    return passes;
}

static struct estimate estimate_of_step(const struct bisect_job *job,
                                        const struct comparison_run *run)
{
    char *folder = xprintf("%s/%s/%s", job->request->folder, run->folder, run->judged.entry.folder);
    struct case_samples samples = {0};
    samples_read(folder, &samples, job->error);
    struct paired_values values = paired_values(&samples.pairs, job->bisection->metric);
    struct estimate change = step_estimate(&values.log_ratios);
    paired_values_release(&values);
    record_release(&case_samples_record, &samples);
    free(folder);
    return change;
}

static void note_answer(const struct bisection *bisection, const char *label,
                        const struct comparison_run *run, struct estimate change)
{
    struct measured_change measured = change_of_estimate(bisection->metric, change);
    struct formatted words = bisection->metric
                                 ? bisect_format_change(&measured)
                                 : format_text("%s", change.size > 0 ? "fails" : "is no worse");
    progress_note("%s: %s%s %s, in %s", label, bisection->metric ? "" : "the check ",
                  bisection->check, words.text, format_duration(run->judged.duration_ns).text);
}

enum answer comparison_answer(struct bisect_job *job, const struct question *question,
                              struct comparison_run *run, struct estimate *change)
{
    const struct bisection *bisection = job->bisection;
    char *label = label_for(job, question->limit > 0 ? "confirming" : "trying", question);
    const struct asking asking = {bisection->case_id, bisection->check, bisection->metric, question,
                                  xstrdup(label)};
    enum answer answer = ask(job, asking, run);
    if (answer == ANSWER_GIVEN) {
        const struct check *check = case_check(&run->judged, bisection->check);
        if (!bisection->metric)
            change->size = change->low = change->high =
                comparison_fails_anew(job, bisection->case_id, check, question->old);
        else
            *change = is_step(&asking) && has_pairs(&asking) ? estimate_of_step(job, run)
                                                             : estimate_of_check(check);
        note_answer(bisection, label, run, *change);
    }
    free(label);
    return job->error->kind || interrupted() ? ANSWER_STOP : answer;
}

void comparison_run_release(struct comparison_run *run)
{
    record_release(&case_result_record, &run->judged);
    free(run->folder);
    json_decref(run->gates);
    *run = (struct comparison_run){0};
}
