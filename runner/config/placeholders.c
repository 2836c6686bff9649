#include "runner/config/placeholders.h"

#include "runner/config/sides.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const char *const filled_keys[] = {"command", "extras", "env"};
static const char *const plain_keys[] = {"flags", "provider_options", "session_options"};

struct placeholder {
    struct span whole, name;
    bool is_doubled;
};

/*
 * Scripts are full of braces, so any other name counts only as a whole word or a flag's whole
 * value. {print} is a whole program of awk's.
 */
static bool is_meant(const char *text, const struct placeholder *found)
{
    const char *start = found->whole.data;
    if (start > text && start[-1] == '$')
        return false;
    bool stands_alone =
        !start[found->whole.length] && (start == text || (*text == '-' && start[-1] == '='));
    return span_is(found->name, "model") || span_is(found->name, "threads") ||
           (stands_alone && !span_is(found->name, "print"));
}

/* Start from {0}. */
static bool find_next(const char *text, struct placeholder *found)
{
    const char *from = found->whole.data ? found->whole.data + found->whole.length : text;
    for (const char *at = from; (at = strchr(at, '{')); at++) {
        size_t braces = at[1] == '{' ? 2 : 1, length = strspn(at + braces, NAME_CHARACTERS);
        *found =
            (struct placeholder){{at, length + 2 * braces}, {at + braces, length}, braces == 2};
        if (length > 0 && strspn(at + braces + length, "}") >= braces && is_meant(text, found))
            return true;
    }
    return false;
}

char *placeholders_fill(const char *written, const json_t *side, const char *model)
{
    struct buffer text = {0};
    const char *rest = written;
    for (struct placeholder found = {0}; find_next(written, &found);) {
        buffer_add(&text, rest, (size_t)(found.whole.data - rest));
        rest = found.whole.data + found.whole.length;
        if (found.is_doubled)
            buffer_printf(&text, "{%.*s}", SPAN_ARGS(found.name));
        else if (model && span_is(found.name, "model"))
            buffer_add_text(&text, model);
        else if (side_threads(side) > 0 && span_is(found.name, "threads"))
            buffer_printf(&text, "%d", side_threads(side));
        else
            buffer_add(&text, found.whole.data, found.whole.length);
    }
    buffer_add_text(&text, rest);
    return buffer_detach(&text);
}

static json_t *texts_under(const json_t *side, const char *const *keys, size_t count)
{
    json_t *texts = json_array(), *text;
    const char *name;
    for (size_t i = 0; i < count; i++) {
        json_t *value = json_object_get(side, keys[i]);
        json_array_extend(texts, value);
        json_object_foreach (value, name, text)
            json_array_append(texts, text);
    }
    return texts;
}

bool placeholders_pass_on(const json_t *side, const char *key)
{
    json_t *texts = texts_under(side, filled_keys, COUNT_OF(filled_keys));
    bool is_used = false;
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_text_at(texts, i);
        for (struct placeholder found = {0}; find_next(text, &found);)
            is_used |= !found.is_doubled && span_is(found.name, key);
    }
    json_decref(texts);
    return is_used;
}

static bool check_filled(const json_t *side, struct placeholder found, struct error *error)
{
    bool is_model = span_is(found.name, "model"), is_threads = span_is(found.name, "threads");
    if (found.is_doubled || (is_model && json_has(side, "model")) ||
        (is_threads && side_threads(side) > 0))
        return true;
    if (is_model || is_threads)
        return fail_input(error, "%.*s has no value; set %.*s, or write {%.*s} to keep the text",
                          SPAN_ARGS(found.whole), SPAN_ARGS(found.name), SPAN_ARGS(found.whole));
    return fail_input(error,
                      "%.*s has no value, since only {model} and {threads} are filled in; write "
                      "the value itself, or {%.*s} to keep the text",
                      SPAN_ARGS(found.whole), SPAN_ARGS(found.whole));
}

static bool check_plain(const json_t *side, struct placeholder found, struct error *error)
{
    (void)side;
    return found.is_doubled ||
           fail_input(error,
                      "%.*s is filled in only under command, env and extras; write the value",
                      SPAN_ARGS(found.whole));
}

static bool check_texts(const struct config *config, const json_t *side, json_t *texts,
                        bool (*check)(const json_t *, struct placeholder, struct error *),
                        struct error *error)
{
    for (size_t i = 0; i < json_array_size(texts) && !error->kind; i++) {
        const char *text = json_text_at(texts, i);
        for (struct placeholder found = {0}; find_next(text, &found);)
            check(side, found, error);
        if (error->kind)
            config_blame(config, json_array_get(texts, i), error);
    }
    json_decref(texts);
    return !error->kind;
}

bool placeholders_check(const struct config *config, const json_t *side, struct error *error)
{
    return check_texts(config, side, texts_under(side, filled_keys, COUNT_OF(filled_keys)),
                       check_filled, error) &&
           check_texts(config, side, texts_under(side, plain_keys, COUNT_OF(plain_keys)),
                       check_plain, error);
}
