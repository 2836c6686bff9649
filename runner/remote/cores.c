/* A device's kinds of core, and what `little`, `big` and `fastest` mean on it. */
#include "runner/remote/remote.h"

#include "base/cpus.h"

#include <stdlib.h>

/* Parked cores count too, so that a word means the same cores in every run. */
const char cores_script[] =
    "for cpu in " EACH_CORE "; do top=0 capacity=0\n"
    " { read top <$cpu/cpufreq/cpuinfo_max_freq; read capacity <$cpu/cpu_capacity; } 2>/dev/null\n"
    " echo \"core=${cpu##*cpu} $top $capacity\"; done\n";

struct core {
    int64_t number, top_khz, capacity;
};

typedef VECTOR(struct core) core_list;

/* The scheduler's own measure comes first, since unlike cores may share a top clock. */
static int slowest_first(const void *left, const void *right)
{
    const struct core *first = left, *second = right;
    return first->capacity != second->capacity ? ORDER_OF(first->capacity, second->capacity)
                                               : ORDER_OF(first->top_khz, second->top_khz);
}

static void set_cpus(json_t *object, const cpu_set_t *cpus)
{
    struct buffer list = {0};
    cpus_format(&list, cpus);
    json_set_text(object, "cpus", buffer_text(&list));
    buffer_release(&list);
}

static void add_clusters(const core_list *cores, json_t *facts)
{
    json_t *clusters = json_member_array(facts, "clusters");
    cpu_set_t all, alike;
    CPU_ZERO(&all);
    CPU_ZERO(&alike);
    for (size_t i = 0; i < cores->count; i++) {
        const struct core *core = &cores->items[i];
        CPU_SET((size_t)core->number, &all);
        CPU_SET((size_t)core->number, &alike);
        if (i + 1 < cores->count && slowest_first(core, core + 1) == 0)
            continue;
        json_t *cluster = json_append_object(clusters);
        set_cpus(cluster, &alike);
        json_set_whole(cluster, "max_khz", (double)core->top_khz);
        if (core->capacity > 0)
            json_set_whole(cluster, "capacity", (double)core->capacity);
        CPU_ZERO(&alike);
    }
    set_cpus(facts, &all);
}

void cores_parse(struct span output, struct remote *remote)
{
    core_list cores = {0};
    bool all_have_capacity = true;
    remote->top_khz.count = 0;
    for (struct core core; span_take_through(&output, "\ncore=");) {
        if (!span_take_integer(&output, &core.number) || core.number < 0 ||
            core.number >= CPU_SETSIZE || !span_take_integer(&output, &core.top_khz) ||
            !span_take_integer(&output, &core.capacity))
            continue;
        *vector_push(&cores) = core;
        *vector_push(&remote->top_khz) = (double)core.top_khz;
        all_have_capacity &= core.capacity > 0;
    }
    for (size_t i = 0; i < cores.count && !all_have_capacity; i++)
        cores.items[i].capacity = 0;
    vector_sort(&cores, slowest_first);
    add_clusters(&cores, remote->facts);
    free(cores.items);
}

static bool check_ranks(const json_t *clusters, const char *wanted, struct error *error)
{
    const json_t *slowest = json_array_get(clusters, 0);
    if (json_number(slowest, "max_khz") == 0 && !json_has(slowest, "capacity"))
        return fail_system(
            error,
            "the device does not report the speed of its cores %s, so perfgate cannot tell which "
            "are '%s'; give the target's cpus as numbers, such as cpus: 2-3",
            json_text(slowest, "cpus"), wanted);
    return json_array_size(clusters) > 1 ||
           fail_system(
               error,
               "the device's cores %s all look alike, so perfgate cannot tell which are '%s'; give "
               "the target's cpus as numbers, such as cpus: 2-3, or leave cpus out",
               json_text(slowest, "cpus"), wanted);
}

/* "big" is all but the slowest cluster, since the fastest is often a single core. */
char *remote_pinned_cpus(const struct device *device, struct error *error)
{
    const struct remote *remote = remote_of(device);
    const char *wanted = json_text(remote->entry, "cpus");
    if (!*wanted || is_digit(*wanted))
        return xstrdup(wanted);
    const json_t *clusters = json_object_get(remote->facts, "clusters");
    if (!check_ranks(clusters, wanted, error))
        return NULL;
    bool is_little = strcmp(wanted, "little") == 0;
    size_t end = is_little ? 1 : json_array_size(clusters);
    struct buffer list = {0};
    for (size_t i = strcmp(wanted, "big") == 0 ? 1 : end - 1; i < end; i++) {
        buffer_separate(&list, ",");
        buffer_add_text(&list, json_text(json_array_get(clusters, i), "cpus"));
    }
    return buffer_detach(&list);
}

void remote_describe(const struct device *device, json_t *environment)
{
    if (device_has_serial(device))
        json_set_text(environment, "serial", device->serial);
    if (!remote_of(device))
        return;
    struct error ignored = {0};
    cpu_set_t cpus;
    char *pinned = remote_pinned_cpus(device, &ignored);
    const char *list = pinned && *pinned ? pinned : json_text(remote_of(device)->facts, "cpus");
    if (cpus_parse(list, &cpus, &ignored)) {
        json_set_text(environment, "cpus", list);
        json_set_real(environment, "usable_cpus", CPU_COUNT(&cpus));
    }
    free(pinned);
}

void cores_add_text(struct buffer *out, const json_t *facts)
{
    const json_t *cluster;
    size_t i;
    buffer_add_text(out, "\n  cores      ");
    json_array_foreach (json_object_get(facts, "clusters"), i, cluster) {
        buffer_printf(out, "%s%s", i ? "; " : "", json_text(cluster, "cpus"));
        if (json_number(cluster, "max_khz") > 0)
            buffer_printf(out, " at %.2f GHz", json_number(cluster, "max_khz") / 1e6);
    }
}
