/* Qualcomm QNN's profile as CSV: a row for each execution, and for each operator in it. */
#include "analyzers/profiles/profile.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>

enum column { TIMESTAMP, MESSAGE, TIME, UNIT, SOURCE, LEVEL, IDENTIFIER, COLUMN_COUNT };
static const char *const column_names[COLUMN_COUNT] = {
    "Msg Timestamp", "Message",         "Time", "Unit of Measurement", "Timing Source",
    "Event Level",   "Event Identifier"};
static const char *const telling_columns[] = {"Msg Timestamp", "Event Identifier", NULL};

/* The first execution also powers the accelerator up, so it counts only if it is alone. */
struct mean {
    double first, later_total, count;
};

struct node {
    struct mean amount;
    bool in_cycles;
};

struct profile {
    struct recording *run;
    struct table table;
    size_t places[COLUMN_COUNT];
    struct buffer identifier;
    json_t *positions; /* of each operator, by its identifier */
    VECTOR(struct node) nodes;
    struct mean execution_ns, accelerator_ns, accelerator_cycles;
};

static enum certainty recognise(struct span start)
{
    return table_has_columns(start, telling_columns) ? CERTAINLY : CERTAINLY_NOT;
}

static void mean_add(struct mean *mean, double value)
{
    *(mean->count++ == 0 ? &mean->first : &mean->later_total) += value;
}

static double mean_of(struct mean mean)
{
    return mean.count > 1 ? mean.later_total / (mean.count - 1) : mean.first;
}

/* "NAME:OpId_7 (cycles)" */
static void add_operator(struct profile *profile, struct span identifier)
{
    struct span rest = identifier;
    int64_t node = NO_NODE;
    if (span_take_through(&rest, "OpId_") &&
        rest.data - identifier.data > (ptrdiff_t)strlen(":OpId_")) {
        identifier.length = (size_t)(rest.data - identifier.data) - strlen(":OpId_");
        span_take_integer(&rest, &node);
    }
    *vector_push(&profile->run->trace.operators.all) =
        (struct operator_time){.role = ROLE_KERNEL,
                               .name = span_copy(identifier),
                               .node = node >= 0 && node <= INT32_MAX ? (int)node : NO_NODE,
                               .calls = 1};
}

static void read_node(struct profile *profile, struct span identifier, double amount,
                      bool in_cycles)
{
    const json_t *known = json_object_getn(profile->positions, identifier.data, identifier.length);
    size_t position = known ? (size_t)json_integer_value(known) : profile->nodes.count;
    if (position == MOST_OPERATORS) {
        profile->run->trace.damage.passed_limits |= LIMIT_OPERATORS;
        return;
    }
    if (position == profile->nodes.count) {
        json_object_setn_new_nocheck(profile->positions, identifier.data, identifier.length,
                                     json_integer((json_int_t)position));
        vector_push(&profile->nodes)->in_cycles = in_cycles;
        add_operator(profile, identifier);
    }
    mean_add(&profile->nodes.items[position].amount, amount);
}

static void read_execution(struct profile *profile, double time_ns)
{
    profile_add_inference(&profile->run->trace, 0, (int64_t)time_ns);
    mean_add(&profile->execution_ns, time_ns);
}

/* The tool does not quote an identifier that holds commas, so it is all the rest of the row. */
static struct span identifier_of(struct profile *profile)
{
    const struct table *table = &profile->table;
    size_t place = profile->places[IDENTIFIER];
    if (*row_cell(&table->header, place + 1))
        return span_of(row_cell(&table->row, place));
    buffer_set_length(&profile->identifier, 0);
    row_join(&table->row, place, ",", &profile->identifier);
    return span_of(buffer_text(&profile->identifier));
}

/* The first cell of a row that holds none of the words that the tools write, or COLUMN_COUNT. */
static enum column find_strange_cell(const struct span *cells)
{
    static const char *const words[COLUMN_COUNT][12] = {
        [MESSAGE] = {"BACKEND", "UNKNOWN", "NODE", "INIT", "DE-INIT", "FINALIZE", "EXECUTE",
                     "EXECUTE QUEUE WAIT", "EXECUTE PREPROCESS", "EXECUTE DEVICE",
                     "EXECUTE POSTPROCESS"},
        [UNIT] = {"US", "CYCLES", "BYTES", "COUNT", "OBJECT"},
        [SOURCE] = {"BACKEND", "NETRUN"},
        [LEVEL] = {"ROOT", "SUB-EVENT"},
    };
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const char *const *word = words[column];
        while (*word && !table_cell_is(cells[column], *word))
            word++;
        if (!*word && *words[column])
            return column;
    }
    return COLUMN_COUNT;
}

/* Many rows are of no use, but one that was altered must not be lost among them. */
static void pass_over(struct profile *profile, const struct span *cells, struct span identifier,
                      bool is_time)
{
    enum { QUOTED_BYTES = 40 };
    enum column column = find_strange_cell(cells);
    if (column == COLUMN_COUNT)
        return;
    struct buffer word = {0};
    struct span cell = {cells[column].data, MIN(cells[column].length, QUOTED_BYTES)}, line = {0};
    span_take_line(&cell, &line);
    text_add_printable(&word, line);
    /* What is left may look right. */
    buffer_add_text(&word, word.length < cells[column].length ? "..." : "");
    if (span_contains(identifier, ":OpId_") || span_is(identifier, "QNN (execute) time") ||
        span_is(identifier, "QNN (finalize) time"))
        recording_doubt(profile->run,
                        "line %zu has '%s' in the column %s, which QNN does not write",
                        profile->table.line, buffer_text(&word), column_names[column]);
    else if (is_time && !json_has(profile->run->details, "notes"))
        recording_note(
            profile->run,
            "line %zu, and any like it, was left out: perfgate does not know '%s' in the column %s",
            profile->table.line, buffer_text(&word), column_names[column]);
    buffer_release(&word);
}

static void read_row(struct profile *profile, struct error *error)
{
    const struct table_row *row = &profile->table.row;
    struct span cells[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        cells[i] = span_trim(span_of(row_cell(row, profile->places[i])));
    if (row->starts.count <= profile->places[LEVEL]) {
        if (profile->execution_ns.count + (double)profile->nodes.count > 0 &&
            is_digit(*cells[TIMESTAMP].data))
            recording_doubt(profile->run, "a row of the profile is cut off");
        return;
    }
    struct span identifier = identifier_of(profile);
    bool in_cycles = table_cell_is(cells[UNIT], "CYCLES");
    double amount;
    if (!in_cycles && !table_cell_is(cells[UNIT], "US")) {
        if (table_cell_is(cells[MESSAGE], "EXECUTE") &&
            (table_cell_is(cells[UNIT], "MS") || table_cell_is(cells[UNIT], "NS")))
            recording_doubt(profile->run,
                            "an execution's time is not in microseconds (US), as QNN writes it");
        pass_over(profile, cells, identifier, false);
        return;
    }
    if (identifier.length == 0 ||
        !table_number(&profile->table, cells[TIME].data, &amount, error) || amount < 0 ||
        amount > 0x1p40) {
        recording_doubt(profile->run,
                        "a row of the profile is cut off, or its Time is not a valid time");
        return;
    }
    amount *= in_cycles ? 1 : NS_PER_US;
    bool is_total = !in_cycles && table_cell_is(cells[LEVEL], "ROOT");
    if (table_cell_is(cells[MESSAGE], "NODE"))
        read_node(profile, identifier, amount, in_cycles);
    else if (span_starts_with(identifier, "Accelerator (execute) time"))
        mean_add(in_cycles ? &profile->accelerator_cycles : &profile->accelerator_ns, amount);
    else if (is_total && table_cell_is(cells[MESSAGE], "EXECUTE") &&
             table_cell_is(cells[SOURCE], "BACKEND"))
        read_execution(profile, amount);
    else if (is_total &&
             (table_cell_is(cells[MESSAGE], "FINALIZE") || table_cell_is(cells[MESSAGE], "INIT")) &&
             table_cell_is(cells[SOURCE], "BACKEND"))
        accumulate(&profile->run->trace.initialisation_ns, (int64_t)amount);
    else
        pass_over(profile, cells, identifier, true);
}

/* No clock rate is stated, so cycles become time in the ratio of the accelerator's two totals. */
static void finish_operators(const struct profile *profile)
{
    struct operator_summary *operators = &profile->run->trace.operators;
    double cycles = mean_of(profile->accelerator_cycles);
    double ns_per_cycle = cycles >= 1 ? mean_of(profile->accelerator_ns) / cycles : 0;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct node *node = &profile->nodes.items[i];
        operators->all.items[i].cycles = node->in_cycles ? mean_of(node->amount) : 0;
        operators->all.items[i].time_ns =
            mean_of(node->amount) * (node->in_cycles ? ns_per_cycle : 1);
    }
    operators->inference_ns = mean_of(profile->execution_ns);
    double executions = profile->execution_ns.count;
    if (executions > 0 &&
        (profile->accelerator_cycles.count > executions ||
         (profile->nodes.count > 0 && profile->nodes.items[0].amount.count > executions)))
        recording_doubt(profile->run, "the profile ends in the middle of an execution");
}

static bool read_file(struct input *input, recording_list *runs, struct error *error)
{
    struct profile profile = {.run = recordings_add(runs), .positions = json_object()};
    struct error damage = {0};
    bool has_header = profile_open_table(&profile.table, input, telling_columns);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        /* A column under another name is taken to be in its usual place. */
        size_t place = table_column(&profile.table, column_names[i]);
        profile.places[i] = place == NO_COLUMN ? i : place;
    }
    while (has_header && !error->kind && table_take_row(&profile.table, &damage))
        read_row(&profile, error);
    if (error->kind)
        error_add_place(error, "line %zu", profile.table.line);
    if (damage.kind)
        recording_doubt(profile.run, "a row of the profile is cut off or damaged");
    table_close(&profile.table);
    buffer_release(&profile.identifier);
    finish_operators(&profile);
    json_decref(profile.positions);
    free(profile.nodes.items);
    return !error->kind;
}

const struct profile_format qnn_format = {
    .name = "qnn_csv",
    .recognise = recognise,
    .read = read_file,
    .is_table = true,
};
