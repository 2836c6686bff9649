#include "runner/config/farm.h"

size_t farm_shard_of(const json_t *target)
{
    return (size_t)json_number(target, "shard");
}

/* `owners` maps each serial to the last target that listed it. */
static bool check_serials(const struct config *config, const json_t *target, json_t *owners,
                          struct error *error)
{
    const json_t *serials = json_object_get(target, target_of(target)->names_key);
    const char *noun = target_of(target)->noun;
    if (json_array_size(serials) == 0 || json_has(target, "match"))
        return config_fail(config, target, error,
                           "a target with a shard must name each %s, so that a missing one is "
                           "noticed; list its %ss under %s, and remove any match",
                           noun, noun, target_of(target)->names_key);
    for (size_t i = 0; i < json_array_size(serials); i++) {
        const char *serial = json_text_at(serials, i);
        const json_t *owner = json_object_get(owners, serial);
        if (owner == target)
            return config_fail(config, json_array_get(serials, i), error,
                               "the %s '%s' is listed twice; keep one", noun, serial);
        if (owner && farm_shard_of(owner) != farm_shard_of(target))
            return config_fail(config, json_array_get(serials, i), error,
                               "the %s '%s' is on shard %zu and on shard %zu; keep one", noun,
                               serial, farm_shard_of(owner), farm_shard_of(target));
        json_object_set_nocheck(owners, serial, (json_t *)target);
    }
    return true;
}

static bool check_target(const struct plan *plan, const struct plan_case *planned, json_t *owners,
                         struct error *error)
{
    const json_t *target = planned->target;
    size_t shard = farm_shard_of(target), count = plan->shard.count;
    bool is_remote = target_of(target)->is_remote;
    if (count > 0 && shard > count)
        return config_fail(plan->config, json_object_get(target, "shard"), error,
                           "the target '%s' is on shard %zu, and this run has only %zu; run more "
                           "shards, or correct the target's shard",
                           planned->target_name, shard, count);
    if (count > 0 && is_remote && !shard)
        return config_fail(plan->config, target, error,
                           "with --shard, the target '%s' must say where its %ss are plugged in; "
                           "give it the keys %s and shard",
                           planned->target_name, target_of(target)->noun,
                           target_of(target)->names_key);
    return !shard || !is_remote || check_serials(plan->config, target, owners, error);
}

bool farm_check(const struct plan *plan, struct error *error)
{
    json_t *checked = json_object(), *owners = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < plan->cases.count; i++) {
        const struct plan_case *planned = &plan->cases.items[i];
        ok = json_has(checked, planned->target_name) || check_target(plan, planned, owners, error);
        json_object_set_new_nocheck(checked, planned->target_name, json_true());
    }
    json_decref(checked);
    json_decref(owners);
    return ok;
}

static struct device take_found(device_list *found, const char *serial, struct device absent)
{
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].serial && strcmp(found->items[i].serial, serial) == 0) {
            struct device device = found->items[i];
            found->items[i] = (struct device){.label = device.label};
            return device;
        }
    }
    /* When the search itself fails, its one device carries the reason. */
    const char *reason = found->count > 0 ? found->items[0].problem : NULL;
    absent.serial = xstrdup(serial);
    absent.problem = xstrdup(reason ? reason : "it is plugged into the machine of another shard");
    return absent;
}

void farm_discover(struct plan *plan, const char *target_name, const json_t *target)
{
    const json_t *serials = json_object_get(target, target_of(target)->names_key);
    const struct device absent = {
        .target = target_of(target), .target_name = target_name, .entry = target};
    device_list found = {0};
    if (plan->shard.count == 0 || plan->shard.index == farm_shard_of(target))
        devices_discover(&found, target_name, target);
    for (size_t i = 0; i < json_array_size(serials); i++) {
        struct device device = take_found(&found, json_text_at(serials, i), absent);
        device.label = json_array_size(serials) == 1 ? xstrdup(target_name)
                                                     : xprintf("%s-%s", target_name, device.serial);
        *vector_push(&plan->devices) = device;
    }
    devices_release(&found);
}
