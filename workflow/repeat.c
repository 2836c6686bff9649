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

void repeat_set(struct case_entry *entry, const char *id, const struct run_options *options)
{
    struct buffer line = {0};
    buffer_printf(&line, "perfgate run %s", *options->config == '-' ? "./" : "");
    text_add_printable_shell_word(&line, options->config);
    if (options->baseline)
        add_flag(&line, "baseline", options->baseline);
    for (size_t i = 0; options->overrides && options->overrides[i]; i++) {
        char *setting = secrets_redacted_setting(options->overrides[i]);
        add_flag(&line, "set", setting);
        free(setting);
    }
    add_filter(&line, id);
    add_flag(&line, "out", REPEAT_FOLDER);
    set_text(&entry->repeat, line.data);
    buffer_release(&line);
}
