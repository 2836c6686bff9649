#include "base/text.h"
#include "reports/bisect/report.h"
#include "reports/wording.h"

#include <stdlib.h>

static const char *noun_of(const struct bisection *bisection)
{
    return bisection->runtime ? "version" : "commit";
}

bool bisect_seeks_gains(const struct bisection *bisection)
{
    return bisection->runtime && strverscmp(bisection->good, bisection->bad) > 0;
}

static const char *blame_earlier(const struct bisection *bisection, const struct blame *blame)
{
    return bisect_seeks_gains(bisection) ? blame->bad : blame->good;
}

const char *blame_later(const struct bisection *bisection, const struct blame *blame)
{
    return bisect_seeks_gains(bisection) ? blame->good : blame->bad;
}

static void add_version(struct buffer *out, const struct bisection *bisection, const char *name)
{
    buffer_printf(out, "%s %s", bisection->runtime ? bisection->runtime : "commit",
                  bisection_short_name(bisection, name).text);
}

struct formatted bisect_format_change(const struct measured_change *measured)
{
    if (!measured->change.is_set)
        return (struct formatted){""};
    struct formatted change = format_change(measured->change.value);
    return measured->change_low.is_set && measured->change_high.is_set
               ? format_text("%s (%s to %s)", change.text,
                             format_change(measured->change_low.value).text,
                             format_change(measured->change_high.value).text)
               : change;
}

const struct blame *bisect_blame_at(const struct bisection *bisection, size_t index)
{
    size_t steps = bisection->culprits.count;
    return index < steps                             ? &bisection->culprits.items[index]
           : index - steps < bisection->ranges.count ? &bisection->ranges.items[index - steps]
                                                     : NULL;
}

char *bisect_headline(const struct bisection *bisection)
{
    if (bisection->outcome != BISECTION_FOUND)
        return xstrdup(bisection->outcome == BISECTION_UNCHANGED
                           ? "Nothing to find: the --bad version is less than 1% worse than the "
                             "--good one, if at all"
                       : bisection->outcome == BISECTION_IMPROVED
                           ? "Nothing to find: the --bad version is better than the --good one"
                           : "Undecided: the measurements were too noisy to tell the --good and "
                             "--bad versions apart");
    struct buffer out = {0};
    size_t steps = bisection->culprits.count, ranges = bisection->ranges.count;
    buffer_printf(&out, "%s got %s ", bisection->check_title,
                  bisect_seeks_gains(bisection) ? "better" : "worse");
    for (size_t i = 0; i < steps; i++) {
        buffer_add_text(&out, i == 0 ? "with " : i + 1 < steps ? ", " : " and ");
        add_version(&out, bisection, blame_later(bisection, &bisection->culprits.items[i]));
    }
    buffer_add_text(&out, steps > 0 && ranges > 0 ? ", and " : "");
    if (ranges == 1) {
        const struct blame *range = bisection->ranges.items;
        buffer_add_text(&out, range->kind == BLAME_GRADUAL ? "gradually from " : "somewhere from ");
        add_version(&out, bisection, blame_earlier(bisection, range));
        buffer_printf(&out, " to %s",
                      bisection_short_name(bisection, blame_later(bisection, range)).text);
    } else if (ranges > 1) {
        buffer_printf(&out, "in %zu ranges of %ss", ranges, noun_of(bisection));
    }
    return buffer_detach(&out);
}

char *bisect_of_ends(const struct bisection *bisection)
{
    struct buffer out = {0};
    buffer_printf(&out, "%s%s ", or_empty(bisection->check_title),
                  bisection->check ? " from" : "From");
    add_version(&out, bisection, bisection->good);
    buffer_printf(&out, " to %s", bisection_short_name(bisection, bisection->bad).text);
    /* The limit at the end of a comparison is the search's own, and none that the user set. */
    const char *message = or_empty(bisection->message),
               *limit = bisection->metric ? strstr(message, ", limit ") : NULL;
    if (bisection->check)
        buffer_printf(&out, ", on %s: %.*s%s", bisection->case_title,
                      (int)(limit ? (size_t)(limit - message) : strlen(message)), message,
                      limit ? ")" : "");
    buffer_add_char(&out, '.');
    if (bisection->runtime && bisection->outcome == BISECTION_IMPROVED)
        buffer_add_text(&out, " To find the release that brought the gain, swap --good and --bad.");
    return buffer_detach(&out);
}

static char *blame_title(const struct bisection *bisection, const struct blame *blame)
{
    struct buffer out = {0};
    const char *subject =
        bisection->versions.items[bisection_place_of(bisection, blame->bad)].subject;
    if (blame->kind != BLAME_STEP)
        buffer_printf(&out, "after %s, up to ",
                      bisection_short_name(bisection, blame_earlier(bisection, blame)).text);
    add_version(&out, bisection, blame_later(bisection, blame));
    if (blame->kind == BLAME_STEP && subject)
        buffer_printf(&out, ": %s", subject);
    return buffer_detach(&out);
}

static char *blame_sentence(const struct bisection *bisection, const struct blame *blame)
{
    struct buffer out = {0};
    const char *noun = noun_of(bisection);
    size_t count =
        bisection_place_of(bisection, blame->bad) - bisection_place_of(bisection, blame->good);
    if (bisection->metric)
        buffer_printf(&out, "%s changed by %s", bisection->check_title,
                      bisect_format_change(&blame->measured).text);
    else
        buffer_printf(&out, "The check \"%s\" fails", bisection->check_title);
    buffer_add_text(
        &out, blame->kind != BLAME_STEP && bisect_seeks_gains(bisection) ? " on going back" : "");
    if (blame->kind == BLAME_STEP)
        buffer_printf(&out, " %s the %s before it, %s.",
                      bisect_seeks_gains(bisection) ? "on going back to" : "against", noun,
                      bisection_short_name(bisection, blame_earlier(bisection, blame)).text);
    else if (blame->kind == BLAME_GRADUAL)
        buffer_printf(&out,
                      " over these %zu %ss. The change is gradual, so no single one is blamed.",
                      count, noun);
    else if (blame->kind == BLAME_SKIPPED)
        buffer_printf(
            &out,
            " over these %zu %ss. Any of them may be the cause, since the ones in between "
            "could not be measured.",
            count, noun);
    else
        buffer_printf(&out,
                      " over these %zu %ss, but the measurements were too noisy to tell which one. "
                      "Bisect this range again on a "
                      "quieter machine.",
                      count, noun);
    return buffer_detach(&out);
}

/* The sentence has told the sought check's change, so only its reasons follow. */
static string_list blame_findings(const struct bisection *bisection, const struct blame *blame)
{
    string_list lines = {0};
    const struct check *sought = case_check(blame->judged, bisection->check);
    if (sought && !bisection->metric)
        strings_add(&lines, sought->message);
    for (size_t i = 0; sought && i < sought->because.count; i++) {
        if (wording_is_public(sought->because.items[i]))
            strings_add(&lines, sought->because.items[i]);
    }
    for (size_t i = 0; i < blame->judged->checks.count; i++) {
        const struct check *check = &blame->judged->checks.items[i];
        if (check->status == STATUS_FAIL && check != sought)
            add_line(&lines, "the %s check also fails: %s", wording_check(check), check->message);
    }
    return lines;
}

struct blame_words blame_words(const struct bisection *bisection, const struct blame *blame)
{
    const char *step = bisect_seeks_gains(bisection) ? "Gain" : "Culprit";
    return (struct blame_words){blame->kind == BLAME_STEP ? step : "Range",
                                blame_title(bisection, blame), blame_sentence(bisection, blame),
                                blame_findings(bisection, blame)};
}

void blame_words_release(struct blame_words *words)
{
    free(words->title);
    free(words->sentence);
    strings_release(&words->findings);
}

static bool is_named_by_a_blame(const struct bisection *bisection, const char *name)
{
    const struct blame *blame;
    for (size_t i = 0; (blame = bisect_blame_at(bisection, i)); i++) {
        if (same_text(blame->good, name) || same_text(blame->bad, name))
            return true;
    }
    return false;
}

static struct version_row row_of(const struct bisection *bisection, size_t place)
{
    const struct bisected_version *version = &bisection->versions.items[place];
    struct version_row row = {.version = version};
    for (size_t i = 0; i < bisection->culprits.count; i++)
        row.is_culprit |=
            same_text(blame_later(bisection, &bisection->culprits.items[i]), version->name);
    if (place > 0)
        row.change = bisect_format_change(&version->measured);
    row.name = bisection_short_name(bisection, version->name);
    if (version->level.is_set)
        row.level = metric_format(bisection->metric, version->level.value);
    else if (version->fails != UNSTATED)
        row.level = format_text("%s", version->fails == STATED_TRUE ? "fails" : "passes");
    row.note = version->skipped ? xprintf("skipped: %.*s", (int)strcspn(version->skipped, "\n"),
                                          version->skipped)
                                : xstrdup(or_empty(version->subject));
    return row;
}

version_rows bisect_rows(const struct bisection *bisection)
{
    version_rows rows = {0};
    size_t hidden = 0, same = 0, count = bisection->versions.count;
    for (size_t i = 0; i < count; i++) {
        const struct bisected_version *version = &bisection->versions.items[i];
        bool is_measured = (version->level.is_set || version->fails) && !version->same_as;
        if (i > 0 && i + 1 < count && !is_measured && !version->skipped &&
            !is_named_by_a_blame(bisection, version->name)) {
            hidden++;
            same += version->same_as != NULL;
            continue;
        }
        if (hidden > 0) {
            struct version_row *row = vector_push(&rows);
            row->name = hidden == 1 ? bisection_short_name(bisection, version[-1].name)
                                    : format_text("%zu %ss", hidden, noun_of(bisection));
            row->note =
                same == 0 ? xstrdup("not measured")
                : same == hidden
                    ? xstrdup("no change to what the benchmark uses")
                    : xprintf("not measured; %zu of them changed nothing that the benchmark uses",
                              same);
        }
        hidden = same = 0;
        *vector_push(&rows) = row_of(bisection, i);
    }
    return rows;
}

void version_rows_release(version_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free(rows->items[i].note);
    free(rows->items);
}

/* Releases the text, and adds nothing for an empty one. */
static void add_fact(string_list *facts, const char *label, struct buffer *text)
{
    if (text->length > 0) {
        strings_add(facts, label);
        strings_add(facts, text->data);
    }
    buffer_release(text);
}

static void add_shapes(struct buffer *text, json_t *shapes)
{
    const char *name;
    json_t *shape;
    json_object_foreach (shapes, name, shape) {
        buffer_separate(text, ", ");
        buffer_add_text(text, name);
        for (size_t i = 0; i < json_array_size(shape); i++)
            buffer_printf(text, "%c%.0f", i ? 'x' : ' ',
                          json_number_value(json_array_get(shape, i)));
    }
}

string_list bisect_setting(const struct bisection *bisection)
{
    static const char *const places[][2] = {
        {"Device", "device"}, {"Processor", "processor"}, {"System", "system"}};
    const struct workload_description *workload = &bisection->workload;
    string_list facts = {0};
    struct buffer text = {0};
    if (workload->model.name)
        buffer_printf(&text, "%s, SHA-256 %s", workload->model.name,
                      or_empty(workload->model.sha256));
    add_fact(&facts, "Model", &text);
    add_shapes(&text, workload->shapes);
    add_fact(&facts, "Inputs", &text);
    buffer_add_text(&text, or_empty(workload->command ? workload->command : workload->runtime));
    if (workload->runtime_version && !bisection->runtime)
        buffer_printf(&text, " %s", workload->runtime_version);
    if (*or_empty(workload->delegate))
        buffer_printf(&text, ", delegate %s", workload->delegate);
    if (workload->threads > 0)
        buffer_printf(&text, ", %zu thread%s", workload->threads, plural(workload->threads));
    add_fact(&facts, "Run by", &text);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        buffer_add_text(&text, json_text(bisection->environment, places[i][1]));
        add_fact(&facts, places[i][0], &text);
    }
    buffer_printf(
        &text,
        "perfgate %s made %zu comparison%s. In each, two %ss ran alternately on the same "
        "machine. A culprit is measured once more to confirm it, so its change may differ a little "
        "from the table's. Ranges in brackets are 95%% confidence intervals.",
        bisection->perfgate_version, bisection->comparisons, plural(bisection->comparisons),
        noun_of(bisection));
    add_fact(&facts, "Method", &text);
    return facts;
}
