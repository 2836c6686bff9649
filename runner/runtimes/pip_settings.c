#include "runner/runtimes/pip_settings.h"

#include "base/file.h"
#include "base/strings.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

/* A later one overrides an earlier one. */
static void list_files(string_list *files)
{
    const char *named = variable_or("PIP_CONFIG_FILE", ""), *home = variable_or("HOME", ""),
               *own = variable_or("XDG_CONFIG_HOME", ""),
               *environment = variable_or("VIRTUAL_ENV", "");
    if (strcmp(named, "/dev/null") == 0)
        return;
    struct span folders = span_of(variable_or("XDG_CONFIG_DIRS", "/etc/xdg")), folder;
    while (span_take_field(&folders, ':', &folder))
        strings_take(files, xprintf("%.*s/pip/pip.conf", SPAN_ARGS(folder)));
    strings_add(files, "/etc/pip.conf");
    if (!file_exists(named)) {
        strings_take(files, xprintf("%s/.pip/pip.conf", home));
        strings_take(files, *own ? xprintf("%s/pip/pip.conf", own)
                                 : xprintf("%s/.config/pip/pip.conf", home));
    }
    if (*environment)
        strings_take(files, path_join(environment, "pip.conf"));
    if (*named)
        strings_add(files, named);
}

/* "KEY = " or "KEY: " */
static bool take_key(struct span *line, const char *key)
{
    size_t length = 0;
    while (length < line->length && line->data[length] != '=' && line->data[length] != ':')
        length++;
    struct span name = span_trim((struct span){line->data, length});
    span_take(&name, "--");
    char *written = xstrndup(name.data, name.length);
    bool is_it = length < line->length && text_same_word(written, key);
    free(written);
    if (is_it)
        span_skip(line, length + 1);
    return is_it;
}

/* A value goes on over the lines that are indented further than its key. */
static void read_section(struct span text, const char *heading, const char *key,
                         struct buffer *value)
{
    bool in_section = false, in_value = false;
    size_t key_indent = SIZE_MAX;
    for (struct span whole; span_take_line(&text, &whole);) {
        struct span line = span_trim(whole);
        if (line.length == 0 || *line.data == '#' || *line.data == ';')
            continue;
        size_t indent = (size_t)(line.data - whole.data);
        if (indent <= key_indent) {
            bool is_heading = *line.data == '[';
            in_section = is_heading ? span_starts_with(line, heading) : in_section;
            key_indent = is_heading ? SIZE_MAX : indent;
            in_value = in_section && !is_heading && take_key(&line, key);
            if (in_value)
                buffer_release(value);
        }
        if (in_value) {
            buffer_separate(value, " ");
            buffer_printf(value, "%.*s", SPAN_ARGS(span_trim(line)));
        }
    }
}

char *pip_setting(const char *key)
{
    static const char *const headings[] = {"[global]", "[download]"};
    char *name = xprintf("PIP_%s", key);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    struct buffer value = {0};
    string_list files = {0};
    buffer_add_text(&value, variable_or(name, ""));
    if (value.length == 0)
        list_files(&files);
    for (size_t i = 0; i < COUNT_OF(headings) * files.count; i++) {
        struct buffer text = {0};
        if (file_read(files.items[i % files.count], MIB, &text, &(struct error){0})) {
            text_normalise_encoding(&text);
            read_section(span_of(buffer_text(&text)), headings[i / files.count], key, &value);
        }
        buffer_release(&text);
    }
    char *setting = xstrdup(buffer_text(&value));
    buffer_release(&value);
    strings_release(&files);
    free(name);
    return setting;
}
