#include "runner/git/entries.h"

#include "base/file.h"
#include "runner/config/options.h"
#include "runner/git/copies.h"
#include "runner/runtimes/runtime.h"

#include <stdlib.h>

/* From the surest sign that two entries are one benchmark, to the weakest. */
enum likeness { BY_ALL, BY_ID, BY_NAME, BY_SETTINGS, BY_WORKLOAD, BY_MAIN_FILE, LIKENESS_COUNT };

static bool read_config(struct entries *entries, const char *name, struct error *error)
{
    const struct commit *commit = entries->commit;
    const char *copy = copies_fetch(commit, name, error);
    char *source = xprintf("%.12s:%s", commit->id, name);
    struct buffer text = {0};
    config_release(&entries->config);
    free(entries->name);
    entries->name = copy ? xstrdup(name) : NULL;
    entries->damage = (struct error){0};
    if (copy && file_read(copy, CONFIG_LARGEST_FILE, &text, &entries->damage)) {
        config_parse_sides(&entries->config, buffer_span(&text),
                           checkout_path_of(commit->checkout, name),
                           commit->checkout->config->list_gates, source, &entries->damage);
    }
    buffer_release(&text);
    free(source);
    return entries->name != NULL;
}

static json_t *benchmarks_in(const struct config *config)
{
    return json_object_get(config->root, "benchmarks");
}

static bool shares_a_name(const struct entries *entries)
{
    const json_t *todays = benchmarks_in(entries->commit->checkout->config);
    for (size_t i = 0; i < json_array_size(todays); i++) {
        if (json_find(benchmarks_in(&entries->config), "name",
                      json_text(json_array_get(todays, i), "name")))
            return true;
    }
    return false;
}

static bool may_be_config(const struct commit *commit, const char *name)
{
    const char *suffix = strrchr(path_name(commit->checkout->config_name), '.');
    return json_has(commit->files, name) &&
           (config_has_suffix(name) || (suffix && span_ends_with(span_of(name), suffix)));
}

/* A changed config that names one of today's benchmarks was split or moved. So was a lost one. */
static void find_config(struct entries *entries, struct error *error)
{
    struct commit *commit = entries->commit;
    const char *todays = commit->checkout->config_name, *name, *lost = NULL;
    json_t *value;
    if (commit->checkout->config->has_no_file || read_config(entries, todays, error))
        return;
    const char *renamed = commit_name_for(commit, todays);
    if (renamed != todays && read_config(entries, renamed, error) && shares_a_name(entries))
        return;
    json_object_foreach (commit->differences, name, value) {
        if (error->kind || !may_be_config(commit, name) || !read_config(entries, name, error))
            continue;
        if (shares_a_name(entries))
            return;
        if (json_array_size(benchmarks_in(&entries->config)) > 0 && commit_lost(commit, name) &&
            (!lost || strcmp(name, renamed) == 0))
            lost = name;
    }
    read_config(entries, lost ? lost : todays, error);
}

/* How an entry's values are spelled for comparison: files go by their names in the commit. */
struct spelling {
    struct commit *commit;
    const char *folder;
    bool is_todays;
};

/* NULL unless the commit has such a file. Borrowed. */
static const char *name_in_commit(struct spelling spelling, const char *written)
{
    const struct checkout *checkout = spelling.commit->checkout;
    const char *name = checkout_name_of(
                   checkout, checkout_keep(checkout, path_join(spelling.folder, written))),
               *then = name && spelling.is_todays ? commit_name_for(spelling.commit, name) : name;
    return then && json_has(spelling.commit->files, then) ? then : NULL;
}

static void spell(struct spelling spelling, const json_t *value, struct buffer *out)
{
    const char *key, *text = json_string_value(value);
    json_t *member;
    const char *name = text ? name_in_commit(spelling, text) : NULL;
    if (text)
        buffer_printf(out, "%s\n", name ? name : text);
    else if (json_is_number(value))
        buffer_printf(out, "%.17g\n", json_number_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        spell(spelling, json_array_get(value, i), out);
    json_object_foreach ((json_t *)value, key, member) {
        buffer_printf(out, "%s=", key);
        spell(spelling, member, out);
    }
}

/* One value of a key that can be a sweep, or its default for NULL. The caller frees it. */
static char *spell_choice(struct spelling spelling, const json_t *entry, const char *key,
                          const json_t *value)
{
    struct buffer text = {0};
    if (json_is_object(value))
        value = json_object_get(value, json_has(value, "url") ? "url" : "path");
    spell(spelling, value, &text);
    if (!value && strcmp(key, "threads") == 0)
        buffer_printf(&text, "%d\n", runtime_of(entry)->default_threads);
    if (!value && strcmp(key, "delegate") == 0)
        buffer_printf(&text, "%s\n", runtime_of(entry)->default_delegate);
    return buffer_detach(&text);
}

static void spell_choices(struct spelling spelling, const json_t *entry, const char *key,
                          string_list *choices)
{
    const json_t *value = json_object_get(entry, key);
    for (size_t i = 0; i < MAX(json_array_size(value), 1); i++)
        strings_take(choices,
                     spell_choice(spelling, entry, key,
                                  json_is_array(value) ? json_array_get(value, i) : value));
}

static void add_choices(struct spelling spelling, const json_t *entry, const char *key,
                        struct buffer *out)
{
    string_list choices = {0};
    spell_choices(spelling, entry, key, &choices);
    for (size_t i = 0; i < choices.count; i++)
        buffer_add_text(out, choices.items[i]);
    strings_release(&choices);
}

static void add_settings(struct spelling spelling, const json_t *entry, struct buffer *out)
{
    for (const struct option *option = benchmark_options; option->key; option++) {
        if (!(option->flags & OPTION_BOTH_SIDES) && json_has(entry, option->key)) {
            buffer_printf(out, "%s=", option->key);
            spell(spelling, json_object_get(entry, option->key), out);
        }
    }
}

static void add_main_file(struct spelling spelling, const json_t *entry, struct buffer *out)
{
    const json_t *command = json_object_get(entry, "command");
    add_choices(spelling, entry, "model", out);
    for (size_t i = 0; out->length == 0 && i < json_array_size(command); i++)
        buffer_add_text(out, or_empty(name_in_commit(spelling, json_text_at(command, i))));
}

/* Empty if the entry gives no such sign. The caller frees it. */
static char *sign_of(struct spelling spelling, const json_t *entry, enum likeness likeness)
{
    struct buffer sign = {0};
    if (likeness <= BY_NAME)
        buffer_printf(&sign, "%s\n", json_text(entry, "name"));
    if (likeness == BY_ALL || likeness == BY_SETTINGS)
        add_settings(spelling, entry, &sign);
    if (likeness <= BY_ID) {
        add_choices(spelling, entry, "delegate", &sign);
        add_choices(spelling, entry, "threads", &sign);
        spell(spelling, json_object_get(entry, "targets"), &sign);
    }
    if (likeness == BY_WORKLOAD) {
        add_choices(spelling, entry, "model", &sign);
        spell(spelling, json_object_get(entry, "command"), &sign);
        spell(spelling, json_object_get(entry, "package"), &sign);
    }
    if (likeness == BY_MAIN_FILE)
        add_main_file(spelling, entry, &sign);
    return buffer_detach(&sign);
}

static struct spelling as_today(const struct entries *entries)
{
    return (struct spelling){entries->commit, entries->commit->checkout->config->folder, true};
}

static struct spelling as_then(const struct entries *entries)
{
    return (struct spelling){entries->commit, entries->config.folder, false};
}

/* Among the entries that are still free, a sign counts only if one alone gives it. */
static void match_by(struct entries *entries, enum likeness likeness, bool *is_taken)
{
    const json_t *olds = benchmarks_in(&entries->config),
                 *todays = benchmarks_in(entries->commit->checkout->config);
    json_t *positions = json_object();
    for (size_t i = 0; i < json_array_size(olds); i++) {
        char *sign =
            is_taken[i] ? NULL : sign_of(as_then(entries), json_array_get(olds, i), likeness);
        if (sign && *sign)
            json_object_set_new_nocheck(positions, sign,
                                        json_has(positions, sign) ? json_null()
                                                                  : json_integer((json_int_t)i));
        free(sign);
    }
    for (size_t i = 0; i < json_array_size(todays) && json_object_size(positions) > 0; i++) {
        if (!json_is_null(json_array_get(entries->matches, i)))
            continue;
        char *sign = sign_of(as_today(entries), json_array_get(todays, i), likeness);
        json_t *position = json_object_get(positions, sign);
        if (json_is_integer(position)) {
            json_array_set(entries->matches, i, position);
            is_taken[json_integer_value(position)] = true;
        }
        free(sign);
    }
    json_decref(positions);
}

bool entries_open(struct entries *entries, struct commit *commit, struct error *error)
{
    *entries = (struct entries){.commit = commit, .matches = json_array()};
    find_config(entries, error);
    const json_t *olds = benchmarks_in(&entries->config);
    for (size_t i = 0; i < json_array_size(benchmarks_in(commit->checkout->config)); i++)
        json_array_append_new(entries->matches, json_null());
    bool *is_taken = xcalloc(json_array_size(olds) + 1, sizeof *is_taken);
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
        match_by(entries, likeness, is_taken);
    for (size_t i = json_array_size(olds); i-- > 0;)
        entries->unmatched =
            is_taken[i] ? entries->unmatched : json_text(json_array_get(olds, i), "name");
    free(is_taken);
    return !error->kind;
}

void entries_release(struct entries *entries)
{
    free(entries->name);
    config_release(&entries->config);
    json_decref(entries->matches);
    *entries = (struct entries){0};
}

static size_t position_in(const string_list *choices, const char *wanted)
{
    size_t at = 0;
    while (at < choices->count && strcmp(choices->items[at], wanted) != 0)
        at++;
    return at;
}

/*
 * A value that the commit has too goes with itself. Those that came go with those that went, in
 * order. If none went, the value is new, and the answer lies past the end.
 */
static size_t counterpart(const string_list *todays, const string_list *olds, const char *chosen)
{
    size_t found = position_in(olds, chosen), came_before = 0;
    if (found < olds->count)
        return found;
    for (size_t i = 0; i < todays->count && strcmp(todays->items[i], chosen) != 0; i++)
        came_before += position_in(olds, todays->items[i]) == olds->count;
    for (size_t i = 0, went = 0; i < olds->count && went <= came_before; i++) {
        if (position_in(todays, olds->items[i]) == todays->count) {
            found = i;
            went++;
        }
    }
    return found;
}

static bool choose_value(struct entries *entries, const struct plan_case *planned, const char *key,
                         json_t *entry, bool is_given)
{
    string_list todays = {0}, olds = {0};
    spell_choices(as_today(entries), planned->benchmark, key, &todays);
    spell_choices(as_then(entries), entry, key, &olds);
    char *chosen = spell_choice(as_today(entries), planned->benchmark, key,
                                json_object_get(planned->chosen, key));
    size_t position = counterpart(&todays, &olds, chosen);
    bool is_found = position < olds.count;
    json_t *sweep = json_object_get(entry, key);
    if (json_is_array(sweep))
        json_object_set(entry, key, json_array_get(sweep, is_found ? position : 0));
    free(chosen);
    strings_release(&todays);
    strings_release(&olds);
    return is_found || is_given;
}

static json_t *entry_of(const struct entries *entries, const json_t *benchmark)
{
    const json_t *todays = benchmarks_in(entries->commit->checkout->config);
    for (size_t i = 0; i < json_array_size(todays); i++) {
        const json_t *position = json_array_get(entries->matches, i);
        if (json_array_get(todays, i) == benchmark && json_is_integer(position))
            return json_array_get(benchmarks_in(&entries->config),
                                  (size_t)json_integer_value(position));
    }
    return NULL;
}

json_t *entries_choose(struct entries *entries, const struct plan_case *planned,
                       const json_t *given, struct error *mismatch)
{
    json_t *found = entry_of(entries, planned->benchmark);
    if (entries->damage.kind || json_has(found, "error"))
        fail_input(mismatch,
                   "that commit's config cannot be used (%s); compare with another revision, as "
                   "with --set against.git=REV",
                   found ? json_text(found, "error") : entries->damage.message);
    else if (!found && entries->unmatched)
        fail_input(mismatch,
                   "that commit has no benchmark '%s', and its benchmark '%s' is gone from today's "
                   "config, so perfgate cannot tell a rename from a new benchmark; rename or "
                   "remove the old one in a pull request that changes nothing else",
                   json_text(planned->benchmark, "name"), entries->unmatched);
    if (!found || mismatch->kind)
        return NULL;
    json_t *entry = json_copy(found);
    bool is_known = true;
    for (const struct option *option = benchmark_options; option->key; option++) {
        /* Both sides must do the same work, so sizes are today's. */
        if ((option->flags & OPTION_SWEEP) && (option->flags & OPTION_NAMED))
            json_copy_member(entry, planned->chosen, option->key);
        else if (option->flags & OPTION_SWEEP)
            is_known &=
                choose_value(entries, planned, option->key, entry, json_has(given, option->key));
    }
    if (is_known)
        return entry;
    json_decref(entry);
    return NULL;
}
