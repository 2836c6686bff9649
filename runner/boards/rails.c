#include "runner/boards/rails.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "records/record.h"
#include "runner/boards/board_files.h"
#include "runner/probe/protocol.h"

#include <stdlib.h>

/* Each is a Jetson's whole module: its input, or else rails that lie side by side. */
static const char *const known_sets[] = {
    "VDD_IN", "POM_5V_IN", "VDD_GPU_SOC VDD_CPU_CV VIN_SYS_5V0", "GPU CPU SOC CV VDDRQ SYS5V"};

/* The kind and the number in a name such as power1_input; 0 for a file that is no rail's. */
static int channel_of(const json_t *survey, const char *path, const char **kind)
{
    static const char *const kinds[] = {"energy", "power", "curr"};
    struct span name = span_of(path_name(path));
    int64_t number;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        *kind = kinds[i];
        if (span_take(&name, *kind) && span_take_integer(&name, &number) && span_is(name, "_input"))
            /* Any other chip's volts and amps need not belong together. */
            return **kind != 'c' || same_text(board_file_beside(survey, path, "name"), "ina3221")
                       ? (int)number
                       : 0;
    }
    return 0;
}

/* From each rail's name to its file. A counter comes before the gauge of the same channel. */
static json_t *find_rails(const json_t *survey)
{
    json_t *rails = json_object(), *line;
    const char *path, *kind;
    json_object_foreach ((json_t *)survey, path, line) {
        int channel = channel_of(survey, path, &kind);
        char *label_file = xprintf("%s%d_label", *kind == 'c' ? "in" : kind, channel),
             *counter = xprintf("energy%d_input", channel);
        const char *label = board_file_beside(survey, path, label_file);
        char *name = *label ? xstrdup(label)
                            : xprintf("%s@%s/%d", board_file_beside(survey, path, "name"),
                                      board_file_beside(survey, path, "device"), channel);
        if (channel && !json_has(rails, name) &&
            (*kind == 'e' || !*board_file_beside(survey, path, counter)))
            json_set_text(rails, name, path);
        free(name);
        free(counter);
        free(label_file);
    }
    return rails;
}

/* How long its reading takes to follow a change, or 0 if it does not tell. */
static double lag_ns(const json_t *survey, const char *path)
{
    const double quickest_sample_ms = 0.28;
    const char *stated = board_file_beside(survey, path, "update_interval");
    double interval_ms = MAX(strtod(stated, NULL), 1),
           samples = strtod(board_file_beside(survey, path, "samples"), NULL);
    /* An INA3221 averages over that many, which only some kernels count in its interval. */
    if (interval_ms < samples * quickest_sample_ms)
        interval_ms *= samples;
    return *stated ? interval_ms * NS_PER_MS : 0;
}

static void add_rail(struct rails *rails, const json_t *survey, const char *name, const char *path)
{
    const char *kind;
    int channel = channel_of(survey, path, &kind);
    char *volts = xprintf("%.*sin%d_input", (int)(path_name(path) - path), path, channel);
    buffer_separate(&rails->names, " + ");
    buffer_add_text(&rails->names, name);
    buffer_printf(&rails->orders, "set rail %s %.0f", *kind == 'e' ? "counter" : "gauge",
                  lag_ns(survey, path));
    protocol_add_word(&rails->orders, path);
    if (*kind == 'c')
        protocol_add_word(&rails->orders, volts);
    buffer_add_char(&rails->orders, '\n');
    free(volts);
}

/* The caller releases the names. There are none if it is not clear. */
static json_t *usual_choice(const json_t *found)
{
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(known_sets); i++) {
        bool has_all = true;
        for (struct span rest = span_of(known_sets[i]), name; span_take_word(&rest, &name);) {
            has_all &= json_object_getn(found, name.data, name.length) != NULL;
            json_array_append_new(names, json_printable(name));
        }
        if (has_all)
            return names;
        json_array_clear(names);
    }
    if (json_object_size(found) == 1)
        json_array_append_new(names,
                              json_string(json_object_iter_key(json_object_iter((json_t *)found))));
    return names;
}

bool rails_choose(struct rails *rails, const json_t *survey, const json_t *entry,
                  struct error *error)
{
    *rails = (struct rails){0};
    json_t *found = find_rails(survey), *path,
           *names = json_incref(json_object_get(entry, "power_rails"));
    names = names ? names : usual_choice(found);
    struct buffer all = {0};
    const char *name;
    json_object_foreach (found, name, path) {
        buffer_separate(&all, ", ");
        buffer_add_text(&all, name);
    }
    if (json_array_size(names) == 0 && all.length > 0)
        fail_input(error,
                   "the board has several power sensors, and one may include another's reading; "
                   "list those to add up for energy under the target's power_rails, from %s",
                   all.data);
    for (size_t i = 0; i < json_array_size(names) && !error->kind; i++) {
        name = json_text_at(names, i);
        if (json_has(found, name))
            add_rail(rails, survey, name, json_text(found, name));
        else
            fail_input(
                error,
                "the board has no power sensor '%s' that this user can read, or it is named twice; "
                "correct the target's power_rails (the board has %s)",
                name, all.length > 0 ? all.data : "none");
        json_object_del(found, name);
    }
    buffer_release(&all);
    json_decref(names);
    json_decref(found);
    return !error->kind;
}

void rails_release(struct rails *rails)
{
    buffer_release(&rails->names);
    buffer_release(&rails->orders);
}
