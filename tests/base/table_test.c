#include "base/table.h"
#include "tests/support/unit.h"

static const char *const columns[] = {"name", "value", NULL};

/* "line:name=value" for each row, and then any error. */
static const char *rows_of(struct table *table)
{
    struct buffer *out = unit_buffer();
    struct error error = {0};
    while (table_take_row(table, &error))
        buffer_printf(out, "%zu:%s=%s ", table->line,
                      row_cell(&table->row, table_column(table, "name")),
                      row_cell(&table->row, table_column(table, "value")));
    if (error.kind)
        buffer_printf(out, "%zu:%s", table->line, error.message);
    table_close(table);
    return buffer_text(out);
}

static const char *read_all(const char *text)
{
    struct table table;
    ck_assert(table_open(&table, unit_exact_copy(text, strlen(text)), columns));
    return rows_of(&table);
}

static const char *const savings[][2] = {
    {"name,value\na,1\nb,2", "2:a=1 3:b=2 "},
    {"The \"name\n\n VALUE ;Name\r\n1,5;a\r\n;\r\n\r\n2;b\r\n", "4:a=1,5 7:b=2 "},
    {"name\tvalue\r\t1\rb\t\r", "2:=1 3:b= "},
    {"\"name\"|\"value\"\n \"a|\"\"\nb\" |1\nc|2\n", "2:a|\"\nb=1 4:c=2 "},
    {"name,value\n\"a\",5\" wide\n\u00a0b,2\u00a0\n", "2:a=5\" wide 3:b=2 "},
};

TEST_EACH(reads_a_table_however_it_was_saved, savings)
{
    ck_assert_str_eq(read_all(savings[row][0]), savings[row][1]);
}

TEST(names_the_line_and_the_cause_of_a_fault)
{
    assert_contains(read_all("name,value\na,1\n\"b,2\nc,3\n"), "2:a=1 3:a quote is never closed");
    assert_contains(read_all("name,value\n\"a\"b,1\n\"c\",2\n"), "2:text follows a closing quote");
    assert_contains(read_all(unit_printf("name,value\n%s", unit_repeat("a,", TABLE_MOST_CELLS))),
                    "2:a row has more than 1000 cells");
    assert_contains(
        read_all(unit_printf("name,value\n\"%s", unit_repeat("a\n", TABLE_LONGEST_ROW))),
        "2:a row is longer than 1 MiB");
    static const char zeroed[] = "name,value\na,12\0\0\n";
    struct table table;
    ck_assert(table_open(&table, (struct span){zeroed, sizeof zeroed - 1}, columns));
    assert_contains(rows_of(&table), "2:a row holds NUL bytes");
    ck_assert(!table_has_columns(span_of("name,values\na,1\n"), columns));
}

static struct span next_byte(void *stream)
{
    struct span *rest = stream, byte = {rest->data, MIN(rest->length, 1)};
    span_skip(rest, byte.length);
    return byte;
}

TEST(reads_a_stream_wherever_it_is_cut)
{
    struct span rest = span_of("\"a,\"\"\",1\nb,2");
    struct table table;
    ck_assert(table_open(&table, span_of("name,value\n"), columns));
    table.refill = next_byte;
    table.stream = &rest;
    ck_assert_str_eq(rows_of(&table), "2:a,\"=1 3:b=2 ");
}

static const char *const texts[][2] = {
    {"plain", "plain"}, {"=1+1", "'=1+1"},  {"'@x", "''@x"},
    {"it's", "it's"},   {" a ", "\" a \""}, {"-a,\"b\"", "\"'-a,\"\"b\"\"\""},
};

TEST_EACH(writes_no_formula_and_reads_the_text_back, texts)
{
    struct buffer *out = unit_buffer();
    table_add_text(out, texts[row][0]);
    ck_assert_str_eq(buffer_text(out), texts[row][1]);
    struct table_row cells = {0};
    ck_assert(table_split_line(span_of(buffer_text(out)), ',', &cells));
    ck_assert_str_eq(table_unguarded(row_cell(&cells, 0)), texts[row][0]);
    row_release(&cells);
}

static const struct {
    char separator;
    const char *cell;
    double value; /* 0 if it has two readings */
} numbers[] = {{',', "1.234", 1.234},
               {';', "1.234", 0},
               {';', "0.125", 0.125},
               {';', "12,5", 12.5},
               {';', "1,234", 0},
               {',', "1,234", 0},
               {';', "1.234,5", 1234.5},
               {',', "1,234.5", 1234.5},
               {',', "-1,234,567", -1234567},
               {';', "1.234.567", 1234567},
               {';', "1\u00a0234,567", 1234.567},
               {',', "1'234", 1234},
               {',', "1,23,456", 0},
               {',', "1234,567,890", 0},
               {',', "0,123,456", 0},
               {',', "1,234,5", 0},
               {';', "1.234,567,8", 0}};

TEST_EACH(reads_a_number_only_if_it_has_one_reading, numbers)
{
    double value = 0;
    struct error error = {0};
    table_number(&(struct table){.separator = numbers[row].separator}, numbers[row].cell, &value,
                 &error);
    ck_assert_double_eq(value, numbers[row].value);
    if (value == 0)
        assert_contains(error.message, "could mark decimals or thousands");
}
