#include "runner/git/build_cache.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "runner/git/tree.h"
#include "runner/home.h"
#include "runner/runtimes/matches.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define LIMIT_VARIABLE "PERFGATE_BUILD_CACHE"
#define DEFAULT_LIMIT "10GiB"
#define SEAL_FILE "seal.json"

enum { BLOCK_BYTES = 512, SECONDS_IN_A_DAY = 24 * 60 * 60 };

struct survey {
    int64_t until_ns; /* later files are left out of `sum` */
    bool opens_folders;
    uint64_t sum, disk_bytes;
};

/* Git and Python write in their own folders even when they only read. */
static void survey_path(struct survey *survey, const char *path, bool counts)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return;
    survey->disk_bytes += (uint64_t)status.st_blocks * BLOCK_BYTES;
    if (!S_ISDIR(status.st_mode)) {
        if (counts && status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec <= survey->until_ns)
            survey->sum += (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_size +
                           (survey->until_ns == INT64_MAX ? (uint64_t)status.st_mtim.tv_nsec : 0);
        return;
    }
    if (survey->opens_folders)
        chmod(path, S_IRWXU);
    counts &= strcmp(path_name(path), ".git") != 0 && strcmp(path_name(path), "__pycache__") != 0;
    DIR *listing = folder_open(path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *inner = path_join(path, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            survey_path(survey, inner, counts);
        free(inner);
    }
    if (listing)
        closedir(listing);
}

void build_cache_add_state(struct buffer *out, const char *path)
{
    struct survey survey = {.until_ns = INT64_MAX};
    char *real = path_resolved(path);
    if (real)
        survey_path(&survey, real, true);
    buffer_printf(out, "%s %llx\n", path, (unsigned long long)survey.sum);
    free(real);
}

static struct survey survey_files(const char *folder, struct survey survey)
{
    char *files = path_join(folder, "files");
    survey_path(&survey, files, true);
    free(files);
    return survey;
}

/* The seal goes first, and the lock's file stays. Some tools leave read-only folders. */
static void empty(const char *folder)
{
    char *seal = path_join(folder, SEAL_FILE), *files = path_join(folder, "files");
    unlink(seal);
    survey_files(folder, (struct survey){.opens_folders = true});
    folder_remove(files);
    free(files);
    free(seal);
}

static void remove_entry(const char *folder)
{
    empty(folder);
    folder_remove(folder);
}

/* False if it is taken, or if whoever had it has removed the entry. */
static bool try_lock(struct lock *lock, const char *folder, int mode, struct error *error)
{
    char *path = path_join(folder, "lock");
    struct stat status;
    lock_release(lock);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    *lock = (struct lock){descriptor >= 0, descriptor};
    if (!lock->is_held && errno != ENOENT)
        fail_to_write(path, errno, error);
    if (lock->is_held && ((flock(descriptor, mode | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
                          fstat(descriptor, &status) != 0 || status.st_nlink == 0))
        lock_release(lock);
    free(path);
    return lock->is_held;
}

/* NULL if there is none. */
static json_t *read_seal(const char *folder)
{
    char *path = path_join(folder, SEAL_FILE);
    json_t *seal = json_read_file(path, &(struct error){0});
    free(path);
    return seal;
}

/* A workload may add files, but one that it changed or a cleaner removed spoils the entry. */
static bool is_as_sealed(const char *folder, const json_t *seal)
{
    const json_t *left_out = json_object_get(seal, "left_out");
    bool holds = true;
    for (size_t i = 0; i < json_array_size(left_out); i++)
        holds &= tree_leaves_out(json_text_at(left_out, i));
    struct survey survey = survey_files(
        folder, (struct survey){.until_ns = json_integer_value(json_object_get(seal, "time_ns"))});
    return holds && survey.sum == strtoull(json_text(seal, "sum"), NULL, 16);
}

static char *cache_folder(void)
{
    char *cache = home_cache_folder(), *folder = xprintf("%s/git/builds", cache);
    free(cache);
    return folder;
}

/* A spoilt or outdated entry that others still use is passed over, by counting `number` up. */
static bool try_to_take(struct build_entry *entry, size_t *number, struct error *error)
{
    if (!try_lock(&entry->lock, entry->folder, LOCK_SH, error))
        return false;
    json_t *seal = read_seal(entry->folder);
    bool had_seal = seal != NULL;
    entry->is_sealed =
        json_text_is(seal, "key", entry->key.whole.hex) && is_as_sealed(entry->folder, seal);
    json_decref(seal);
    if (entry->is_sealed)
        return utimensat(AT_FDCWD, entry->folder, NULL, 0), true;
    if (!try_lock(&entry->lock, entry->folder, LOCK_EX, error)) {
        *number += had_seal;
        return false;
    }
    char *files = path_join(entry->folder, "files");
    empty(entry->folder);
    if (!path_is_vacant(files))
        fail_system(error, "cannot remove an earlier build, '%s'; remove it yourself", files);
    free(files);
    return !error->kind;
}

bool build_cache_take(struct build_entry *entry, struct build_key key, struct error *error)
{
    char *cache = cache_folder();
    *entry = (struct build_entry){.key = key};
    for (size_t number = 1; !error->kind;) {
        char *folder =
            xprintf("%s/%.8s-%.20s-%zu", cache, tree_owner("").hex, key.sources.hex, number);
        free(entry->folder);
        entry->folder = folder_create(folder, error) ? path_resolved(folder) : NULL;
        free(folder);
        if (entry->folder && try_to_take(entry, &number, error))
            break;
        progress_status("waiting for another perfgate to finish the same build");
        /* Two that wait must not keep in step. */
        interruptible_sleep_ns(20 * NS_PER_MS + clock_now_ns() % (20 * NS_PER_MS));
        if (interrupted())
            fail_system(error, "interrupted while waiting for a build");
    }
    free(cache);
    return !error->kind;
}

bool build_cache_seal(struct build_entry *entry, json_t *left_out, struct error *error)
{
    struct survey survey =
        survey_files(entry->folder, (struct survey){.until_ns = clock_read_ns(CLOCK_REALTIME)});
    json_t *seal = json_pack("{s:I,s:I,s:O}", "time_ns", (json_int_t)survey.until_ns, "bytes",
                             (json_int_t)survey.disk_bytes, "left_out", left_out);
    json_set_text(seal, "key", entry->key.whole.hex);
    json_set_format(seal, "sum", "%llx", (unsigned long long)survey.sum);
    char *path = path_join(entry->folder, SEAL_FILE);
    entry->is_sealed = json_write_file(path, seal, error);
    if (entry->is_sealed)
        flock(entry->lock.descriptor, LOCK_SH);
    /* Files are dated by a coarse clock, and a workload's must come after the seal. */
    clock_sleep_ns(10 * NS_PER_MS);
    free(path);
    json_decref(seal);
    return entry->is_sealed;
}

void build_entry_release(struct build_entry *entry)
{
    if (entry->lock.is_held && !entry->is_sealed)
        remove_entry(entry->folder);
    lock_release(&entry->lock);
    free(entry->folder);
    *entry = (struct build_entry){0};
}

/* Each has `folder`, `used_s`, and if it is sealed, `bytes`. The one used last comes first. */
static json_t *list_entries(void)
{
    char *cache = cache_folder();
    json_t *entries = json_array();
    string_list folders = {0};
    matches_list(cache, "*", &folders);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        struct stat status;
        if (lstat(folder, &status) == 0 && S_ISDIR(status.st_mode)) {
            json_t *entry = json_append_object(entries), *seal = read_seal(folder);
            json_object_set_new(entry, "folder", json_string_nocheck(folder));
            json_set_real(entry, "used_s",
                          (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9);
            json_copy_member(entry, seal, "bytes");
            json_decref(seal);
        }
    }
    strings_release(&folders);
    json_sort_descending(entries, "used_s");
    free(cache);
    return entries;
}

/* Another host's locks may not show here, so its entries are left alone for a day. */
static bool may_remove(const json_t *entry)
{
    return strncmp(path_name(json_text(entry, "folder")), tree_owner("").hex, 8) == 0 ||
           (double)time(NULL) - json_number(entry, "used_s") > SECONDS_IN_A_DAY;
}

bool build_cache_sweep(struct error *error)
{
    double room = 0;
    if (!quantity_parse(QUANTITY_SIZE, env_or(LIMIT_VARIABLE, DEFAULT_LIMIT), &room, error))
        return error_add_place(error, LIMIT_VARIABLE);
    json_t *entries = list_entries(), *entry;
    size_t i;
    json_array_foreach (entries, i, entry) {
        const char *folder = json_text(entry, "folder");
        struct lock lock = {0};
        room -= json_number(entry, "bytes");
        if ((room < 0 || !json_has(entry, "bytes")) && may_remove(entry) &&
            try_lock(&lock, folder, LOCK_EX, &(struct error){0}))
            remove_entry(folder);
        lock_release(&lock);
    }
    json_decref(entries);
    return true;
}
