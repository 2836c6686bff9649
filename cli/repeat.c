#include "cli/repeat.h"

#include "base/secrets.h"
#include "base/text.h"

#include <stdlib.h>

/* A byte that a report cannot show is left for the shell to make. */
static void add_word(struct buffer *line, const char *word)
{
    for (const char *at = word; *at;) {
        const char *end = at;
        for (size_t length; *end && (length = text_printable_length(span_of(end))) > 0;)
            end += length;
        if (end == at) {
            buffer_printf(line, "\"$(printf '\\%03o')\"", (unsigned char)*at++);
            continue;
        }
        char *part = xstrndup(at, (size_t)(end - at));
        text_add_shell_word(line, part);
        free(part);
        at = end;
    }
}

static void add_flag(struct buffer *line, const char *name, const char *value)
{
    buffer_printf(line, " --%s%c", name, *value == '-' ? '=' : ' ');
    add_word(line, value);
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

void repeat_set(json_t *entry, const char *id, const struct arguments *arguments)
{
    struct buffer line = {0};
    const char *config = arguments->words.items[0];
    buffer_printf(&line, "perfgate run %s", *config == '-' ? "./" : "");
    add_word(&line, config);
    for (size_t i = 0; i < arguments->flags.count; i++) {
        const struct given_flag *flag = &arguments->flags.items[i];
        if (strcmp(flag->name, "baseline") == 0) {
            add_flag(&line, flag->name, flag->value);
        } else if (strcmp(flag->name, "set") == 0) {
            char *setting = secrets_redacted_setting(flag->value);
            add_flag(&line, flag->name, setting);
            free(setting);
        }
    }
    add_filter(&line, id);
    add_flag(&line, "out", REPEAT_FOLDER);
    json_set_text(entry, "repeat", line.data);
    buffer_release(&line);
}
