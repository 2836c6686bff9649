#include "analyzers/detectors/gate_keys.h"
#include "cli/command.h"
#include "cli/manual.h"
#include "runner/config/options.h"
#include "runner/config/reference.h"

#include <stdio.h>

void help_print_overview(void)
{
    puts("perfgate " MANUAL_PURPOSE ".\n\nUsage: perfgate COMMAND [ARGUMENTS]\n");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-10s %s\n", (*command)->name, (*command)->summary);
    puts("\nStart with: perfgate run new.onnx --against old.onnx\n"
         "More help:  perfgate COMMAND --help, perfgate help config, perfgate --version\n"
         "\nExit status: 0 passed; 1 a check failed; 2 bad usage, config or input file;\n"
         "3 could not measure; 4 inconclusive (too noisy to decide, or nothing to compare with).");
}

/* The line so far is `indent` columns long, and further lines start there. */
static void print_wrapped(const char *text, int indent)
{
    enum { WIDTH = 100 };
    int column = indent;
    for (struct span rest = span_of(text), word; span_take_word(&rest, &word);) {
        if (column > indent && column + (int)word.length >= WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", SPAN_ARGS(word));
    }
    putchar('\n');
}

void help_print_command(const struct command *command)
{
    printf("Usage: perfgate %s %s\n\n%s\n\n", command->name, command->usage, command->summary);
    print_wrapped(command->details, 0);
    putchar('\n');
    size_t width = 0;
    for (const struct flag *flag = command->flags; flag->name; flag++)
        width = MAX(width, strlen(flag->name) + strlen(or_empty(flag->value)));
    for (const struct flag *flag = command->flags; flag->name; flag++)
        print_wrapped(flag->help, printf("  --%s %-*s  ", flag->name,
                                         (int)(width - strlen(flag->name)), or_empty(flag->value)));
    printf("\nExample: perfgate %s %s\n", command->name, command->example);
}

static enum exit_status help(const struct arguments *arguments, struct error *error)
{
    const char *shell = arguments_flag(arguments, "completions"),
               *topic = arguments->words.count > 0 ? arguments->words.items[0] : NULL,
               *key = arguments->words.count > 1 ? arguments->words.items[1] : "";
    const struct command *command;
    struct buffer text = {0};
    if (shell) {
        manual_add_completions(&text, shell, error);
    } else if (arguments_flag(arguments, "man")) {
        manual_add_page(&text);
    } else if (arguments_flag(arguments, "schema")) {
        json_t *schema = reference_schema(detectors_list_gates);
        json_add_document(&text, schema);
        json_decref(schema);
    } else if (arguments_flag(arguments, "markdown")) {
        reference_add_markdown(&text, detectors_list_gates);
    } else if (!topic) {
        help_print_overview();
    } else if (strcmp(topic, "config") == 0) {
        reference_add_help(&text, detectors_list_gates, key);
        if (text.length == 0)
            fail_input(error,
                       "no config key has '%s' in its name; 'perfgate help config' lists all keys",
                       key);
    } else if (option_find(config_root.fields, topic) || option_find(benchmark_options, topic)) {
        reference_add_help(&text, detectors_list_gates, topic);
    } else if ((command = command_named(topic, error))) {
        help_print_command(command);
    }
    print_buffer(&text);
    return EXIT_PASSED;
}

const struct command help_command = {
    .name = "help",
    .usage = "[COMMAND | config [WORD]]",
    .summary = "Describe a command, or the keys of a config file.",
    .details = "'perfgate help config' lists every key. Add a word to see only the keys that have "
               "it in their name.",
    .example = "config outputs",
    .flags =
        (const struct flag[]){
            {"markdown", NULL, "Print the config keys as a Markdown table."},
            {"schema", NULL, "Print the config keys as a JSON Schema, for your editor."},
            {"man", NULL, "Print the manual page."},
            {"completions", "SHELL", "Print completions for bash, zsh or fish."},
            {0},
        },
    .actions = "config",
    .most_words = 2,
    .run = help,
};
