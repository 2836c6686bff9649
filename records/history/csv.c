/* The whole history as one table, with a row for each value. */
#include "base/csv.h"
#include "base/dates.h"
#include "base/progress.h"
#include "base/text.h"
#include "records/history/exchange.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum column {
    RUN,
    TIME,
    COMMIT,
    CASE,
    DEVICE,
    METRIC,
    VALUE,
    LOW,
    HIGH,
    ENVIRONMENT,
    COLUMN_COUNT
};
static const char *const column_names[COLUMN_COUNT] = {
    "run", "time", "commit", "case", "device", "metric", "value", "low", "high", "environment"};
enum { MOST_ROWS_ABOVE_HEADER = 20 };
#define ABSENT SIZE_MAX

struct table {
    struct csv_reader reader;
    size_t places[COLUMN_COUNT], width;
};

static bool is_header(struct table *table)
{
    table->width = table->reader.starts.count;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        table->places[column] = ABSENT;
        for (size_t i = table->width; i-- > 0;) {
            if (text_same_word(csv_cell(&table->reader, i), column_names[column]))
                table->places[column] = i;
        }
    }
    return table->places[TIME] != ABSENT && table->places[CASE] != ABSENT &&
           table->places[METRIC] != ABSENT && table->places[VALUE] != ABSENT;
}

/* The separator is the one with which a header appears. */
static bool find_header(struct table *table, struct span text, struct error *error)
{
    for (const char *separator = ",;\t|"; *separator; separator++) {
        struct error ignored = {0};
        csv_reader_release(&table->reader);
        table->reader = (struct csv_reader){.rest = text, .separator = *separator};
        for (int row = 0; row <= MOST_ROWS_ABOVE_HEADER && csv_take_row(&table->reader, &ignored);
             row++) {
            if (is_header(table))
                return true;
        }
    }
    table->reader.line = 1;
    return fail_input(error,
                      "no header has the columns time, case, metric and value; name them so");
}

static const char *cell(const struct table *table, enum column column)
{
    return csv_unguarded(csv_cell(&table->reader, table->places[column]));
}

/* 1,234 is a thousand in some places, and about one in others. Likewise 1.234 among semicolons. */
static bool may_be_grouped(const char *text, char mark)
{
    const char *found = strchr(text, mark);
    text += *text == '-';
    return found && found - text <= 3 && *text != '0' && strspn(found + 1, "0123456789") == 3 &&
           found[4] == '\0';
}

static bool read_number(const struct table *table, enum column column, double *value,
                        struct error *error)
{
    const char *text = cell(table, column);
    *value = NAN;
    if (!*text && column != VALUE)
        return true;
    char *plain = xstrdup(text), *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    struct span rest = span_of(plain);
    bool is_number = span_take_real(&rest, value) && rest.length == 0;
    free(plain);
    if (!is_number)
        return fail_input(error, "the %s '%.60s' is not a number; write it as 1234.5, with no unit",
                          column_names[column], text);
    if (may_be_grouped(text, ',') || (table->reader.separator == ';' && may_be_grouped(text, '.')))
        return fail_input(error,
                          "the %s '%s' may hold thousands or decimals; save the file with commas "
                          "between cells, and numbers such as 1234.5",
                          column_names[column], text);
    return true;
}

static char *read_environment(const char *text, struct error *error)
{
    json_t *environment = *text == '{' ? json_loads(text, 0, NULL) : json_object();
    if (*text && *text != '{')
        json_set_text(environment, "environment", text);
    if (!environment)
        fail_input(error, "the environment is not valid JSON; repair it, or write a plain name");
    char *spelling = history_environment(environment);
    json_decref(environment);
    return spelling;
}

/* Values of two devices must not fall into one series. */
static char *name_with_device(const char *name, const char *device)
{
    char *closed = xprintf("%s/", name), *part = xprintf("/%s/", device);
    bool lacks_it = *name && *device && !strstr(closed, part);
    free(closed);
    free(part);
    return lacks_it ? xprintf("%s/%s", name, device) : xstrdup(name);
}

static bool import_row(struct history *history, const struct table *table,
                       struct history_tally *tally, struct error *error)
{
    for (size_t i = table->width; i < table->reader.starts.count; i++) {
        if (*csv_cell(&table->reader, i))
            return fail_input(error,
                              "the row is longer than the header; quote cells that hold '%c'",
                              table->reader.separator);
    }
    struct history_record record = {.commit = cell(table, COMMIT),
                                    .device = *cell(table, DEVICE) ? cell(table, DEVICE) : NULL,
                                    .metric = cell(table, METRIC)};
    if (!date_parse(span_of(cell(table, TIME)), &record.time_s, error) ||
        !read_number(table, VALUE, &record.value, error) ||
        !read_number(table, LOW, &record.low, error) ||
        !read_number(table, HIGH, &record.high, error))
        return false;
    char *environment = read_environment(cell(table, ENVIRONMENT), error),
         *made_up = xprintf("%s%s%s", format_moment(record.time_s).text, *record.commit ? "-" : "",
                            record.commit);
    char *name = name_with_device(cell(table, CASE), cell(table, DEVICE));
    record.name = name;
    record.environment = environment;
    record.run = *cell(table, RUN) ? cell(table, RUN) : made_up;
    bool stored = !error->kind && history_put(history, &record, tally, error);
    free(name);
    free(made_up);
    free(environment);
    return stored;
}

/* Empty, or the header again where files were joined. */
static bool is_filler(const struct table *table)
{
    return table->reader.text.length == table->reader.starts.count ||
           (text_same_word(cell(table, TIME), column_names[TIME]) &&
            text_same_word(cell(table, VALUE), column_names[VALUE]));
}

bool history_import_csv(struct history *history, const char *path, struct span text,
                        struct history_tally *tally, struct error *error)
{
    struct table table = {0};
    bool going = find_header(&table, text, error);
    for (size_t rows = 1; going && csv_take_row(&table.reader, error); rows++) {
        going = is_filler(&table) || import_row(history, &table, tally, error);
        if (rows % HISTORY_ROWS_BETWEEN_SIGNS == 0)
            progress_status(
                "importing %s: %s", path,
                format_share(1 - (double)table.reader.rest.length / (double)text.length).text);
    }
    if (error->kind == ERROR_INPUT)
        error_add_place(error, "%s:%zu", path, table.reader.line);
    csv_reader_release(&table.reader);
    return !error->kind;
}

/* As short as can be read back exactly. */
static void add_number(struct buffer *out, double value)
{
    char text[32] = "";
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buffer_printf(out, "%s,", text);
}

static void add_row(void *context, const struct history_record *record)
{
    struct buffer *out = context;
    struct formatted time = format_moment(record->time_s);
    const char *const texts[] = {record->run,  time.text,      record->commit,
                                 record->name, record->device, record->metric};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        csv_add_text(out, texts[i]);
        buffer_add_char(out, ',');
    }
    add_number(out, record->value);
    add_number(out, record->low);
    add_number(out, record->high);
    csv_add_text(out, record->environment);
    buffer_add_char(out, '\n');
}

bool history_export_csv(struct history *history, const struct history_selection *selection,
                        struct buffer *out, struct error *error)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        buffer_printf(out, "%s%c", column_names[column], column + 1 < COLUMN_COUNT ? ',' : '\n');
    return history_visit(history, selection, add_row, out, error);
}
