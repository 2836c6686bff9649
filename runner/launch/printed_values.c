#include "runner/launch/printed_values.h"

#include "base/map.h"
#include "base/number.h"
#include "base/secrets.h"
#include "base/text.h"
#include "runner/launch/printed_number.h"

#include <ctype.h>
#include <stdlib.h>

#define LARGEST_VALUE 1e15
#define KEPT_BEFORE_FIRST_VALUE MIB

enum { MOST_VALUES = 100000, MOST_WORDINGS = 1000, CONTEXT_BYTES = 512, LONGEST_QUOTE = 60 };
enum { LONGEST_QUOTED_LINE = 240, REDACTED_BYTES = 8192 };

/* A number that the pattern passed over, and would have taken in a value's usual spelling. */
struct near_miss {
    uint64_t wording;
    bool follows_words; /* that the pattern itself holds */
    char *complaint;
};

struct printed_values {
    const value_patterns *patterns;
    const struct value_pattern *own;
    struct number_finder numbers;
    double scale;
    char *key;        /* in the config: "timing" or "metrics.NAME" */
    const char *noun; /* "time" or "value" */
    printed_list found;
    struct error problem;

    /* The first value shows a spelling that the pattern takes. Earlier lines wait for it. */
    struct buffer usual_number, usual_unit, early_lines;
    /* A wording is a hash of the letters that lead up to a number. */
    struct map taken_wordings, missed_wordings;
    VECTOR(struct near_miss) misses;

    VECTOR(struct span) groups; /* in the line at hand */
    struct buffer respelt, uncoloured;
};

struct printed_values *printed_values_new(const value_patterns *patterns, size_t index)
{
    const struct value_pattern *own = &patterns->items[index];
    const struct metric *metric = own->metric;
    struct printed_values *values = xcalloc(1, sizeof *values);
    values->patterns = patterns;
    values->own = own;
    values->numbers = number_finder_for(metric->unit_kind, own->unit);
    values->scale = metric_unit_scale(own->unit);
    values->key = metric->is_declared ? xprintf("metrics.%s", metric->name) : xstrdup("timing");
    values->noun = metric->unit_kind == UNIT_DURATION ? "time" : "value";
    return values;
}

void printed_values_free(struct printed_values *values)
{
    if (!values)
        return;
    pattern_free(values->numbers.pattern);
    free(values->key);
    free(values->found.items);
    buffer_release(&values->usual_number);
    buffer_release(&values->usual_unit);
    buffer_release(&values->early_lines);
    map_release(&values->taken_wordings);
    map_release(&values->missed_wordings);
    for (size_t i = 0; i < values->misses.count; i++)
        free(values->misses.items[i].complaint);
    free(values->misses.items);
    free(values->groups.items);
    buffer_release(&values->respelt);
    buffer_release(&values->uncoloured);
    free(values);
}

static const char *end_of(struct span span)
{
    return span.data + span.length;
}

static struct span between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static struct span shortened(struct span text)
{
    return (struct span){text.data, MIN(text.length, LONGEST_QUOTE)};
}

/* Takes over the complaint. Several metrics share one output, so a metric's shows its line. */
static char *with_line(const struct printed_values *values, char *complaint, struct span line)
{
    if (!values->own->metric->is_declared)
        return complaint;
    struct buffer text = {0};
    buffer_add(&text, line.data, MIN(line.length, REDACTED_BYTES));
    secrets_redact(&text);
    char *whole =
        xprintf("%s. The line is:\n%.*s", complaint, LONGEST_QUOTED_LINE, buffer_text(&text));
    buffer_release(&text);
    free(complaint);
    return whole;
}

/* NULL unless the digits hold a separator, such as a decimal comma. */
static char *complain_of_separator(const struct printed_values *values, struct span digits)
{
    struct error cause = {0};
    double value;
    if (number_take(&digits, &value, &cause) || !cause.kind)
        return NULL;
    return xprintf("in a printed %s, %s (set that under the benchmark's env); if those are two "
                   "numbers, add the text between them to %s.pattern",
                   values->noun, cause.message, values->key);
}

/* `verb` is what the pattern did with it. */
static char *complain(const struct printed_values *values, const struct printed_number *number,
                      const char *verb)
{
    struct span all = shortened(between(number->larger_units.data, end_of(number->unit))),
                rest = number->digits;
    const char *key = values->key, *noun = values->noun;
    bool is_declared = values->own->metric->is_declared;
    const char *unrelated = is_declared ? "not this metric's value" : "not an inference's time";
    double value;
    char *complaint = complain_of_separator(values, number->digits);
    if (complaint)
        return complaint;
    if (number->larger_units.length > 0 || number->is == IN_ANOTHER_UNIT)
        return xprintf("the %s '%.*s' is not in %s.unit, which is '%s'; print every %s in that one "
                       "unit, or if this number is %s, narrow %s.pattern",
                       noun, SPAN_ARGS(all), key, values->own->unit, noun, unrelated, key);
    bool is_sound = span_take_real(&rest, &value) && rest.length == 0 && value > 0;
    char *remedy = !is_sound
                       ? xprintf("print each %s as one positive number with no separators", noun)
                       : xprintf("make the pattern match any form of number, as '%s' does",
                                 is_declared ? " *([-+.e0-9]+) *" : "took +([-+.e0-9]+) *ms");
    complaint = xprintf("%s.pattern %s '%.*s'; %s, or if this number is %s, add the words around "
                        "the real %ss to the pattern",
                        key, verb, SPAN_ARGS(all), remedy, unrelated, noun);
    free(remedy);
    return complaint;
}

/* Takes over the complaint. */
static void refuse(struct printed_values *values, char *complaint, struct span line)
{
    complaint = with_line(values, complaint, line);
    fail_system(&values->problem, "%s", complaint);
    free(complaint);
}

/* NULL for a value that will do. An inference of no length is refused later, whatever its source.
 */
static char *complain_of_value(const struct printed_values *values, struct span group,
                               double *value)
{
    bool is_declared = values->own->metric->is_declared;
    char *complaint = complain_of_separator(values, group);
    struct span rest = group;
    if (complaint)
        return complaint;
    if (span_take_real(&rest, value) && rest.length == 0 &&
        (is_declared ? *value > 0 : *value >= 0) && *value * values->scale <= LARGEST_VALUE)
        return NULL;
    if (is_declared)
        return xprintf("%s.pattern matched '%.*s', and a value must be above zero and under 1e15; "
                       "correct the program, print more digits, or narrow the pattern's group",
                       values->key, SPAN_ARGS(shortened(group)));
    return xprintf("timing.pattern matched '%.*s', which is not a time; correct the program's "
                   "timer, or narrow the pattern's group",
                   SPAN_ARGS(shortened(group)));
}

static void take_value(struct printed_values *values, struct span line, struct span group,
                       int64_t now_ns)
{
    double value = 0;
    char *complaint = complain_of_value(values, group, &value);
    if (complaint)
        refuse(values, complaint, line);
    else if (values->found.count == MOST_VALUES)
        fail_system(&values->problem,
                    "one run of the benchmark printed more than %d %ss for %s.pattern, which is "
                    "the limit; run fewer inferences, or print one %s for several",
                    MOST_VALUES, values->noun, values->key, values->noun);
    else
        *vector_push(&values->found) = (struct printed_value){value * values->scale, now_ns};
}

static bool group_lands_on(struct pattern *pattern, struct span text, struct span number)
{
    for (size_t offset = 0; pattern_find_next(pattern, text, &offset);) {
        struct span group = pattern_group(pattern, 1);
        if (group.data && end_of(group) > number.data)
            return group.data < end_of(number);
    }
    return false;
}

/* Whether the pattern's group lands on `number` once that stands in for `old` in the line. */
static bool would_take(struct printed_values *values, struct span line, struct span old,
                       struct span number, struct span unit)
{
    struct buffer *text = &values->respelt;
    size_t before = MIN((size_t)(old.data - line.data), CONTEXT_BYTES);
    buffer_set_length(text, 0);
    buffer_add(text, old.data - before, before);
    buffer_add(text, number.data, number.length);
    buffer_add(text, unit.data, unit.length);
    buffer_add(text, end_of(old), MIN((size_t)(end_of(line) - end_of(old)), CONTEXT_BYTES));
    return group_lands_on(values->own->pattern, (struct span){text->data, text->length},
                          (struct span){text->data + before, number.length});
}

static bool is_another_metrics(const struct printed_values *values, struct span line,
                               struct span digits)
{
    size_t before = MIN((size_t)(digits.data - line.data), CONTEXT_BYTES),
           after = MIN((size_t)(end_of(line) - end_of(digits)), CONTEXT_BYTES);
    for (size_t i = 0; i < values->patterns->count; i++) {
        const struct value_pattern *other = &values->patterns->items[i];
        if (other != values->own &&
            group_lands_on(other->pattern, between(digits.data - before, end_of(digits) + after),
                           digits))
            return true;
    }
    return false;
}

static bool has_letter(struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (isalpha((unsigned char)text.data[i]))
            return true;
    }
    return false;
}

static void examine_untaken(struct printed_values *values, struct span line,
                            const struct printed_number *number, uint64_t wording)
{
    if (map_get(&values->missed_wordings, wording) != MAP_MISSING)
        return;
    struct span usual = buffer_span(&values->usual_number), unit = buffer_span(&values->usual_unit),
                old = between(number->blanks.data, end_of(number->unit));
    if (usual.length == 0) {
        usual = span_of("1");
        old = between(number->digits.data, end_of(number->unit));
    }
    if (!would_take(values, line, old, usual,
                    number->unit.length && unit.length ? unit : number->unit) ||
        is_another_metrics(values, line, number->digits))
        return;
    /* With the unit of the values, it is one of them whatever leads up to it. */
    if (number->is == IN_THE_UNIT || values->misses.count == MOST_WORDINGS) {
        refuse(values, complain(values, number, "does not match"), line);
        return;
    }
    struct span lead = between(pattern_group(values->own->pattern, 0).data,
                               pattern_group(values->own->pattern, 1).data);
    map_put(&values->missed_wordings, wording, 0);
    *vector_push(&values->misses) =
        (struct near_miss){wording, lead.length < values->respelt.length && has_letter(lead),
                           with_line(values, complain(values, number, "does not match"), line)};
}

/* `group` is the first of the `count` that lie in the number. */
static void examine_taken(struct printed_values *values, struct span line,
                          const struct printed_number *number, struct span group, size_t count)
{
    struct span digits = number->digits, larger = number->larger_units;
    bool is_whole = group.data <= digits.data && end_of(group) >= end_of(digits);
    bool is_list = count > 1 && span_contains(digits, " ");
    /* A pattern that needs the rest of it, as of a row of a table, parts it on purpose. */
    bool is_cut = !is_whole && !is_list && would_take(values, line, digits, group, span_of(""));
    for (size_t i = 0; i < larger.length; i++)
        is_cut |= larger.data[i] >= '1' && larger.data[i] <= '9';
    if (is_cut || number->is == IN_ANOTHER_UNIT)
        refuse(values, complain(values, number, "matches only a part of"), line);
    if (values->usual_number.length > 0)
        return;
    struct span spelling = between(number->blanks.data, end_of(digits));
    buffer_add(&values->usual_number, spelling.data, MIN(spelling.length, CONTEXT_BYTES));
    buffer_add(&values->usual_unit, number->unit.data, number->unit.length);
}

static uint64_t add_letters(uint64_t wording, struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (isalpha((unsigned char)text.data[i]))
            wording = wording * 131 + (unsigned char)text.data[i];
    }
    return wording;
}

/* Goes through the line's numbers, beside the groups that the pattern took from it. */
static void examine_numbers(struct printed_values *values, struct span line, bool with_untaken)
{
    const struct span *groups = values->groups.items;
    struct printed_number number;
    uint64_t wording = 0;
    for (size_t offset = 0, worded = 0, first = 0;
         !values->problem.kind && printed_number_next(&values->numbers, line, &offset, &number);
         worded = offset) {
        wording = add_letters(wording, between(line.data + worded, number.larger_units.data));
        while (first < values->groups.count && end_of(groups[first]) <= number.larger_units.data)
            first++;
        size_t last = first;
        while (last < values->groups.count && groups[last].data < end_of(number.digits))
            last++;
        if (last > first) {
            examine_taken(values, line, &number, groups[first], last - first);
            map_put(&values->taken_wordings, wording, 0);
            wording = 0;
        } else if (with_untaken) {
            examine_untaken(values, line, &number, wording);
        }
    }
}

static void examine_early_lines(struct printed_values *values)
{
    struct span rest = buffer_span(&values->early_lines);
    values->groups.count = 0;
    for (struct span line; span_take_line(&rest, &line);)
        examine_numbers(values, line, true);
    buffer_release(&values->early_lines);
}

/* A program may colour only its slow times. A pattern that expects the codes still gets them. */
static struct span without_colours(struct printed_values *values, struct span line)
{
    if (!span_contains(line, "\x1b"))
        return line;
    buffer_set_length(&values->uncoloured, 0);
    text_add_printable(&values->uncoloured, line);
    struct span plain = {buffer_text(&values->uncoloured), values->uncoloured.length};
    return pattern_find(values->own->pattern, plain) || !pattern_find(values->own->pattern, line)
               ? plain
               : line;
}

void printed_values_read_line(struct printed_values *values, struct span line, int64_t now_ns)
{
    if (values->problem.kind || line.length == 0)
        return;
    line = without_colours(values, line);
    values->groups.count = 0;
    for (size_t offset = 0;
         !values->problem.kind && pattern_find_next(values->own->pattern, line, &offset);) {
        *vector_push(&values->groups) = span_trim(pattern_group(values->own->pattern, 1));
        take_value(values, line, values->groups.items[values->groups.count - 1], now_ns);
    }
    struct buffer *early = &values->early_lines;
    if (values->found.count == 0) {
        buffer_add(early, line.data, line.length);
        buffer_add_char(early, '\n');
        if (early->length > 2 * KEPT_BEFORE_FIRST_VALUE)
            buffer_drop_front(early, early->length - KEPT_BEFORE_FIRST_VALUE);
        return;
    }
    if (values->usual_number.length == 0)
        examine_numbers(values, line, false);
    examine_numbers(values, line, true);
    examine_early_lines(values);
}

/*
 * "loaded in 2 s" is no inference among lines of "step took 5 ms". Where those lines differ in
 * their wording, only the pattern's own words can tell.
 */
static bool is_worded_like_a_value(const struct printed_values *values,
                                   const struct near_miss *miss)
{
    return map_get(&values->taken_wordings, miss->wording) != MAP_MISSING ||
           (miss->follows_words && values->taken_wordings.count != 1);
}

bool printed_values_finish(struct printed_values *values, printed_list *all, struct error *error)
{
    examine_early_lines(values);
    for (size_t i = 0; i < values->misses.count; i++) {
        if (is_worded_like_a_value(values, &values->misses.items[i]))
            fail_system(&values->problem, "%s", values->misses.items[i].complaint);
    }
    if (!pattern_check_cost(values->own->pattern, error))
        return false;
    if (values->problem.kind)
        return fail_system(error, "%s", values->problem.message);
    free(all->items);
    *all = values->found;
    values->found = (printed_list){0};
    return true;
}
