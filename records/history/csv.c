/* The whole history as one table, with a row for each value. */
#include "base/dates.h"
#include "base/progress.h"
#include "base/table.h"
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
    UNIT, /* this and the next are there only for declared metrics */
    BETTER,
    COLUMN_COUNT
};
static const char *const column_names[COLUMN_COUNT] = {"run",    "time",        "commit", "case",
                                                       "device", "metric",      "value",  "low",
                                                       "high",   "environment", "unit",   "better"};
static const char *const needed_columns[] = {"time", "case", "metric", "value", NULL};

struct import {
    struct table table;
    size_t places[COLUMN_COUNT];
    char *stated_unit; /* of all values, by a row of units; or NULL */
};

static const char *cell(const struct import *import, enum column column)
{
    return table_unguarded(row_cell(&import->table.row, import->places[column]));
}

static bool read_number(const struct import *import, enum column column, double *value,
                        struct error *error)
{
    const char *text = cell(import, column);
    *value = NAN;
    return (!*text && column != VALUE) || table_number(&import->table, text, value, error) ||
           fail_input(error, "the %s '%.60s' is not a number; write it as 1234.5, with no unit",
                      column_names[column], text);
}

/* The metric may be given by its name, or by its key, which ends with the unit. */
static const struct metric *declare(const char *name_or_key, const char *unit,
                                    enum direction better, struct error *error)
{
    const struct metric *of_that_unit = metric_declare("metric", unit, better, error);
    if (!of_that_unit)
        return NULL;
    struct formatted ending = metric_key_for(of_that_unit, "");
    size_t length = strlen(name_or_key);
    length -= span_ends_with(span_of(name_or_key), ending.text) ? strlen(ending.text) : 0;
    char *name = xstrndup(name_or_key, length);
    const struct metric *metric = metric_declare(name, unit, better, error);
    free(name);
    return metric;
}

/* A user may declare a metric with the key of a language model's. */
static bool is_builtin(const char *key)
{
    const struct metric *const *row = builtin_metrics;
    while (*row && !same_text((*row)->key, key))
        row++;
    return *row && !metric_is_of_tokens(*row);
}

/* A row that says which way is better declares its metric, and its values are in its `unit`. */
static bool read_declaration(const struct import *import, struct history_record *record,
                             struct error *error)
{
    const char *better = cell(import, BETTER), *unit = cell(import, UNIT);
    if (!*better || is_builtin(record->metric))
        return true;
    bool is_higher = text_same_word(better, direction_names[HIGHER_IS_BETTER]);
    if (!is_higher && !text_same_word(better, direction_names[LOWER_IS_BETTER]))
        return fail_input(error, "'better' is '%.60s'; write lower or higher", better);
    record->declared =
        declare(record->metric, unit, is_higher ? HIGHER_IS_BETTER : LOWER_IS_BETTER, error);
    if (!record->declared)
        return false;
    record->metric = record->declared->key;
    double scale = metric_unit_scale(unit);
    record->value *= scale;
    record->low *= scale;
    record->high *= scale;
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

/* Values are never converted by a row of units, so it must agree with each row's own. */
static bool check_unit(const struct import *import, struct error *error)
{
    if (!import->stated_unit || text_same_word(import->stated_unit, cell(import, UNIT)))
        return true;
    const char *ending = strrchr(cell(import, METRIC), '_');
    return (!*cell(import, UNIT) && ending && text_same_word(ending + 1, import->stated_unit)) ||
           fail_input(error,
                      "the row of units says '%.20s', which is not the unit of '%.60s'; write each "
                      "value in its metric's unit, and take that row out",
                      import->stated_unit, cell(import, METRIC));
}

static bool import_row(struct history *history, const struct import *import,
                       struct history_tally *tally, struct error *error)
{
    const struct table *table = &import->table;
    for (size_t i = table->header.starts.count; i < table->row.starts.count; i++) {
        if (*row_cell(&table->row, i))
            return fail_input(error,
                              "the row is longer than the header; quote cells that hold '%c'",
                              table->separator);
    }
    struct history_record record = {.commit = cell(import, COMMIT),
                                    .device = *cell(import, DEVICE) ? cell(import, DEVICE) : NULL,
                                    .metric = cell(import, METRIC)};
    if (!date_parse(span_of(cell(import, TIME)), &record.time_s, error) ||
        !check_unit(import, error) || !read_number(import, VALUE, &record.value, error) ||
        !read_number(import, LOW, &record.low, error) ||
        !read_number(import, HIGH, &record.high, error) ||
        !read_declaration(import, &record, error))
        return false;
    char *environment = read_environment(cell(import, ENVIRONMENT), error),
         *made_up = xprintf("%s%s%s", format_moment(record.time_s).text, *record.commit ? "-" : "",
                            record.commit);
    char *name = name_with_device(cell(import, CASE), cell(import, DEVICE));
    record.name = name;
    record.environment = environment;
    record.run = *cell(import, RUN) ? cell(import, RUN) : made_up;
    bool stored = !error->kind && history_put(history, &record, tally, error);
    free(name);
    free(made_up);
    free(environment);
    return stored;
}

/* As where files were joined. */
static bool repeats_header(const struct import *import)
{
    return text_same_word(cell(import, TIME), column_names[TIME]) &&
           text_same_word(cell(import, VALUE), column_names[VALUE]);
}

static bool is_blank(const char *text)
{
    return !text[strspn(text, "-")] || same_text(text, "\u2013") || same_text(text, "\u2014");
}

/* A case may be called "total", but then its row has a time, or a metric. */
static bool is_row_of_totals(const struct import *import)
{
    return !strpbrk(cell(import, TIME), "0123456789") &&
           (is_blank(cell(import, CASE)) || is_blank(cell(import, METRIC))) &&
           row_is_of_totals(&import->table.row);
}

static bool take_row_of_units(struct import *import)
{
    if (!is_blank(cell(import, CASE)) || row_has_digit(&import->table.row))
        return false;
    const char *unit = cell(import, VALUE);
    unit += strspn(unit, "([");
    if (!is_blank(unit))
        import->stated_unit = xstrndup(unit, strcspn(unit, ")]"));
    return true;
}

bool history_import_csv(struct history *history, const char *path, struct span text,
                        struct history_tally *tally, struct error *error)
{
    struct import import = {0};
    struct table *table = &import.table;
    bool going =
        table_open(table, text, needed_columns) ||
        fail_input(error, "no header has the columns time, case, metric and value; name them so");
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        import.places[column] = table_column(table, column_names[column]);
    for (size_t rows = 1; going && table_take_row(table, error); rows++) {
        going = repeats_header(&import) || is_row_of_totals(&import) ||
                (rows == 1 && take_row_of_units(&import)) ||
                import_row(history, &import, tally, error);
        if (rows % HISTORY_ROWS_BETWEEN_SIGNS == 0)
            progress_status(
                "importing %s: %s", path,
                format_share(1 - (double)table->rest.length / (double)text.length).text);
    }
    if (error->kind == ERROR_INPUT)
        error_add_place(error, "%s:%zu", path, table->line);
    table_close(table);
    free(import.stated_unit);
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

struct export
{
    struct buffer *out;
    bool has_declarations;
};

static void add_row(void *context, const struct history_record *record)
{
    const struct export *export = context;
    struct buffer *out = export->out;
    struct formatted time = format_moment(record->time_s);
    const char *const texts[] = {record->run,  time.text,      record->commit,
                                 record->name, record->device, record->metric};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        table_add_text(out, texts[i]);
        buffer_add_char(out, ',');
    }
    add_number(out, record->value);
    add_number(out, record->low);
    add_number(out, record->high);
    table_add_text(out, record->environment);
    if (record->declared) {
        buffer_add_char(out, ',');
        table_add_text(out, metric_unit(record->declared));
        buffer_printf(out, ",%s", direction_names[record->declared->better]);
    } else if (export->has_declarations) {
        buffer_add_text(out, ",,");
    }
    buffer_add_char(out, '\n');
}

bool history_export_csv(struct history *history, const struct history_selection *selection,
                        struct buffer *out, struct error *error)
{
    struct export export = {out, history_has_declarations(history, error)};
    enum column end = export.has_declarations ? COLUMN_COUNT : UNIT;
    for (enum column column = 0; column < end; column++)
        buffer_printf(out, "%s%c", column_names[column], column + 1 < end ? ',' : '\n');
    return history_visit(history, selection, add_row, &export, error);
}
