#include "workflow/repeat.h"

#include "base/secrets.h"
#include "base/text.h"

#include <stdlib.h>

/* Where it writes, so that it leaves the run alone. */
#define REPEAT_FOLDER "perfgate-repeat"

static void add_flag(struct buffer *line, const char *name, const char *value)
{
    buffer_printf(line, " --%s%c", name, *value == '-' ? '=' : ' ');
    text_add_printable_shell_word(line, value);
}

static void add_filter(struct buffer *line, const char *id)
{
    struct buffer filter = {0};
    buffer_add_char(&filter, '^');
    for (const char *at = id; *at; at++) {
        if ((unsigned char)*at < ' ')
            buffer_printf(&filter, "\\x%02x", (unsigned char)*at);
        else
            buffer_printf(&filter, "%s%c", strchr("\\^$.|?*+()[]{}", *at) ? "\\" : "", *at);
    }
    buffer_add_char(&filter, '$');
    add_flag(line, "filter", filter.data);
    buffer_release(&filter);
}

static void add_command(struct buffer *line, const char *command, const struct run_options *options)
{
    buffer_printf(line, "perfgate %s %s", command, *options->config == '-' ? "./" : "");
    text_add_printable_shell_word(line, options->config);
    if (options->against)
        add_flag(line, "against", options->against);
}

static void add_overrides(struct buffer *line, const struct run_options *options)
{
    for (size_t i = 0; options->overrides && options->overrides[i]; i++) {
        char *setting = secrets_redacted_setting(options->overrides[i]);
        add_flag(line, "set", setting);
        free(setting);
    }
}

void repeat_add_init(struct buffer *line, const struct run_options *options, const char *out)
{
    add_command(line, "init", options);
    add_overrides(line, options);
    if (!options->against && !(options->overrides && *options->overrides))
        buffer_add_text(line, " --plain");
    if (out)
        add_flag(line, "out", out);
}

void repeat_set(struct case_entry *entry, const char *id, const struct run_options *options)
{
    struct buffer line = {0};
    add_command(&line, "run", options);
    if (options->baseline)
        add_flag(&line, "baseline", options->baseline);
    add_overrides(&line, options);
    add_filter(&line, id);
    add_flag(&line, "out", REPEAT_FOLDER);
    set_text(&entry->repeat, line.data);
    buffer_release(&line);
}
