#include "cli/where.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/progress.h"
#include "runner/runtimes/android_store.h"
#include "runner/targets/target.h"
#include "workflow/given_model.h"

#include <stdlib.h>

#define ON_HOST "targets.host.type=local"

static void add_setting(struct where *where, char *setting)
{
    strings_take(&where->settings, setting);
    *vector_push(&where->arguments.flags) = (struct given_flag){"set", setting};
}

/* Takes the serials, which are NULL for every phone. */
static void choose_phones(struct where *where, json_t *serials)
{
    where->is_on_phones = true;
    add_setting(where, xstrdup("targets.phones.type=adb"));
    where->serials = serials ? json_dumps(serials, 0) : NULL;
    if (serials)
        add_setting(where, xprintf("targets.phones.serial=%s", where->serials));
    json_decref(serials);
}

bool where_is_board(const char *word)
{
    return strchr(word, '@') || span_starts_with(span_of(word), "ssh://");
}

static void choose_board(struct where *where, const char *host)
{
    json_t *hosts = json_pack("[o]", json_printable(span_of(host)));
    where->board = json_dumps(hosts, 0);
    add_setting(where, xstrdup("targets.boards.type=ssh"));
    add_setting(where, xprintf("targets.boards.host=%s", where->board));
    json_decref(hosts);
}

static bool sets_targets(const struct arguments *arguments)
{
    bool sets = false;
    for (size_t i = 0; i < arguments->flags.count; i++)
        sets |= strcmp(arguments->flags.items[i].name, "set") == 0 &&
                span_starts_with(span_trim(span_of(arguments->flags.items[i].value)), "targets");
    return sets;
}

/* NULL unless its maker ships it for Android. What is wrong with the file is reported later. */
static const struct runtime *runtime_for_phones(const char *path)
{
    struct given_model model;
    const struct runtime *runtime =
        given_model_read(&model, path, &(struct error){0}) ? model.runtime : NULL;
    given_model_release(&model);
    return runtime && runtime->package && runtime->package->android ? runtime : NULL;
}

static bool is_ready(const struct device *phone, const struct runtime *const sides[2],
                     struct error *why_not)
{
    if (phone->problem)
        return fail_system(why_not, "%s", phone->problem);
    json_t *listed = json_object();
    phone->target->diagnostics->list(phone, listed, why_not);
    json_decref(listed);
    const char *abi = phone->target->platform(phone);
    for (size_t i = 0; i < 2 && !why_not->kind; i++) {
        if (!android_store_can_provide(sides[i], abi))
            android_store_explain(sides[i], "", abi, why_not);
    }
    return !why_not->kind;
}

static void look_for_phones(struct where *where, const struct runtime *const sides[2])
{
    json_t *entry = json_pack("{s:s}", "type", "adb"), *ready = json_array();
    device_list phones = {0};
    struct buffer names = {0};
    devices_discover(&phones, "phones", entry);
    bool any_attached = device_has_serial(phones.items);
    for (size_t i = 0; any_attached && i < phones.count; i++) {
        struct error why_not = {0};
        if (is_ready(&phones.items[i], sides, &why_not)) {
            json_array_append_new(ready, json_printable(span_of(phones.items[i].serial)));
            buffer_separate(&names, ", ");
            buffer_add_text(&names, phones.items[i].label);
        } else {
            progress_note("leaving out %s: %s", phones.items[i].serial, why_not.message);
        }
    }
    if (names.length > 0) {
        progress_note("using the attached %s; to run on this machine instead, add --on host",
                      names.data);
        choose_phones(where, json_array_size(ready) < phones.count ? json_incref(ready) : NULL);
    } else if (any_attached) {
        progress_note("using this machine, since no phone is ready");
        add_setting(where, xstrdup(ON_HOST));
    }
    buffer_release(&names);
    devices_release(&phones);
    json_decref(ready);
    json_decref(entry);
}

bool where_choose(struct where *where, const struct arguments *arguments, struct error *error)
{
    *where =
        (struct where){.arguments = {.command = arguments->command, .words = arguments->words}};
    for (size_t i = 0; i < arguments->flags.count; i++)
        *vector_push(&where->arguments.flags) = arguments->flags.items[i];
    const char *model = arguments->words.items[0], *against = arguments_flag(arguments, "against"),
               *flag = arguments_flag(arguments, "on"),
               *place = flag ? flag : env_or("PERFGATE_ON", NULL);
    if (path_is_vacant(model))
        return true;
    if (!given_model_is_at(model))
        return !flag ||
               fail_input(error, "--on works only with a model, since a config says where to run "
                                 "under its key targets; leave out --on, and for phones add "
                                 "targets: {phones: {type: adb}} to the config");
    if (sets_targets(arguments))
        return !flag ||
               fail_input(error, "--on and --set targets... both say where to run; keep one");
    if (!place) {
        const struct runtime *new = runtime_for_phones(model),
                             *old = against &&new ? runtime_for_phones(against) : new;
        if (old)
            look_for_phones(where, (const struct runtime *const[]){new, old});
    } else if (strcmp(place, "phones") == 0 || strcmp(place, "phone") == 0) {
        choose_phones(where, NULL);
    } else if (where_is_board(place)) {
        choose_board(where, place);
    } else if (strcmp(place, "host") != 0 && strcmp(place, "local") != 0) {
        progress_note("taking '%s' for a phone's serial; for a board, write --on ssh://%s, and for "
                      "this machine, --on host",
                      place, place);
        choose_phones(where, json_pack("[o]", json_printable(span_of(place))));
    } else if (flag) {
        add_setting(where, xstrdup(ON_HOST));
    }
    return true;
}

void where_release(struct where *where)
{
    free(where->arguments.flags.items);
    strings_release(&where->settings);
    free(where->serials);
    free(where->board);
    *where = (struct where){0};
}

void where_add_targets(const struct where *where, struct buffer *out)
{
    if (where->board)
        buffer_printf(out, "\ntargets:\n  boards:\n    type: ssh\n    host: %s\n", where->board);
    if (!where->is_on_phones)
        return;
    buffer_add_text(out, "\ntargets:\n  phones:\n    type: adb\n");
    if (where->serials)
        buffer_printf(out, "    serial: %s\n", where->serials);
    else
        buffer_add_text(out,
                        "    # match: Pixel  # or serial; with neither, every attached phone\n");
    buffer_add_text(out, "    # cpus: big  # keeps the model off the slowest cores\n"
                         "  # host: {type: local}  # to measure on this machine too\n");
}

enum exit_status where_then(const struct arguments *arguments,

                            struct error *error)
{
    struct where where;
    enum exit_status status = where_choose(&where, arguments, error)
                                  ? arguments->command->run(&where.arguments, error)
                                  : EXIT_BAD_INPUT;
    where_release(&where);
    return status;
}
