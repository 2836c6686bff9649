#include "base/text.h"
#include "cli/command.h"
#include "cli/manual.h"

static void add_command_names(struct buffer *out)
{
    for (const struct command *const *command = commands; *command; command++)
        buffer_printf(out, "%s ", (*command)->name);
}

static void add_actions(struct buffer *out, const struct command *command)
{
    if (command == &help_command)
        add_command_names(out);
    buffer_add_text(out, or_empty(command->actions));
}

static void add_bash(struct buffer *out)
{
    buffer_add_text(out, "_perfgate() {\n"
                         "    local typed=${COMP_WORDS[COMP_CWORD]} flags='' actions='' words=''\n"
                         "    case ${COMP_WORDS[1]} in\n");
    for (const struct command *const *command = commands; *command; command++) {
        buffer_printf(out, "    %s) flags='--help", (*command)->name);
        for (const struct flag *flag = (*command)->flags; flag->name; flag++)
            buffer_printf(out, " --%s", flag->name);
        buffer_add_text(out, "' actions='");
        add_actions(out, *command);
        buffer_add_text(out, "' ;;\n");
    }
    buffer_add_text(out, "    esac\n    if ((COMP_CWORD == 1)); then\n        words='");
    add_command_names(out);
    buffer_add_text(out, "--help --version'\n"
                         "    elif [[ $typed == -* ]]; then\n        words=$flags\n"
                         "    elif ((COMP_CWORD == 2)); then\n        words=$actions\n    fi\n"
                         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$typed\")\n"
                         "}\ncomplete -o default -F _perfgate perfgate\n");
}

/* Inside single quotes, with a backslash before each of `special`. */
static void add_quoted(struct buffer *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            buffer_add_text(out, "'\\''");
        else
            buffer_printf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void add_zsh_command(struct buffer *out, const struct command *command)
{
    buffer_printf(out, "%s) _arguments", command->name);
    for (const struct flag *flag = command->flags; flag->name; flag++) {
        buffer_printf(out, " \\\n    '*--%s%s[", flag->name, flag->value ? "=" : "");
        add_quoted(out, flag->help, "\\[]:");
        buffer_printf(out, "]%s'", flag->value ? ":value:_files" : "");
    }
    if (command->actions) {
        buffer_add_text(out, " \\\n    '1:action:(");
        add_actions(out, command);
        buffer_add_text(out, ")'");
    }
    buffer_add_text(out, " '*:file:_files' ;;\n");
}

static void add_zsh(struct buffer *out)
{
    buffer_add_text(out, "#compdef perfgate\nlocal -a known=(\n");
    for (const struct command *const *command = commands; *command; command++) {
        buffer_printf(out, "    '%s:", (*command)->name);
        add_quoted(out, (*command)->summary, "\\");
        buffer_add_text(out, "'\n");
    }
    buffer_add_text(out,
                    ")\nif ((CURRENT == 2)); then\n    _describe command known\n    return\nfi\n"
                    "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const struct command *const *command = commands; *command; command++)
        add_zsh_command(out, *command);
    buffer_add_text(out, "esac\n");
}

static void add_fish_command(struct buffer *out, const struct command *command)
{
    buffer_printf(out, "complete -c perfgate -n __fish_use_subcommand -f -a %s -d '",
                  command->name);
    add_quoted(out, command->summary, "\\");
    buffer_add_text(out, "'\n");
    if (command->actions) {
        buffer_printf(out,
                      "complete -c perfgate -n '__perfgate_runs %s; and __fish_is_nth_token 2' "
                      "-f -a '",
                      command->name);
        add_actions(out, command);
        buffer_add_text(out, "'\n");
    }
    for (const struct flag *flag = command->flags; flag->name; flag++) {
        buffer_printf(out, "complete -c perfgate -n '__perfgate_runs %s' -l %s %s-d '",
                      command->name, flag->name, flag->value ? "-r " : "");
        add_quoted(out, flag->help, "\\");
        buffer_add_text(out, "'\n");
    }
}

static void add_fish(struct buffer *out)
{
    buffer_add_text(out, "function __perfgate_runs\n    set -l words (commandline -opc)\n"
                         "    test \"$words[2]\" = $argv[1]\nend\n");
    for (const struct command *const *command = commands; *command; command++)
        add_fish_command(out, *command);
}

bool manual_add_completions(struct buffer *out, const char *shell, struct error *error)
{
    static const struct {
        const char *name;
        void (*add)(struct buffer *out);
    } shells[] = {{"bash", add_bash}, {"zsh", add_zsh}, {"fish", add_fish}};
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        if (text_same_word(shell, shells[i].name)) {
            shells[i].add(out);
            return true;
        }
    }
    return fail_input(error, "there are no completions for '%s'; choose bash, zsh or fish", shell);
}
