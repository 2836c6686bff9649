#include "runner/launch/printed_times.h"

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "runner/launch/printed_number.h"

#include <ctype.h>
#include <stdlib.h>

#define LONGEST_TIME_NS 1e15
#define KEPT_BEFORE_FIRST_TIME MIB

enum { MOST_TIMES = 100000, MOST_WORDINGS = 1000, CONTEXT_BYTES = 512, LONGEST_QUOTE = 60 };

/* A number that the pattern passed over, and would have taken in a time's usual spelling. */
struct near_miss {
    uint64_t wording;
    bool follows_words; /* that the pattern itself holds */
    char *complaint;
};

struct printed_times {
    struct pattern *timing, *numbers;
    double unit_ns;
    interval_list found;
    struct error problem;

    /* The first time shows a spelling that the pattern takes. Earlier lines wait for it. */
    struct buffer usual_number, usual_unit, early_lines;
    /* A wording is a hash of the letters that lead up to a number. */
    struct map timed_wordings, missed_wordings;
    VECTOR(struct near_miss) misses;

    VECTOR(struct span) groups; /* in the line at hand */
    struct buffer respelt, uncoloured;
};

struct printed_times *printed_times_new(struct pattern *timing, double unit_ns)
{
    struct printed_times *times = xcalloc(1, sizeof *times);
    times->timing = timing;
    times->numbers = printed_number_pattern();
    times->unit_ns = unit_ns;
    return times;
}

void printed_times_free(struct printed_times *times)
{
    if (!times)
        return;
    pattern_free(times->numbers);
    free(times->found.items);
    buffer_release(&times->usual_number);
    buffer_release(&times->usual_unit);
    buffer_release(&times->early_lines);
    map_release(&times->timed_wordings);
    map_release(&times->missed_wordings);
    for (size_t i = 0; i < times->misses.count; i++)
        free(times->misses.items[i].complaint);
    free(times->misses.items);
    free(times->groups.items);
    buffer_release(&times->respelt);
    buffer_release(&times->uncoloured);
    free(times);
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

/* NULL unless the digits hold a separator, such as a decimal comma. */
static char *complain_of_separator(struct span digits)
{
    struct error cause = {0};
    double value;
    if (number_take(&digits, &value, &cause) || !cause.kind)
        return NULL;
    return xprintf("in a printed time, %s (set it under env); if those are two numbers, put what "
                   "parts them in timing.pattern",
                   cause.message);
}

/* `verb` is what the pattern did with it. */
static char *complain(const struct printed_times *times, const struct printed_number *number,
                      const char *verb)
{
    struct span all = shortened(between(number->larger_units.data, end_of(number->unit))),
                rest = number->digits;
    double value;
    char *complaint = complain_of_separator(number->digits);
    if (complaint)
        return complaint;
    if (number->larger_units.length > 0 ||
        (number->unit_ns > 0 && number->unit_ns != times->unit_ns))
        return xprintf("the time '%.*s' is not in timing.unit; print every time in that one unit, "
                       "or if it is no inference's, narrow timing.pattern",
                       SPAN_ARGS(all));
    bool is_time = span_take_real(&rest, &value) && rest.length == 0 && value > 0;
    return xprintf("timing.pattern %s '%.*s'; %s, or if that is no inference's time, put the text "
                   "around the times in the pattern",
                   verb, SPAN_ARGS(all),
                   is_time ? "let it take every spelling, as 'took +([-+.e0-9]+) *ms' does"
                           : "print each time as one positive number with no separators");
}

/* Takes over the complaint. */
static void refuse(struct printed_times *times, char *complaint)
{
    fail_system(&times->problem, "%s", complaint);
    free(complaint);
}

static void take_time(struct printed_times *times, struct span group, int64_t now_ns)
{
    struct span rest = group;
    double value = 0;
    char *complaint = complain_of_separator(group);
    if (complaint)
        refuse(times, complaint);
    else if (!span_take_real(&rest, &value) || rest.length > 0 || value < 0 ||
             value * times->unit_ns > LONGEST_TIME_NS)
        fail_system(&times->problem,
                    "timing.pattern matched '%.*s', which is not a time; mend the program's "
                    "timer, or narrow the pattern's group",
                    SPAN_ARGS(shortened(group)));
    else if (times->found.count == MOST_TIMES)
        fail_system(&times->problem,
                    "one launch printed more than %d times, which is the limit; run fewer "
                    "inferences, or print one time for several",
                    MOST_TIMES);
    if (times->problem.kind)
        return;
    int64_t duration_ns = (int64_t)(value * times->unit_ns + 0.5);
    *vector_push(&times->found) = (struct interval){now_ns - duration_ns, duration_ns};
}

/* Whether the pattern's group lands on `number` once that stands in for `old` in the line. */
static bool would_take(struct printed_times *times, struct span line, struct span old,
                       struct span number, struct span unit)
{
    struct buffer *text = &times->respelt;
    size_t before = MIN((size_t)(old.data - line.data), CONTEXT_BYTES);
    buffer_set_length(text, 0);
    buffer_add(text, old.data - before, before);
    buffer_add(text, number.data, number.length);
    buffer_add(text, unit.data, unit.length);
    buffer_add(text, end_of(old), MIN((size_t)(end_of(line) - end_of(old)), CONTEXT_BYTES));
    const char *start = text->data + before;
    for (size_t offset = 0;
         pattern_find_next(times->timing, (struct span){text->data, text->length}, &offset);) {
        struct span group = pattern_group(times->timing, 1);
        if (group.data && end_of(group) > start)
            return group.data < start + number.length;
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

static void examine_untaken(struct printed_times *times, struct span line,
                            const struct printed_number *number, uint64_t wording)
{
    if (map_get(&times->missed_wordings, wording) != MAP_MISSING)
        return;
    struct span usual = {times->usual_number.data, times->usual_number.length},
                unit = {times->usual_unit.data, times->usual_unit.length},
                old = between(number->blanks.data, end_of(number->unit));
    if (usual.length == 0) {
        usual = span_of("1");
        old = between(number->digits.data, end_of(number->unit));
    }
    if (!would_take(times, line, old, usual, number->unit_ns && unit.length ? unit : number->unit))
        return;
    /* With the unit of the times, it is one of them whatever leads up to it. */
    if (number->unit_ns == times->unit_ns || times->misses.count == MOST_WORDINGS) {
        refuse(times, complain(times, number, "passes over"));
        return;
    }
    struct span lead =
        between(pattern_group(times->timing, 0).data, pattern_group(times->timing, 1).data);
    map_put(&times->missed_wordings, wording, 0);
    *vector_push(&times->misses) =
        (struct near_miss){wording, lead.length < times->respelt.length && has_letter(lead),
                           complain(times, number, "passes over")};
}

/* `group` is the first of the `count` that lie in the number. */
static void examine_taken(struct printed_times *times, struct span line,
                          const struct printed_number *number, struct span group, size_t count)
{
    struct span digits = number->digits, larger = number->larger_units;
    bool is_whole = group.data <= digits.data && end_of(group) >= end_of(digits);
    bool is_list = count > 1 && span_contains(digits, " ");
    /* A pattern that needs the rest of it, as of a row of a table, parts it on purpose. */
    bool is_cut = !is_whole && !is_list && would_take(times, line, digits, group, span_of(""));
    for (size_t i = 0; i < larger.length; i++)
        is_cut |= larger.data[i] >= '1' && larger.data[i] <= '9';
    if (is_cut || (number->unit_ns > 0 && number->unit_ns != times->unit_ns))
        refuse(times, complain(times, number, "takes only a part of"));
    if (times->usual_number.length > 0)
        return;
    struct span spelling = between(number->blanks.data, end_of(digits));
    buffer_add(&times->usual_number, spelling.data, MIN(spelling.length, CONTEXT_BYTES));
    buffer_add(&times->usual_unit, number->unit.data, number->unit.length);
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
static void examine_numbers(struct printed_times *times, struct span line, bool with_untaken)
{
    const struct span *groups = times->groups.items;
    struct printed_number number;
    uint64_t wording = 0;
    for (size_t offset = 0, worded = 0, first = 0;
         !times->problem.kind && printed_number_next(times->numbers, line, &offset, &number);
         worded = offset) {
        wording = add_letters(wording, between(line.data + worded, number.larger_units.data));
        while (first < times->groups.count && end_of(groups[first]) <= number.larger_units.data)
            first++;
        size_t last = first;
        while (last < times->groups.count && groups[last].data < end_of(number.digits))
            last++;
        if (last > first) {
            examine_taken(times, line, &number, groups[first], last - first);
            map_put(&times->timed_wordings, wording, 0);
            wording = 0;
        } else if (with_untaken) {
            examine_untaken(times, line, &number, wording);
        }
    }
}

static void examine_early_lines(struct printed_times *times)
{
    struct span rest = {times->early_lines.data, times->early_lines.length};
    times->groups.count = 0;
    for (struct span line; span_take_line(&rest, &line);)
        examine_numbers(times, line, true);
    buffer_release(&times->early_lines);
}

/* A program may colour only its slow times. A pattern that expects the codes still gets them. */
static struct span without_colours(struct printed_times *times, struct span line)
{
    if (!span_contains(line, "\x1b"))
        return line;
    buffer_set_length(&times->uncoloured, 0);
    text_add_printable(&times->uncoloured, line);
    struct span plain = {buffer_text(&times->uncoloured), times->uncoloured.length};
    return pattern_find(times->timing, plain) || !pattern_find(times->timing, line) ? plain : line;
}

void printed_times_read_line(struct printed_times *times, struct span line, int64_t now_ns)
{
    if (times->problem.kind || line.length == 0)
        return;
    line = without_colours(times, line);
    times->groups.count = 0;
    for (size_t offset = 0;
         !times->problem.kind && pattern_find_next(times->timing, line, &offset);) {
        *vector_push(&times->groups) = span_trim(pattern_group(times->timing, 1));
        take_time(times, times->groups.items[times->groups.count - 1], now_ns);
    }
    struct buffer *early = &times->early_lines;
    if (times->found.count == 0) {
        buffer_add(early, line.data, line.length);
        buffer_add_char(early, '\n');
        if (early->length > 2 * KEPT_BEFORE_FIRST_TIME)
            buffer_drop_front(early, early->length - KEPT_BEFORE_FIRST_TIME);
        return;
    }
    if (times->usual_number.length == 0)
        examine_numbers(times, line, false);
    examine_numbers(times, line, true);
    examine_early_lines(times);
}

/*
 * "loaded in 2 s" is no inference among lines of "step took 5 ms". Where those lines differ in
 * their wording, only the pattern's own words can tell.
 */
static bool is_worded_like_a_time(const struct printed_times *times, const struct near_miss *miss)
{
    return map_get(&times->timed_wordings, miss->wording) != MAP_MISSING ||
           (miss->follows_words && times->timed_wordings.count != 1);
}

bool printed_times_finish(struct printed_times *times, interval_list *all, struct error *error)
{
    examine_early_lines(times);
    for (size_t i = 0; i < times->misses.count; i++) {
        if (is_worded_like_a_time(times, &times->misses.items[i]))
            fail_system(&times->problem, "%s", times->misses.items[i].complaint);
    }
    if (!pattern_check_cost(times->timing, error))
        return false;
    if (times->problem.kind)
        return fail_system(error, "%s", times->problem.message);
    free(all->items);
    *all = times->found;
    times->found = (interval_list){0};
    return true;
}
