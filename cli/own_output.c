#include "cli/own_output.h"

static bool names_a_file_to_read(const struct command *command, const char *name)
{
    const struct flag *flag = command->flags;
    while (strcmp(flag->name, name) != 0)
        flag++;
    return flag->value && (strcmp(flag->value, "FILE") == 0 || strcmp(flag->value, "MODEL") == 0) &&
           strcmp(name, "out") != 0 && strcmp(name, "html") != 0;
}

static string_list inputs_of(const struct arguments *arguments)
{
    string_list inputs = {0};
    for (size_t i = arguments->command->actions ? 1 : 0; i < arguments->words.count; i++)
        strings_add(&inputs, arguments->words.items[i]);
    for (size_t i = 0; i < arguments->flags.count; i++) {
        if (names_a_file_to_read(arguments->command, arguments->flags.items[i].name))
            strings_add(&inputs, arguments->flags.items[i].value);
    }
    return inputs;
}

bool own_output_check(const struct arguments *arguments, const char *path, enum output_kind kind,
                      struct error *error)
{
    string_list inputs = inputs_of(arguments);
    bool is_replaceable = replaceable_check(&inputs, path, kind, error);
    strings_release(&inputs);
    return is_replaceable;
}

struct out_folder own_output_folder(const struct arguments *arguments, const char *path)
{
    return (struct out_folder){
        .command = arguments->command->name, .inputs = inputs_of(arguments), .path = path};
}

enum exit_status own_output_conclude(const struct arguments *arguments, struct out_folder *out,
                                     const struct result *result, struct error *error)
{
    bool written = out->path && out_folder_write(out, result, error);
    return print_result(arguments, result, written ? out->path : NULL);
}
