/*
 * The two tables in which Arm's Vela compiler estimates an Ethos-U's work: the summary, and a row
 * for each layer. Either gives the recording `details.estimate`; see gate/estimates.h.
 */
#include "analyzers/profiles/profile.h"

#include <stdlib.h>
#include <strings.h>

enum { LONGEST_NAME = 200 };

static const char *const summary_columns[] = {"accelerator_configuration", "cycles_total", NULL};
static const char *const layer_columns[] = {"NNG Operator", "Op Cycles", NULL};

struct report {
    struct table table;
    bool is_summary;
    struct error *error;
};

static enum certainty recognise(struct span start)
{
    return table_has_columns(start, summary_columns) || table_has_columns(start, layer_columns)
               ? CERTAINLY
               : CERTAINLY_NOT;
}

static struct span text_in(const struct report *report, const char *column)
{
    const char *cell = row_cell(&report->table.row, table_column(&report->table, column));
    return (struct span){cell, strnlen(cell, LONGEST_NAME)};
}

/* Negative if it is no amount, which is an error unless it is absent, or a share of nothing. */
static double number_in(struct report *report, const char *column)
{
    struct span text = text_in(report, column);
    char *cell =
        xstrndup(text.data, text.length - (strchr(column, '%') && span_ends_with(text, "%")));
    double value;
    bool is_amount =
        table_number(&report->table, cell, &value, report->error) && value >= 0 && value < 0x1p52;
    if (!is_amount && table_column(&report->table, column) < report->table.row.starts.count &&
        strcasecmp(cell, "nan") != 0)
        fail_input(report->error,
                   "'%.40s' in the column %s is not a number that Vela writes; correct it, or copy "
                   "the report again",
                   cell, column);
    free(cell);
    return is_amount ? value : -1;
}

static void copy_number(json_t *object, const char *key, double value)
{
    if (value >= 0)
        json_set_whole(object, key, value);
}

static bool read_summary(struct report *report, json_t *estimate)
{
    static const char *const areas[] = {"sram", "dram", "on_chip_flash", "off_chip_flash"};
    json_object_set_new(estimate, "accelerator",
                        json_printable(text_in(report, "accelerator_configuration")));
    json_object_set_new(estimate, "memory_mode", json_printable(text_in(report, "memory_mode")));
    copy_number(estimate, "cycles", number_in(report, "cycles_total"));
    copy_number(estimate, "npu_cycles", number_in(report, "cycles_npu"));
    copy_number(estimate, "clock_hz", number_in(report, "core_clock"));
    copy_number(estimate, "time_ns", number_in(report, "inference_time") * 1e9);
    copy_number(estimate, "macs", number_in(report, "nn_macs"));
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        char *column = xprintf("%s_memory_used", areas[i]);
        copy_number(json_member_object(estimate, "memory_bytes"), areas[i],
                    number_in(report, column) * KIB);
        free(column);
    }
    return number_in(report, "cycles_total") >= 0;
}

static bool read_layer(struct report *report, json_t *estimate)
{
    double cycles = number_in(report, "Op Cycles");
    json_t *layer = json_append_object(json_member_array(estimate, "layers"));
    json_object_set_new(layer, "name", json_printable(text_in(report, "NNG Operator")));
    json_object_set_new(layer, "label", json_printable(text_in(report, "Name")));
    copy_number(layer, "cycles", cycles);
    copy_number(layer, "macs", number_in(report, "MAC Count"));
    copy_number(estimate, "cycles", json_number(estimate, "cycles") + cycles);
    /* Each row gives its share of the whole, so rows that are missing show. */
    double percent = number_in(report, "Network% (cycles)");
    if (percent > 0 && cycles > 0)
        copy_number(estimate, "whole_cycles", cycles * 100 / percent);
    percent = number_in(report, "Peak% (Staging)");
    if (percent > 0)
        copy_number(estimate, "staging_bytes", number_in(report, "Staging Usage") * 100 / percent);
    return cycles >= 0;
}

/* With no line break after it, a last number may be cut, unless others in its row bear it out. */
static bool ends_whole(struct report *report)
{
    const struct table *table = &report->table;
    size_t last = table->row.starts.count - 1;
    if (table->row_is_ended || table_column(table, "Name") == last)
        return true;
    double cycles = number_in(report, "inference_time") * number_in(report, "core_clock");
    return report->is_summary && table->row.starts.count >= table->header.starts.count &&
           fabs(number_in(report, "cycles_total") - cycles) <= 1 + cycles / 1000;
}

static bool read_rows(struct report *report, json_t *estimate, struct error *error)
{
    size_t rows = 0;
    struct table *table = &report->table;
    struct error damage = {0};
    while (table_take_row(table, &damage) || damage.kind) {
        /* People add a row of units, or of totals. No operator or experiment has such a name. */
        if (!damage.kind &&
            (row_is_of_totals(&table->row) || (rows == 0 && !row_has_digit(&table->row))))
            continue;
        if (++rows > (report->is_summary ? 1 : MOST_OPERATORS))
            return fail_input(error,
                              "Vela's report has over %zu rows; give each compilation's report as "
                              "a separate file",
                              rows - 1);
        bool is_whole = !damage.kind && ends_whole(report) &&
                        table->row.starts.count + 1 >= table->header.starts.count &&
                        (report->is_summary ? read_summary : read_layer)(report, estimate);
        if (error->kind)
            return error_add_place(error, "row %zu", rows);
        if (!is_whole)
            return fail_input(
                error, "Vela's report is cut off or damaged in row %zu; copy it again", rows);
    }
    double cycles = json_number(estimate, "cycles"),
           missing = json_number_or(estimate, "whole_cycles", cycles) - cycles;
    json_object_del(estimate, "whole_cycles");
    double rounding = (double)rows + cycles / 1000;
    if (missing < -rounding)
        return fail_input(error,
                          "the rows of Vela's report add up to more than 100%% of the cycles; "
                          "delete any row of totals, and any row from another report");
    return (rows > 0 && missing <= rounding) ||
           fail_input(error, "Vela's report is cut off after row %zu; copy it again", rows);
}

static bool read_file(struct input *input, recording_list *runs, struct error *error)
{
    struct report report = {
        .is_summary = table_has_columns(input_peek(input, RECOGNITION_BYTES), summary_columns),
        .error = error};
    if (!profile_open_table(&report.table, input,
                            report.is_summary ? summary_columns : layer_columns)) {
        table_close(&report.table);
        return true;
    }
    json_t *estimate = json_member_object(recordings_add(runs)->details, "estimate");
    bool read = read_rows(&report, estimate, error);
    json_sort_descending(json_object_get(estimate, "layers"), "cycles");
    table_close(&report.table);
    return read;
}

const struct profile_format vela_format = {
    .name = "vela_csv", .recognise = recognise, .read = read_file, .is_table = true};
