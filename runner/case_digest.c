#include "runner/case_digest.h"

#include "base/clock.h"
#include "base/file.h"
#include "records/case_record.h"
#include "runner/git/checkout.h"
#include "runner/runtimes/genai.h"
#include "runner/runtimes/library.h"
#include "runner/sources/code_files.h"
#include "runner/sources/sample_files.h"
#include "runner/sources/side_files.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that is only near the workload goes by its size and time, once it is larger than this. */
#define LARGEST_NEIGHBOUR MIB

static struct sha256 finish(struct buffer *text)
{
    struct sha256 digest = sha256_of((struct span){text->data, text->length});
    buffer_release(text);
    return digest;
}

/* Opening a pipe would end its writer. */
static void add_file(struct buffer *out, const char *path, size_t largest)
{
    struct stat status = {0};
    struct sha256 digest = {0};
    bool is_plain = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (is_plain && (uint64_t)status.st_size > largest)
        buffer_printf(out, "%lld %lld.%ld ", (long long)status.st_size,
                      (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    else if (is_plain)
        sha256_of_file(path, &digest, &(struct error){0});
    buffer_printf(out, "%s %s\n", digest.hex, path_name(path));
}

/* What cannot be looked at in full matches nothing, in any later run. */
static void add_folder(struct buffer *out, const char *folder,
                       bool (*list)(const char *, string_list *), bool must_be_whole)
{
    string_list paths = {0};
    if (!list(folder, &paths) && must_be_whole)
        buffer_printf(out, "%lld\n", (long long)clock_read_ns(CLOCK_REALTIME));
    for (size_t i = 0; i < paths.count; i++)
        add_file(out, paths.items[i], LARGEST_NEIGHBOUR);
    strings_release(&paths);
}

static bool add_repository(struct buffer *out, const struct config *config)
{
    struct checkout checkout;
    bool is_in_git = checkout_open(&checkout, config, &(struct error){0});
    const char *name;
    json_t *entry;
    json_object_foreach (checkout.tracked, name, entry) {
        if (!checkout_is_perfgates(&checkout, name))
            buffer_printf(out, "%s %s\n", json_string_value(entry), name);
    }
    json_object_foreach (checkout.edited, name, entry) {
        char *path = path_join(checkout.top, name);
        if (checkout_tracks(&checkout, name) && folder_exists(path))
            add_folder(out, path, code_list_with_data, true);
        else if (code_is_file(path) ||
                 (checkout_tracks(&checkout, name) && !checkout_is_perfgates(&checkout, name)))
            add_file(out, path, LARGEST_NEIGHBOUR);
        free(path);
    }
    checkout_release(&checkout);
    return is_in_git;
}

/* `known` holds each folder's digest. Git, if there is one, has vouched for what it tracks. */
static void add_code_in(struct buffer *out, const char *folder, json_t *known)
{
    if (!json_has(known, folder)) {
        struct buffer code = {0};
        add_folder(&code, folder, code_list, !json_flag(known, "is_in_git"));
        json_object_set_new_nocheck(known, folder, json_string(finish(&code).hex));
    }
    buffer_add_text(out, json_text(known, folder));
}

/* A script or a library may load any code beside it, and a command any in its folder. */
static void add_surroundings(struct buffer *out, const struct plan_case *planned, enum side which,
                             json_t *known)
{
    const json_t *side = planned->sides[which];
    string_list files = {0};
    json_t *named = side_files(side, NULL);
    if (json_has(side, "command"))
        add_code_in(out, planned->folder, known);
    side_list_command_files(side, planned->folder, &files);
    for (size_t i = 0; i < json_array_size(named); i++) {
        /* What counts of a build is hashed with its side. */
        if (!library_is_build_folder(side, json_array_get(named, i)))
            strings_add(&files, json_text_at(named, i));
    }
    for (size_t i = 0; i < files.count; i++) {
        char *folder = path_parent(files.items[i]);
        if (folder_exists(files.items[i]))
            add_folder(out, files.items[i], code_list_with_data, true);
        else if (code_has_suffix(files.items[i]) && !strstr(path_name(files.items[i]), ".so"))
            add_code_in(out, folder, known);
        free(folder);
    }
    json_decref(named);
    strings_release(&files);
}

/* Not all variables, since a CI gives each attempt of a job some of its own. */
static void add_variables(struct buffer *out)
{
    static const char *const prefixes[] = {
        "OMP_",    "GOMP_",  "KMP_", "MKL_", "OPENBLAS_", "LD_",    "ORT_",  "TF_",        "XNN",
        "MALLOC_", "GLIBC_", "VK_",  "OV_",  "CUDA_",     "PYTHON", "TORCH", "VIRTUAL_ENV"};
    string_list variables = {0};
    for (char **variable = environ; *variable; variable++) {
        for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
            if (span_starts_with(span_of(*variable), prefixes[i]))
                strings_add(&variables, *variable);
        }
    }
    strings_sort(&variables);
    for (size_t i = 0; i < variables.count; i++)
        buffer_printf(out, "%s\n", variables.items[i]);
    strings_release(&variables);
}

/* Any bytes will do here, unlike in JSON. A revision's tree may lie elsewhere in the next run. */
static void add_value(struct buffer *out, const json_t *value, const char *tree)
{
    const char *key, *text = json_string_value(value);
    json_t *member;
    for (const char *found; text && *tree && (found = strstr(text, tree));
         text = found + strlen(tree))
        buffer_add(out, text, (size_t)(found - text));
    buffer_printf(out, "%s %.17g %d(", text ? text : "", json_number_value(value),
                  value ? (int)json_typeof(value) : -1);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_value(out, json_array_get(value, i), tree);
    json_object_foreach ((json_t *)value, key, member) {
        buffer_printf(out, "%s=", key);
        add_value(out, member, tree);
    }
    buffer_add_text(out, ")\n");
}

void case_digest_survey(struct plan *plan)
{
    static const char *const shared_keys[] = {"sampling", "slices", "false_alarms"};
    struct buffer shared = {0}, repository = {0};
    buffer_add_text(&shared, PERFGATE_VERSION);
    add_variables(&shared);
    for (size_t i = 0; i < COUNT_OF(shared_keys); i++)
        add_value(&shared, json_object_get(plan->config->root, shared_keys[i]), "");
    json_t *known = json_object();
    for (size_t i = 0; i < plan->cases.count; i++) {
        struct plan_case *planned = &plan->cases.items[i];
        struct buffer text = {0};
        buffer_add_text(&text, buffer_text(&shared));
        for (enum side side = 0; side < planned->side_count; side++) {
            if (!side_brings_code(planned->sides[side]) || json_has(planned->sides[side], "tree"))
                continue;
            if (!json_has(known, "repository")) {
                json_set_flag(known, "is_in_git", add_repository(&repository, plan->config));
                json_set_text(known, "repository", finish(&repository).hex);
            }
            buffer_add_text(&text, json_text(known, "repository"));
            add_surroundings(&text, planned, side, known);
        }
        planned->surroundings = finish(&text);
    }
    json_decref(known);
    buffer_release(&shared);
}

static void add_side(struct buffer *out, const struct plan_case *planned, enum side which)
{
    json_t *side = json_deep_copy(planned->sides[which]), *paths = side_files(side, NULL);
    string_list files = {0};
    side_list_command_files(side, side_folder(planned, which), &files);
    library_list_files(side, planned->device, &files);
    json_t *below = genai_onnxruntime_side(side);
    if (below)
        library_list_files(below, planned->device, &files);
    json_decref(below);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        strings_add(&files, json_text_at(paths, i));
        json_string_set(json_array_get(paths, i), "");
    }
    for (size_t i = 0; i < files.count; i++)
        add_file(out, files.items[i], SIZE_MAX);
    add_value(out, side, json_text(side, "tree"));
    strings_release(&files);
    json_decref(paths);
    json_decref(side);
}

struct sha256 case_digest(const struct plan_case *planned)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s %d\n", planned->surroundings.hex, planned->is_unchanged);
    add_value(&text, planned->benchmark, "");
    const json_t *samples = json_object_get(planned->benchmark, "samples");
    const struct sample_pack *pack =
        samples ? sample_packs_get(planned->packs, samples, &(struct error){0}) : NULL;
    buffer_add_text(&text, pack ? pack->digest.hex : "");
    add_value(&text, planned->gates, "");
    add_value(&text, planned->commits, "");
    add_value(&text, json_object_get(planned->target, "type"), "");
    add_value(&text, json_object_get(planned->target, "cpus"), "");
    for (const char *const *key = target_of(planned->target)->measured_keys; key && *key; key++)
        add_value(&text, json_object_get(planned->target, *key), "");
    for (enum side side = 0; side < planned->side_count; side++)
        add_side(&text, planned, side);
    return finish(&text);
}

bool case_is_done(const struct plan_case *planned, const char *folder)
{
    struct case_record record = {0};
    bool is_done = case_record_open(folder, &record, &(struct error){0}) && !record.entry.error &&
                   same_text(record.digest, case_digest(planned).hex);
    case_record_release(&record);
    return is_done;
}
