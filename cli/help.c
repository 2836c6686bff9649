#include "analyzers/detectors/gate_keys.h"
#include "cli/command.h"
#include "cli/manual.h"
#include "runner/config/reference.h"

#include <stdio.h>

void help_print_overview(void)
{
    puts("perfgate " MANUAL_PURPOSE ".\n\nUsage: perfgate COMMAND [ARGUMENTS]\n");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-10s %s\n", (*command)->name, (*command)->summary);
    puts("\nStart with: perfgate run new.onnx --against old.onnx\n"
         "More: perfgate COMMAND --help, perfgate help config, perfgate --version\n"
         "\nExit status: 0 passed, 1 a gate failed, 2 bad usage, config or input file,\n"
         "3 could not measure, 4 inconclusive.");
}

void help_print_command(const struct command *command)
{
    printf("Usage: perfgate %s %s\n\n%s\n\n", command->name, command->usage, command->summary);
    size_t width = 0;
    for (const struct flag *flag = command->flags; flag->name; flag++)
        width = MAX(width, strlen(flag->name) + strlen(flag->value ? flag->value : ""));
    for (const struct flag *flag = command->flags; flag->name; flag++)
        printf("  --%s %-*s  %s\n", flag->name, (int)(width - strlen(flag->name)),
               flag->value ? flag->value : "", flag->help);
    printf("\nExample: perfgate %s %s\n", command->name, command->example);
}

static void print_config_reference(const struct arguments *arguments)
{
    struct buffer text = {0};
    if (arguments_flag(arguments, "schema")) {
        json_t *schema = reference_schema(detectors_list_gates);
        json_add_document(&text, schema);
        json_decref(schema);
    } else if (arguments_flag(arguments, "markdown")) {
        reference_add_markdown(&text, detectors_list_gates);
    } else {
        reference_add_help(&text, detectors_list_gates);
    }
    print_buffer(&text);
}

static bool is_about_config(const struct arguments *arguments)
{
    if (arguments->words.count > 0)
        return strcmp(arguments->words.items[0], "config") == 0;
    return arguments_flag(arguments, "schema") || arguments_flag(arguments, "markdown");
}

static enum exit_status help(const struct arguments *arguments, struct error *error)
{
    const char *shell = arguments_flag(arguments, "completions");
    struct buffer text = {0};
    if (shell) {
        manual_add_completions(&text, shell, error);
    } else if (arguments_flag(arguments, "man")) {
        manual_add_page(&text);
    } else if (is_about_config(arguments)) {
        print_config_reference(arguments);
    } else if (arguments->words.count == 0) {
        help_print_overview();
    } else {
        const struct command *command = command_named(arguments->words.items[0], error);
        if (command)
            help_print_command(command);
    }
    print_buffer(&text);
    return EXIT_PASSED;
}

const struct command help_command = {
    .name = "help",
    .usage = "[COMMAND | config]",
    .summary = "Describe a command, or every config key.",
    .example = "config",
    .flags =
        (const struct flag[]){
            {"markdown", NULL, "With config: as a Markdown table."},
            {"schema", NULL, "With config: as a JSON Schema."},
            {"man", NULL, "Print the manual page."},
            {"completions", "SHELL", "Print completions for bash, zsh or fish."},
            {0},
        },
    .actions = "config",
    .most_words = 1,
    .run = help,
};
