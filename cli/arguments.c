#include "analyzers/detectors/gate_keys.h"
#include "base/text.h"
#include "cli/command.h"
#include "runner/config/config.h"
#include "runner/config/options.h"

#include <inttypes.h>
#include <stdlib.h>

/* In the order in which people come to need them. */
const struct command *const commands[] = {&run_command,      &init_command,    &calibrate_command,
                                          &bisect_command,   &analyze_command, &compare_command,
                                          &inspect_command,  &trim_command,    &open_command,
                                          &accept_command,   &report_command,  &publish_command,
                                          &merge_command,    &history_command, &devices_command,
                                          &runtimes_command, &help_command,    NULL};

/* A guess that shares little with what was typed would only mislead. */
static bool is_near(struct nearest_word nearest)
{
    return nearest.best && strlen(nearest.typed) > 1 &&
           nearest.distance <= (strlen(nearest.typed) + 1) / 2;
}

const struct command *command_named(const char *name, struct error *error)
{
    struct nearest_word nearest = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        nearest_word_offer(&nearest, (*command)->name);
    }
    nearest_word_offer(&nearest, "--version");
    if (strchr(name, '.'))
        fail_input(error,
                   "unknown command '%s'; to time a model or a config, write: perfgate run %s",
                   name, name);
    else if (is_near(nearest))
        fail_input(
            error,
            "unknown command '%s'; the nearest is '%s', and 'perfgate help' lists all commands",
            name, nearest.best);
    else
        fail_input(error, "unknown command '%s'; 'perfgate help' lists all commands", name);
    return NULL;
}

static const struct flag *find_flag(const struct command *command, const char *word,
                                    struct error *error)
{
    const char *start = word + strspn(word, "-");
    char *name = xstrndup(start, strcspn(start, "="));
    struct nearest_word nearest = {.typed = name};
    nearest_word_offer(&nearest, "help");
    const struct flag *flag = command->flags;
    for (; flag->name && strcmp(flag->name, name) != 0; flag++)
        nearest_word_offer(&nearest, flag->name);
    int length = (int)strcspn(word, "=");
    const char *key = strcmp(name, "limit") == 0 ? "latency.max_regression"
                      : option_find(benchmark_options, name) || option_find(sampling_options, name)
                          ? name
                          : NULL;
    if (!flag->name && command->chooses_place && key)
        fail_input(error, "'%s' has no option %.*s; that is a config key, so write --set %s=VALUE",
                   command->name, length, word, key);
    else if (!flag->name && is_near(nearest))
        fail_input(error, "'%s' has no option %.*s; the nearest is --%s", command->name, length,
                   word, nearest.best);
    else if (!flag->name)
        fail_input(error, "'%s' has no option %.*s; 'perfgate help %s' lists all its options",
                   command->name, length, word, command->name);
    free(name);
    return flag->name ? flag : NULL;
}

/* Moves *words past the value, if that is a word of its own. */
static bool take_flag(struct arguments *arguments, const struct command *command, char ***words,
                      struct error *error)
{
    const struct flag *flag = find_flag(command, **words, error);
    if (!flag)
        return false;
    const char *attached = strchr(**words, '='), *value = attached ? attached + 1 : "";
    if (attached && !flag->value)
        return fail_input(error, "--%s takes no value; leave out the '='", flag->name);
    /* After an empty shell variable comes the next flag, which must not be taken for the value. */
    if (flag->value && !attached && (*words)[1] && !span_starts_with(span_of((*words)[1]), "--"))
        value = *++*words;
    if (flag->value && !*value)
        return fail_input(error, "--%s needs a value; write --%s %s", flag->name, flag->name,
                          flag->value);
    *vector_push(&arguments->flags) = (struct given_flag){flag->name, value};
    return true;
}

bool arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                     struct error *error)
{
    *arguments = (struct arguments){.command = command};
    for (bool only_words = false; *words; words++) {
        if (only_words || (*words)[0] != '-' || (*words)[1] == '\0')
            *vector_push(&arguments->words) = *words;
        else if (strcmp(*words, "--") == 0)
            only_words = true;
        else if (!take_flag(arguments, command, &words, error))
            return false;
    }
    if (arguments->words.count == 0 && command->needs)
        return fail_input(error, "'%s' needs %s; for example: perfgate %s %s", command->name,
                          command->needs, command->name, command->example);
    return arguments->words.count <= command->most_words ||
           fail_input(error, "'%s' is one argument too many; usage: perfgate %s %s",
                      arguments->words.items[command->most_words], command->name, command->usage);
}

void arguments_release(struct arguments *arguments)
{
    free(arguments->words.items);
    free(arguments->flags.items);
}

const char *arguments_flag_or(const struct arguments *arguments, const char *name,
                              const char *fallback)
{
    for (size_t i = arguments->flags.count; i-- > 0;) {
        if (strcmp(arguments->flags.items[i].name, name) == 0)
            return arguments->flags.items[i].value;
    }
    return fallback;
}

const char *arguments_flag(const struct arguments *arguments, const char *name)
{
    return arguments_flag_or(arguments, name, NULL);
}

const char **arguments_each(const struct arguments *arguments, const char *name)
{
    const char **values = xcalloc(arguments->flags.count + 1, sizeof *values);
    for (size_t i = 0, count = 0; i < arguments->flags.count; i++) {
        if (strcmp(arguments->flags.items[i].name, name) == 0)
            values[count++] = arguments->flags.items[i].value;
    }
    return values;
}

bool arguments_quantity(const struct arguments *arguments, const char *name, enum quantity quantity,
                        double *value, struct error *error)
{
    const char *given = arguments_flag(arguments, name);
    return !given || quantity_parse(quantity, given, value, error) ||
           error_add_place(error, "--%s", name);
}

bool arguments_whole(const struct arguments *arguments, const char *name, int64_t least,
                     int64_t most, int64_t *value, struct error *error)
{
    const char *given = arguments_flag(arguments, name);
    if (!given)
        return true;
    struct span digits = span_trim(span_of(given));
    return (span_take_integer(&digits, value) && digits.length == 0 && *value >= least &&
            *value <= most) ||
           fail_input(error,
                      "--%s cannot be '%s'; give a whole number from %" PRId64 " to %" PRId64, name,
                      given, least, most);
}

bool arguments_pattern(const struct arguments *arguments, const char *name, struct pattern **value,
                       struct error *error)
{
    const char *given = arguments_flag(arguments, name);
    if (!given)
        return true;
    *value = pattern_compile(given, error);
    return *value || error_add_place(error, "--%s", name);
}

bool arguments_config(const struct arguments *arguments, struct config *config, struct error *error)
{
    const char *path = arguments_flag(arguments, "config");
    *config = (struct config){0};
    return !path || config_load(config, path, detectors_list_gates, NULL, error);
}
