#include "base/text.h"
#include "cli/command.h"

#include <stdlib.h>

const struct command *const commands[] = {&run_command,
                                          &analyze_command,
                                          &compare_command,
                                          &calibrate_command,
                                          &inspect_command,
                                          &accept_command,
                                          &merge_command,
                                          &report_command,
                                          &publish_command,
                                          &history_command,
                                          &init_command,
                                          &devices_command,
                                          &trim_command,
                                          &open_command,
                                          &runtimes_command,
                                          &help_command,
                                          NULL};

const struct command *command_named(const char *name, struct error *error)
{
    struct nearest_word nearest = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        nearest_word_offer(&nearest, (*command)->name);
    }
    fail_input(error, "unknown command '%s'; the nearest is '%s', and 'perfgate help' lists all",
               name, nearest.best);
    return NULL;
}

static const struct flag *find_flag(const struct command *command, const char *word,
                                    struct error *error)
{
    const char *start = word + strspn(word, "-");
    char *name = xstrndup(start, strcspn(start, "="));
    struct nearest_word nearest = {.typed = name, .best = "help", .distance = SIZE_MAX};
    const struct flag *flag = command->flags;
    for (; flag->name && strcmp(flag->name, name) != 0; flag++)
        nearest_word_offer(&nearest, flag->name);
    if (!flag->name)
        fail_input(error, "'%s' has no option --%s; the nearest is --%s", command->name, name,
                   nearest.best);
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
    if (flag->value && !attached && (*words)[1])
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
    *arguments = (struct arguments){0};
    for (bool only_words = false; *words; words++) {
        if (only_words || (*words)[0] != '-' || (*words)[1] == '\0')
            *vector_push(&arguments->words) = *words;
        else if (strcmp(*words, "--") == 0)
            only_words = true;
        else if (!take_flag(arguments, command, &words, error))
            return false;
    }
    size_t count = arguments->words.count;
    return (count >= command->least_words && count <= command->most_words) ||
           fail_input(error, "too %s arguments; usage: perfgate %s %s",
                      count < command->least_words ? "few" : "many", command->name, command->usage);
}

void arguments_release(struct arguments *arguments)
{
    free(arguments->words.items);
    free(arguments->flags.items);
}

const char *arguments_flag(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->flags.count; i-- > 0;) {
        if (strcmp(arguments->flags.items[i].name, name) == 0)
            return arguments->flags.items[i].value;
    }
    return NULL;
}
