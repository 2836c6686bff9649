/* Which phones an entry of `targets` means, and what to call them. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/pattern.h"

#include <ctype.h>
#include <stdlib.h>

enum { TRIES = 3 };

static const char *const remedies[][2] = {
    {"unauthorized", "unlock the phone and accept the prompt to allow USB debugging"},
    {"no permissions", "add a udev rule for the phone, and join the group that the rule names"},
    {"offline", "plug the phone in again, or run 'adb reconnect offline'"},
    {"authorizing", "wait a moment, and accept any prompt on the phone"},
    {"connecting", "wait a moment, or check the phone's network"},
};

/* "SERIAL<tab>STATE" for each, as an object. The first call may also start the server. */
static json_t *list_states(const json_t *entry, struct error *error)
{
    struct phone *server = phone_new(NULL, entry);
    struct link_call call = {0};
    bool listed = false;
    for (int i = 0; i < TRIES && !listed && !interrupted(); i++) {
        *error = (struct error){0};
        listed = adb_command(&server->remote.link, CHOICES("devices"), &call, error) &&
                 (strstr(buffer_text(&call.output), "List of devices") ||
                  fail_system(error,
                              "'adb devices' printed no list; check that it works in a terminal"));
    }
    json_t *states = json_object();
    struct span rest = {call.output.data, listed ? call.output.length : 0}, line, serial;
    while (span_take_line(&rest, &line)) {
        if (span_contains(line, "\t") && span_take_field(&line, '\t', &serial))
            json_object_setn_new_nocheck(states, serial.data, serial.length, json_printable(line));
    }
    buffer_release(&call.output);
    phone_free(server);
    return states;
}

static char *problem_of(const char *state)
{
    if (strcmp(state, "device") == 0)
        return NULL;
    if (!*state)
        return xstrdup("adb does not list this phone; plug it in, or correct the serial");
    for (size_t i = 0; i < COUNT_OF(remedies); i++) {
        if (span_starts_with(span_of(state), remedies[i][0]))
            return xprintf("adb lists this phone as '%s'; %s", remedies[i][0], remedies[i][1]);
    }
    return xprintf("adb lists this phone as '%s'; boot it into Android", state);
}

static void add_phone(device_list *found, struct device seed, const char *serial, const char *state)
{
    seed.serial = xstrdup(serial);
    seed.state = phone_new(seed.serial, seed.entry);
    seed.problem = problem_of(state);
    *vector_push(found) = seed;
}

static void survey_one(void *context, size_t index)
{
    struct device *device = &((device_list *)context)->items[index];
    struct error error = {0};
    for (int i = 0; i < TRIES && !device->problem; i++) {
        error = (struct error){0};
        phone_of(device)->remote.link.broken = false;
        if (phone_survey(phone_of(device), &error))
            return;
    }
    if (!device->problem)
        device->problem = xprintf("%s; plug the phone in again", error.message);
}

/* "Pixel 8" becomes pixel-8. */
static char *slug_of(const struct device *device)
{
    const char *model = json_text(phone_of(device)->remote.facts, "model");
    struct buffer slug = {0};
    for (const char *at = model; *at; at++) {
        if (isalnum((unsigned char)*at))
            buffer_printf(&slug, "%s%c", slug.length && !isalnum((unsigned char)at[-1]) ? "-" : "",
                          tolower((unsigned char)*at));
    }
    if (slug.length == 0)
        buffer_add_text(&slug, device->serial);
    return buffer_detach(&slug);
}

/* One phone may be listed for USB, for an address, and for wireless debugging. */
static bool is_same_phone(const struct device *one, const struct device *other)
{
    const char *identity = json_text(phone_of(one)->remote.facts, "identity");
    return one == other ||
           (*identity && json_text_is(phone_of(other)->remote.facts, "identity", identity));
}

static bool is_on_network(const struct device *device)
{
    return strchr(device->serial, ':') || strstr(device->serial, "._tcp");
}

/* A cable is steadier. Appends to `devices`, or to `others` if that has the phone already. */
static void keep_best_link(struct device device, device_list *devices, size_t first,
                           device_list *others)
{
    for (size_t i = first; i < devices->count; i++) {
        struct device *kept = &devices->items[i];
        if (!is_same_phone(kept, &device))
            continue;
        bool is_better = is_on_network(kept) && !is_on_network(&device);
        *vector_push(others) = is_better ? *kept : device;
        if (is_better)
            *kept = device;
        return;
    }
    *vector_push(devices) = device;
}

static void label_all(device_list *found)
{
    for (size_t i = 0; i < found->count; i++) {
        struct device *device = &found->items[i];
        const char *model = json_text(phone_of(device)->remote.facts, "model");
        size_t namesakes = 0;
        for (size_t other = 0; other < found->count; other++)
            namesakes +=
                json_text_is(phone_of(&found->items[other])->remote.facts, "model", model) &&
                !is_same_phone(device, &found->items[other]);
        char *slug = slug_of(device);
        device->label =
            *model && namesakes > 0 ? xprintf("%s-%s", slug, device->serial) : xstrdup(slug);
        free(slug);
    }
}

/* A phone that cannot say what it is may be one of those meant, so it stays, as an error. */
static void move_matching(device_list *found, const char *match, device_list *devices)
{
    struct pattern *pattern = pattern_compile(match, &(struct error){0});
    device_list others = {0};
    size_t first = devices->count;
    for (size_t i = 0; i < found->count; i++) {
        const struct device *device = &found->items[i];
        bool matches =
            !pattern || device->problem || pattern_find(pattern, span_of(device->serial)) ||
            pattern_find(pattern, span_of(json_text(phone_of(device)->remote.facts, "model")));
        if (matches)
            keep_best_link(*device, devices, first, &others);
        else
            *vector_push(&others) = *device;
    }
    free(found->items);
    devices_release(&others);
    pattern_free(pattern);
}

static void select_phones(struct device seed, json_t *states, device_list *found)
{
    const json_t *serials = json_object_get(seed.entry, "serial");
    const char *chosen = env_or("ANDROID_SERIAL", NULL), *serial;
    json_t *state;
    for (size_t i = 0; i < json_array_size(serials); i++)
        add_phone(found, seed, json_text_at(serials, i),
                  json_text(states, json_text_at(serials, i)));
    if (!serials && chosen)
        add_phone(found, seed, chosen, json_text(states, chosen));
    if (found->count > 0)
        return;
    json_object_foreach (states, serial, state)
        add_phone(found, seed, serial, json_string_value(state));
}

void phones_discover(struct device seed, device_list *devices)
{
    struct error error = {0};
    json_t *states = list_states(seed.entry, &error);
    device_list found = {0};
    size_t before = devices->count, listed = json_object_size(states);
    if (!error.kind)
        select_phones(seed, states, &found);
    json_decref(states);
    parallel_for(found.count, survey_one, &found);
    label_all(&found);
    move_matching(&found, json_text(seed.entry, "match"), devices);
    if (devices->count > before)
        return;
    if (listed == 0)
        fail_system(&error, "adb lists no phone; plug one in, and switch on USB debugging");
    fail_system(&error, "no phone matches '%s'; 'perfgate devices' lists the phones' models",
                json_text(seed.entry, "match"));
    seed.label = xstrdup(seed.target_name);
    seed.serial = xstrdup("");
    seed.problem = xstrdup(error.message);
    *vector_push(devices) = seed;
}
