#include "analyzers/profiles/benchmark_operators.h"

#include "base/clock.h"
#include "base/number.h"
#include "formats/tflite.h"

#include <limits.h>
#include <math.h>

/* Every table's numbers end in: average, share, cumulative share, memory, calls. */
enum { USUAL_NUMBERS = 6, AVERAGE_FROM_END = 5, CUMULATIVE_FROM_END = 3 };

/* Takes ":N" off the end of a name. */
static int take_index(struct span *name)
{
    const char *colon = name->length ? memrchr(name->data, ':', name->length) : NULL;
    if (!colon)
        return NO_NODE;
    struct span digits = *name;
    int64_t index;
    span_skip(&digits, (size_t)(colon - name->data) + 1);
    if (!span_take_integer(&digits, &index) || digits.length > 0 || index < 0 || index > INT32_MAX)
        return NO_NODE;
    name->length = (size_t)(colon - name->data);
    return (int)index;
}

void benchmark_add_row(struct recording *run, struct operator_row row)
{
    struct operator_summary *operators = &run->trace.operators;
    if (!(row.time_ns >= 0 && row.time_ns < 0x1p53 && row.calls < 0x1p31 && row.nodes < 0x1p31)) {
        recording_doubt(run, "an operator's time is negative, or out of range");
        return;
    }
    int node = take_index(&row.name);
    struct span label = span_starts_with(row.name, "Delegate/") ? row.name : row.type;
    enum slice_role role = tflite_role(&label);
    /* In a total for a type, only its spaces tell a kernel, such as "Add (ND)", from an operator.
     */
    if (role == ROLE_OPERATOR && row.name.length == 0 && span_contains(label, " "))
        role = ROLE_KERNEL;
    if (role == ROLE_ALLOCATION) {
        run->trace.memory.replans += row.calls;
        run->trace.memory.replan_ns += row.time_ns;
    }
    if (role != ROLE_OPERATOR && role != ROLE_PARTITION && role != ROLE_KERNEL)
        return;
    if (operators->all.count == MOST_OPERATORS) {
        run->trace.damage.passed_limits |= LIMIT_OPERATORS;
        return;
    }
    *vector_push(&operators->all) = (struct operator_time){.role = role,
                                                           .name = span_copy(label),
                                                           .node = node,
                                                           .subgraph = row.subgraph,
                                                           .time_ns = row.time_ns,
                                                           .calls = row.calls,
                                                           .nodes = row.nodes};
    operators->present = true;
}

static bool is_built_in(const char *name)
{
    for (uint64_t code = 0; tflite_operator_name(code); code++) {
        if (same_text(tflite_operator_name(code), name))
            return true;
    }
    return false;
}

void benchmark_number_nodes(struct operator_summary *operators)
{
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role != ROLE_OPERATOR || part->node != NO_NODE || part->nodes > 0 ||
            part->subgraph != 0)
            return;
    }
    for (size_t i = 0; i < operators->all.count; i++)
        operators->all.items[i].node = (int)i;
}

void benchmark_find_partitions(struct operator_summary *operators)
{
    const struct operator_time *last = NULL;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (part->role == ROLE_PARTITION || part->role == ROLE_KERNEL) {
            const char *family = delegate_family(span_of(part->name));
            if (part->role == ROLE_KERNEL ||
                !(same_text(family, "xnnpack") || same_text(family, "flex")))
                return;
        } else if (part->subgraph == 0 && part->node > (last ? last->node : NO_NODE)) {
            last = part;
        }
    }
    for (size_t i = 0; last && !is_built_in(last->name) && i < operators->all.count; i++) {
        if (same_text(operators->all.items[i].name, last->name))
            operators->all.items[i].role = ROLE_PARTITION;
    }
}

static bool runs_a_subgraph(const struct operator_time *part)
{
    static const char *const names[] = {
        "WHILE", "IF", "CALL_ONCE", "STABLEHLO_WHILE", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE"};
    for (size_t i = 0; i < COUNT_OF(names) && part->role == ROLE_OPERATOR; i++) {
        if (strcmp(part->name, names[i]) == 0)
            return true;
    }
    return false;
}

/* A row does not say whose body it is, so several loops share all bodies by their times. */
void benchmark_subtract_bodies(struct operator_summary *operators)
{
    double callers_ns = 0, bodies_ns = 0, kernels_ns = 0, outer_ns = 0;
    bool has_partitions = false;
    int outermost = INT32_MAX;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        outermost = runs_a_subgraph(part) ? MIN(outermost, part->subgraph) : outermost;
    }
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        callers_ns += runs_a_subgraph(part) ? part->time_ns : 0;
        bodies_ns += part->subgraph > outermost && part->role != ROLE_KERNEL ? part->time_ns : 0;
        outer_ns += part->subgraph <= outermost && part->role != ROLE_KERNEL ? part->time_ns : 0;
        kernels_ns += part->role == ROLE_KERNEL ? part->time_ns : 0;
        has_partitions |= part->role == ROLE_PARTITION;
    }
    /* Kernels name no subgraph. What an inference has no other room for ran inside a loop. */
    if (!has_partitions && operators->inference_ns > 0)
        bodies_ns += fmax(kernels_ns - fmax(operators->inference_ns - outer_ns, 0), 0);
    for (size_t i = 0; i < operators->all.count && callers_ns > 0; i++) {
        struct operator_time *part = &operators->all.items[i];
        if (!runs_a_subgraph(part))
            continue;
        part->inner_ns = part->time_ns * fmin(bodies_ns / callers_ns, 1);
        part->time_ns -= part->inner_ns;
    }
}

static bool is_separator(char character)
{
    return character == ',' || is_space(character);
}

static void skip_separators(struct span *text)
{
    while (text->length > 0 && is_separator(*text->data))
        span_skip(text, 1);
}

static bool take_cell(struct span *text, double *number)
{
    if (text->length == 0 || !is_separator(*text->data))
        return false;
    skip_separators(text);
    /* A share of nothing. */
    if (span_take(text, "nan") || span_take(text, "-nan"))
        *number = 0;
    else if (!span_take_real(text, number))
        return false;
    span_take(text, "%");
    return text->length == 0 || is_separator(*text->data);
}

/*
 * Types and names hold commas and spaces, unquoted, so the row is anchored on its run of numbers.
 */
static bool split_row(struct span line, size_t count, double *numbers, struct operator_row *row)
{
    enum { LONGEST_TYPE = 512 };
    line = span_trim(line);
    for (size_t length = 1; length < MIN(line.length, LONGEST_TYPE); length++) {
        struct span rest = {line.data + length, line.length - length};
        size_t taken = 0;
        while (taken < count && take_cell(&rest, &numbers[taken]))
            taken++;
        if (taken == count) {
            skip_separators(&rest);
            *row = (struct operator_row){.type = {line.data, length}, .name = rest};
            return true;
        }
    }
    return false;
}

/* A row's first share, such as "12.5%", stands for its numbers, since a name may hold commas. */
static bool check_share(struct span line, struct error *error)
{
    const char *percent = line.length ? memchr(line.data, '%', line.length) : NULL;
    if (!percent)
        return true;
    const char *share = percent;
    while (share > line.data && (is_digit(share[-1]) || share[-1] == ','))
        share--;
    return number_check_all((struct span){share, (size_t)(percent - share)}, error);
}

static bool rows_count(const struct operator_tables *tables)
{
    return !tables->in_initialisation && !tables->in_repeated_rows &&
           !(tables->kind == BY_TYPE && (tables->has_rows_by_node || tables->in_delegate));
}

static void read_row(struct operator_tables *tables, struct span line, struct recording *run)
{
    double numbers[USUAL_NUMBERS + 1];
    size_t count = tables->has_start_column ? USUAL_NUMBERS + 1 : USUAL_NUMBERS;
    struct operator_row row;
    if (!split_row(line, count, numbers, &row)) {
        struct span rest = line;
        if ((tables->awaits_rows || (tables->follows_header && rows_count(tables))) &&
            span_take_through(&rest, "%") && span_contains(rest, "%"))
            recording_doubt(run, "a row of the operator profile cannot be read");
        return;
    }
    tables->follows_header = false;
    if (!rows_count(tables) || table_cell_is(row.type, "total"))
        return;
    tables->awaits_rows = numbers[count - CUMULATIVE_FROM_END] < 99.9995;
    row.subgraph = tables->subgraph;
    row.time_ns = numbers[count - AVERAGE_FROM_END] * NS_PER_MS;
    /* Old versions print 0 calls. */
    row.calls = fmax(numbers[count - 1], tables->kind == BY_TYPE ? numbers[0] : 1);
    if (tables->kind == BY_TYPE)
        row.nodes = numbers[0];
    else
        row.time_ns *= row.calls;
    tables->has_rows_by_node |= tables->kind == BY_NODE;
    benchmark_add_row(run, row);
}

static bool read_section_title(struct operator_tables *tables, struct span line)
{
    int64_t index = 0;
    if (table_mentions(line, "Profiling Info for")) {
        *tables =
            (struct operator_tables){.in_initialisation = table_mentions(line, "Initialization")};
    } else if (span_starts_with(line, "Delegate internal")) {
        tables->in_delegate = true;
    } else if (span_starts_with(line, "Primary graph") ||
               (span_take(&line, "Subgraph (index:") && span_take_integer(&line, &index))) {
        tables->subgraph = (int)MIN(MAX(index, 0), INT32_MAX);
    } else if (span_starts_with(line, "=====") &&
               (table_mentions(line, " Run Order ") || table_mentions(line, " Top by ") ||
                table_mentions(line, " Summary by "))) {
        tables->in_repeated_rows = table_mentions(line, " Top by ");
    } else {
        return false;
    }
    tables->kind = NO_TABLE;
    tables->awaits_rows = false;
    return true;
}

static bool is_tools_own(const char *column)
{
    static const char *const own[] = {
        "node type", "start", "first",  "count",        "avg_ms", "%", "avg %",
        "cdf%",      "cdf %", "mem KB", "times called", "name",   ""};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (table_cell_is(span_of(column), own[i]))
            return true;
    }
    return false;
}

/* A name's commas widen its row, so the columns after it are counted from the end. */
static void find_added_columns(struct operator_tables *tables, const struct table *table)
{
    size_t width = table->header.starts.count, last_own = table_column(table, "name");
    if (last_own == NO_COLUMN)
        last_own = table_column(table, "times called");
    tables->width = width;
    tables->added_columns = tables->added_at_end = 0;
    for (size_t i = width; i-- > 0;) {
        if (is_tools_own(row_cell(&table->header, i)))
            continue;
        if (i > last_own)
            tables->added_at_end = width - i;
        else if (i < sizeof tables->added_columns * CHAR_BIT)
            tables->added_columns |= (uint64_t)1 << i;
    }
}

static void drop_added_columns(const struct operator_tables *tables, struct table_row *row)
{
    if (row->starts.count < tables->width)
        return;
    size_t kept = 0;
    uint64_t added = tables->added_columns;
    for (size_t i = 0; i < row->starts.count - tables->added_at_end; i++, added >>= 1) {
        if (!(added & 1))
            row->starts.items[kept++] = row->starts.items[i];
    }
    row->starts.count = kept;
}

static bool read_header(struct operator_tables *tables, struct span line)
{
    static const char *const columns[] = {"node type", "avg_ms", NULL};
    struct table table;
    bool is_csv = table_open(&table, line, columns),
         is_header = is_csv || (span_contains(line, "ode type") && span_contains(line, "avg"));
    if (is_header) {
        bool has_count =
            is_csv ? table_column(&table, "count") != NO_COLUMN : span_contains(line, "count");
        tables->kind = has_count ? BY_TYPE : BY_NODE;
        tables->has_start_column =
            is_csv ? table_column(&table, "start") != NO_COLUMN : span_contains(line, "start");
        tables->separator = (char)(is_csv ? table.separator : 0);
        tables->has_bare_commas = tables->separator == ',' && !span_contains(line, ", ");
        tables->follows_header = true;
        find_added_columns(tables, &table);
    }
    table_close(&table);
    return is_header;
}

/* The tool's own numbers have no such marks, and a comma would part one once cells are joined. */
static void drop_thousands_marks(struct table_row *row, struct error *error)
{
    for (size_t i = 1; i < row->starts.count; i++) {
        char *cell = row->text.data + row->starts.items[i], *kept = cell;
        if (!is_digit(*cell) || !cell[strspn(cell, "0123456789.")] ||
            cell[strspn(cell, "0123456789.,'\u2019\u00a0\u2009\u202f")])
            continue;
        const char *comma = strrchr(cell, ',');
        if ((comma && !strchr(comma, '.')) ||
            !table_number(&(struct table){0}, cell, &(double){0}, error)) {
            number_check_all(span_of(cell), error);
            return;
        }
        for (; *cell; cell++) {
            if (is_digit(*cell) || *cell == '.')
                *kept++ = *cell;
        }
        *kept = '\0';
    }
}

/* A line of CSV with the tool's own ", " between its cells, however it was saved since. */
static struct span as_the_tool_writes(const struct operator_tables *tables, struct span line,
                                      struct buffer *text, struct error *error)
{
    struct table_row row = {0};
    if (tables->separator && table_split_line(line, tables->separator, &row)) {
        drop_added_columns(tables, &row);
        if (tables->kind != NO_TABLE && span_contains(line, "%"))
            drop_thousands_marks(&row, error);
        row_join(&row, 0, ", ", text);
        line = span_of(buffer_text(text));
    }
    row_release(&row);
    return line;
}

bool benchmark_read_table_line(struct operator_tables *tables, struct span line,
                               struct recording *run, struct error *error)
{
    line = span_trim(line);
    struct buffer text = {0};
    struct span plain = as_the_tool_writes(tables, line, &text, error);
    /* Splitting at commas would hide a decimal one, and a quoted share shows only after it. */
    if (!read_section_title(tables, plain) && !read_header(tables, line) &&
        tables->kind != NO_TABLE && (tables->has_bare_commas || check_share(line, error)) &&
        check_share(plain, error))
        read_row(tables, plain, run);
    buffer_release(&text);
    return !error->kind;
}

bool benchmark_tables_time_inferences(const struct operator_tables *tables)
{
    return !tables->in_initialisation && !tables->in_delegate && tables->subgraph == 0;
}
