/*
 * The two tables in which Arm's Vela compiler estimates an Ethos-U's work: the summary, and a row
 * for each layer. Either gives the recording `details.estimate`; see gate/estimates.h.
 */
#include "analyzers/profiles/profile.h"

#include "base/csv.h"
#include "base/number.h"

#include <stdlib.h>

enum { LONGEST_NAME = 200 };

struct table {
    struct csv_reader header, row; /* each holds one row */
    bool is_summary;
    struct error *error;
};

static bool is_summary(struct span header)
{
    return span_contains(header, "accelerator_configuration") &&
           span_contains(header, "cycles_total");
}

static enum certainty recognise(struct span start)
{
    struct span header = {0};
    span_take_line(&start, &header);
    return is_summary(header) ||
                   (span_contains(header, "NNG Operator") && span_contains(header, "Op Cycles"))
               ? CERTAINLY
               : CERTAINLY_NOT;
}

static bool split(struct span line, struct csv_reader *row)
{
    row->rest = line;
    row->separator = ',';
    return csv_take_row(row, &(struct error){0});
}

static struct span text_in(const struct table *table, const char *column)
{
    for (size_t i = 0; i < table->header.starts.count; i++) {
        const char *cell = csv_cell(&table->row, i);
        if (strcmp(csv_cell(&table->header, i), column) == 0)
            return (struct span){cell, strnlen(cell, LONGEST_NAME)};
    }
    return span_of("");
}

/* Negative if it is no amount. */
static double number_in(struct table *table, const char *column)
{
    double value;
    return number_parse(text_in(table, column), &value, table->error) && value < 0x1p52 ? value
                                                                                        : -1;
}

static void copy_number(json_t *object, const char *key, double value)
{
    if (value >= 0)
        json_set_whole(object, key, value);
}

static bool read_summary(struct table *table, json_t *estimate)
{
    static const char *const areas[] = {"sram", "dram", "on_chip_flash", "off_chip_flash"};
    json_object_set_new(estimate, "accelerator",
                        json_printable(text_in(table, "accelerator_configuration")));
    json_object_set_new(estimate, "memory_mode", json_printable(text_in(table, "memory_mode")));
    copy_number(estimate, "cycles", number_in(table, "cycles_total"));
    copy_number(estimate, "npu_cycles", number_in(table, "cycles_npu"));
    copy_number(estimate, "clock_hz", number_in(table, "core_clock"));
    copy_number(estimate, "time_ns", number_in(table, "inference_time") * 1e9);
    copy_number(estimate, "macs", number_in(table, "nn_macs"));
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        char *column = xprintf("%s_memory_used", areas[i]);
        copy_number(json_member_object(estimate, "memory_bytes"), areas[i],
                    number_in(table, column) * KIB);
        free(column);
    }
    return number_in(table, "cycles_total") >= 0;
}

static bool read_layer(struct table *table, json_t *estimate)
{
    double cycles = number_in(table, "Op Cycles");
    json_t *layer = json_append_object(json_member_array(estimate, "layers"));
    json_object_set_new(layer, "name", json_printable(text_in(table, "NNG Operator")));
    json_object_set_new(layer, "label", json_printable(text_in(table, "Name")));
    copy_number(layer, "cycles", cycles);
    copy_number(layer, "macs", number_in(table, "MAC Count"));
    copy_number(estimate, "cycles", json_number(estimate, "cycles") + cycles);
    /* Each row gives its share of the whole, so rows that are missing show. */
    double percent = number_in(table, "Network% (cycles)");
    if (percent > 0 && cycles > 0)
        copy_number(estimate, "whole_cycles", cycles * 100 / percent);
    percent = number_in(table, "Peak% (Staging)");
    if (percent > 0)
        copy_number(estimate, "staging_bytes", number_in(table, "Staging Usage") * 100 / percent);
    return cycles >= 0;
}

static bool read_rows(struct input *input, struct table *table, json_t *estimate,
                      struct error *error)
{
    size_t rows = 0;
    for (struct line line; input_take_line(input, &line);) {
        if (span_trim(line.text).length == 0)
            continue;
        if (++rows > (table->is_summary ? 1 : MOST_OPERATORS))
            return fail_input(error, "Vela's report has over %zu rows; give each compilation's own",
                              rows - 1);
        /* A summary ends in its total, which would still be a number if it were cut. */
        bool is_whole = split(line.text, &table->row) && line.ended &&
                        table->row.starts.count + 1 >= table->header.starts.count &&
                        (table->is_summary ? read_summary : read_layer)(table, estimate);
        if (error->kind)
            return error_add_place(error, "row %zu", rows);
        if (!is_whole)
            return fail_input(
                error, "Vela's report is cut off or damaged in row %zu; copy it again", rows);
    }
    double cycles = json_number(estimate, "cycles"),
           missing = json_number_or(estimate, "whole_cycles", cycles) - cycles;
    json_object_del(estimate, "whole_cycles");
    return (rows > 0 && missing <= (double)rows + cycles / 1000) ||
           fail_input(error, "Vela's report is cut off after row %zu; copy it again", rows);
}

static bool read_file(struct input *input, recording_list *runs, struct error *error)
{
    struct line first;
    if (!input_take_line(input, &first))
        return true;
    if (!profile_check_heading(first.text, error))
        return error_add_place(error, "line 1");
    struct table table = {.is_summary = is_summary(first.text), .error = error};
    split(first.text, &table.header);
    json_t *estimate = json_member_object(recordings_add(runs)->details, "estimate");
    bool read = read_rows(input, &table, estimate, error);
    json_sort_descending(json_object_get(estimate, "layers"), "cycles");
    csv_reader_release(&table.header);
    csv_reader_release(&table.row);
    return read;
}

const struct profile_format vela_format = {
    .name = "vela_csv", .recognise = recognise, .read = read_file};
