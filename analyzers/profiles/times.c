/*
 * A plain column with the time of each inference. Only a count, a timestamp or remarks may stand
 * beside it, since the rows of a table that names them may be operators or models.
 */
#include "analyzers/profiles/profile.h"

#include "analyzers/inputs/unrecognised.h"
#include "analyzers/logs/wordings.h"
#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>

/* One group for each of `unit_sizes`. */
#define UNITS                                                                      \
    "(?:(ns|nsecs?|nanos(?:econds?)?)|((?:u|µ|μ)s(?:ecs?)?|micros(?:econds?)?)|" \
    "(ms|msecs?|millis(?:econds?)?)|(s|secs?|seconds?))"
static const double unit_sizes[] = {1, NS_PER_US, NS_PER_MS, NS_PER_S};

static const char time_wording[] =
    "(?i)^[-+]?[.,]?\\d[\\d.,]*+(?:e[-+]?\\d++)?\\K(?: |\xc2\xa0)*+" UNITS "?$";
static const char name_with_unit_wording[] =
    "(?i)^(?!.*(?:/ ?s$|per.s|stamp|start|size|bytes|count))"
    "(?:.{0,60}(?:[ _/(\\[-]|(?-i:(?<=[a-z])(?=[A-Z]))))?" UNITS "[])]?:?$";
static const char name_wording[] = "(?i)^(?:inference[ _]?)?(?:latency|times?|duration|elapsed)$";
static const char counter_wording[] =
    "(?i)^(?:|#|-|[in]|no\\.?|id|idx|index|iter(?:ation)?|run|inference|frame|sample|step|trial|"
    "(?:time)?stamp.{0,8}|(?:note|remark|comment)s?)$";
static const char summary_wording[] =
    "(?i)^[\\s\"|]*+(?:#|[-:| ]++$|sep=.$|(?:(?:grand |sub)?total|sum|"
    "mean|average|avg|median|min|max|std|stdev|p\\d\\d)\\b)";

struct column {
    struct wordings wordings;
    recording_list *runs;
    struct table table;         /* its separator and the row */
    const struct pattern *time; /* the match of the latest time */
    size_t place, width;
    double unit_ns; /* 0 unless the header states it */
    bool has_header;
    bool has_times; /* under this header */
    size_t strays;  /* the other lines between this header and its times */
};

static struct column column_new(recording_list *runs)
{
    return (struct column){.runs = runs, .table.separator = '\t', .width = 1};
}

static void column_release(struct column *column)
{
    wordings_release(&column->wordings);
    table_close(&column->table);
}

static double unit_in(const struct pattern *match)
{
    for (size_t i = 0; i < COUNT_OF(unit_sizes); i++) {
        if (pattern_group(match, i + 1).length > 0)
            return unit_sizes[i];
    }
    return 0;
}

static struct span cell_at(const struct column *column, size_t place)
{
    return span_trim(span_of(row_cell(&column->table.row, place)));
}

static bool take_header_with(struct column *column, struct span line, char separator)
{
    struct wordings *wordings = &column->wordings;
    struct table_row *row = &column->table.row;
    size_t place = NO_COLUMN;
    double unit_ns = 0;
    if (!table_split_line(line, separator, row))
        return false;
    for (size_t i = 0; i < row->starts.count; i++) {
        struct span name = cell_at(column, i);
        if (wording_find(wordings, counter_wording, name))
            continue;
        bool is_a_name =
            !strpbrk(name.data, ",;|\t") && !wording_find(wordings, time_wording, name);
        const struct pattern *unit =
            is_a_name ? wording_find(wordings, name_with_unit_wording, name) : NULL;
        if (place != NO_COLUMN || !(unit || wording_find(wordings, name_wording, name)))
            return false;
        place = i;
        unit_ns = unit ? unit_in(unit) : 0;
    }
    if (place == NO_COLUMN)
        return false;
    column->table.separator = separator;
    column->place = place;
    column->width = row->starts.count;
    column->unit_ns = unit_ns;
    column->has_header = true;
    column->has_times = false;
    column->strays = 0;
    return true;
}

/* With one column, a comma can only be a decimal one, so the tab is tried first. */
static bool take_header(struct column *column, struct span line)
{
    for (const char *separator = "\t,;|"; *separator; separator++) {
        if (take_header_with(column, line, *separator))
            return true;
    }
    return false;
}

enum line_kind { NOTHING, HEADER, TIME, OTHER };

/* For a time, the row and `time` then hold it. */
static enum line_kind take_line(struct column *column, struct span line)
{
    struct table_row *row = &column->table.row;
    if (column->width == 1)
        line = span_trim(line);
    bool is_row = table_split_line(line, column->table.separator, row);
    if (span_trim(line).length == 0 || (is_row && row->text.length == row->starts.count))
        return NOTHING;
    for (size_t i = column->width; i < row->starts.count; i++)
        is_row &= !*row_cell(row, i);
    bool is_remark = wording_find(&column->wordings, summary_wording, line);
    column->time = wording_find(&column->wordings, time_wording, cell_at(column, column->place));
    if (is_row && !is_remark && column->time)
        return TIME;
    if (!(is_remark && column->has_times) && take_header(column, line))
        return HEADER;
    return is_remark ? NOTHING : OTHER;
}

/* A title may stand above it. Anything else among the times is for the reader to name. */
static enum certainty recognise(struct span start)
{
    enum { LINES_LOOKED_AT = 100, MOST_TITLES = 8 };
    if (!looks_like_text(start))
        return CERTAINLY_NOT;
    struct column column = column_new(NULL);
    size_t times = 0, titles = 0, strays = 0;
    struct span line;
    for (size_t i = 0; i < LINES_LOOKED_AT && span_take_line(&start, &line); i++) {
        enum line_kind kind = take_line(&column, line);
        column.has_times |= kind == TIME;
        times += kind == TIME;
        *(times > 0 ? &strays : &titles) += kind == OTHER;
    }
    bool has_unit = column.unit_ns > 0;
    column_release(&column);
    return times >= (has_unit ? 1 : 2) && titles <= MOST_TITLES && 2 * strays < times
               ? PROBABLY
               : CERTAINLY_NOT;
}

static void read_time(struct column *column, struct error *error)
{
    struct span cell = cell_at(column, column->place);
    double unit_ns = unit_in(column->time), value = 0;
    char *number = xstrndup(cell.data, cell.length - pattern_group(column->time, 0).length);
    unit_ns = unit_ns > 0 ? unit_ns : column->unit_ns;
    if (unit_ns == 0)
        fail_input(error,
                   "'%.40s' has no unit; name it in a line above the times, such as latency_ms",
                   number);
    else if (table_number(&column->table, number, &value, error) &&
             !(value * unit_ns >= 1 && value * unit_ns < 0x1p52))
        fail_input(error, "'%.40s' cannot be the time of an inference; correct or delete the line",
                   number);
    free(number);
    if (error->kind)
        return;
    if (!column->has_times)
        recordings_add(column->runs);
    struct recording *run = &column->runs->items[column->runs->count - 1];
    if (!column->has_times && column->strays > 0)
        recording_note(run, "left out %zu row%s just under the header, where no time could be read",
                       column->strays, plural(column->strays));
    column->has_times = true;
    profile_add_time(run, value * unit_ns);
}

static void read_line(void *state, struct log_line logged, struct line line, struct error *error)
{
    (void)line;
    enum { QUOTED_BYTES = 40 };
    struct column *column = state;
    enum line_kind kind = take_line(column, logged.message);
    if (kind == TIME)
        read_time(column, error);
    column->strays += kind == OTHER && column->has_header;
    logged.message.length = MIN(logged.message.length, QUOTED_BYTES);
    if (kind == OTHER && column->has_times)
        fail_input(
            error,
            "'%.*s' is in the column of times, but is not a time; correct or delete the line",
            SPAN_ARGS(logged.message));
}

static bool read_file(struct input *input, recording_list *runs, struct error *error)
{
    struct column column = column_new(runs);
    profile_read_lines(input, runs, read_line, &column, error);
    column_release(&column);
    return !error->kind;
}

const struct profile_format times_format = {
    .name = "times", .recognise = recognise, .read = read_file, .is_table = true};
