#include "runner/sources/sample_files.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "runner/probe/sample_pack.h"
#include "runner/runtimes/matches.h"
#include "runner/runtimes/npy.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <zip.h>

#define LARGEST_SAMPLE (1024 * MIB)
#define SAVE_AGAIN "; save or copy it again"

struct written_pack {
    const json_t *samples;
    struct sample_pack pack;
    struct written_pack *next;
};

struct sample_packs {
    const struct config *config;
    pthread_mutex_t lock;
    char *folder;
    struct written_pack *written;
    size_t count;
};

static void list_entry(const struct config *config, const char *entry, string_list *paths)
{
    const char *below = path_within(config->folder, entry);
    if (folder_exists(entry))
        matches_list(entry, "*.[nN][pP][zZyY]", paths);
    else if (!path_is_vacant(entry))
        strings_add(paths, entry);
    else if (below != entry)
        matches_list(config->folder, below, paths);
    else
        matches_list("", entry + 1, paths);
}

static bool list_files(const struct config *config, const json_t *samples, string_list *paths,
                       struct error *error)
{
    if (samples && json_array_size(samples) == 0)
        return config_fail(config, samples, error, "samples is an empty list; name a file");
    for (size_t i = 0; i < json_array_size(samples); i++) {
        size_t before = paths->count;
        list_entry(config, json_text_at(samples, i), paths);
        if (paths->count == before)
            return config_fail(config, json_array_get(samples, i), error,
                               "there is no .npz or .npy file at '%s'; save one for each sample%s",
                               json_text_at(samples, i),
                               config->has_no_file ? "" : ". Paths start from the config's folder");
    }
    return paths->count <= MOST_SAMPLES ||
           config_fail(config, samples, error, "there are over %d samples; give fewer",
                       MOST_SAMPLES);
}

bool sample_files_check(const struct config *config, const json_t *samples, struct error *error)
{
    string_list paths = {0};
    bool are_there = list_files(config, samples, &paths, error);
    strings_release(&paths);
    return are_there;
}

/* Of a long path, the end says most. */
static struct pack_entry entry_for(const char *type, const char *name, size_t bytes)
{
    struct pack_entry entry = {.bytes = bytes};
    size_t length = strlen(name);
    snprintf(entry.type, sizeof entry.type, "%s", type);
    snprintf(entry.name, sizeof entry.name, "%s",
             name + length - MIN(length, sizeof entry.name - 1));
    return entry;
}

static void add_problem(struct buffer *pack, const char *name, const char *problem)
{
    const struct pack_entry entry = entry_for(PACK_PROBLEM, name, strlen(problem));
    buffer_add(pack, &entry, sizeof entry);
    buffer_add_text(pack, problem);
}

/* In Fortran order the first index moves fastest. */
static size_t place_in_fortran_order(const struct shape *shape, size_t index)
{
    size_t place = 0;
    for (size_t axis = shape->rank; axis-- > 0; index /= (size_t)shape->sizes[axis])
        place = place * (size_t)shape->sizes[axis] + index % (size_t)shape->sizes[axis];
    return place;
}

static void copy_in_order(char *to, struct span from, const struct npy_header *header, size_t size)
{
    if (!header->is_big_endian && !header->is_fortran_ordered) {
        memcpy(to, from.data, from.length);
        return;
    }
    for (size_t i = 0; i < from.length / size; i++) {
        size_t place = header->is_fortran_ordered ? place_in_fortran_order(&header->shape, i) : i;
        for (size_t byte = 0; byte < size; byte++)
            *to++ = from.data[place * size + (header->is_big_endian ? size - 1 - byte : byte)];
    }
}

static bool check_length(const struct npy_header *header, size_t bytes, struct error *error)
{
    double needed = (double)element_type_named(header->type)->size;
    for (size_t i = 0; i < header->shape.rank; i++)
        needed *= header->shape.sizes[i];
    return needed == (double)bytes ||
           fail_input(error,
                      "the array is damaged: it has %zu bytes, and its shape needs %.0f" SAVE_AGAIN,
                      bytes, needed);
}

static void pack_array(struct buffer *pack, const char *name, struct span npy)
{
    struct error problem = {0};
    struct npy_header header;
    if (!npy_recognise(npy)) {
        add_problem(pack, name, "it is not a NumPy array; save it with numpy.savez()");
        return;
    }
    if (!npy_read_any_header(npy, &header, &problem) ||
        !check_length(&header, npy.length - header.data_offset, &problem)) {
        add_problem(pack, name, problem.message);
        return;
    }
    span_skip(&npy, header.data_offset);
    const struct element_type *type = element_type_named(header.type);
    struct pack_entry entry = entry_for(header.type, name, npy.length);
    entry.rank = header.shape.rank;
    memcpy(entry.sizes, header.shape.sizes, sizeof entry.sizes);
    char *start = buffer_reserve(pack, sizeof entry + npy.length), *values = start + sizeof entry;
    copy_in_order(values, npy, &header, type->size);
    for (size_t at = 0; at < npy.length; at += type->size) {
        double value = element_load(type, values + at);
        if (isfinite(value)) {
            entry.low = at == 0 ? value : MIN(entry.low, value);
            entry.high = at == 0 ? value : MAX(entry.high, value);
        }
    }
    memcpy(start, &entry, sizeof entry);
    buffer_set_length(pack, pack->length + sizeof entry + npy.length);
}

/* The checksum is tested only by a read past the end. */
static void pack_member(struct buffer *pack, zip_t *archive, zip_uint64_t index)
{
    zip_stat_t stated = {0};
    zip_stat_index(archive, index, 0, &stated);
    struct span whole = span_of(stated.name ? stated.name : "?");
    char *name = xstrndup(whole.data, whole.length - (span_ends_with(whole, ".npy") ? 4 : 0));
    bool fits = stated.size <= LARGEST_SAMPLE - MIN(pack->length, LARGEST_SAMPLE);
    zip_file_t *member = fits ? zip_fopen_index(archive, index, 0) : NULL;
    char *content = xmalloc(member ? (size_t)stated.size + 1 : 1);
    if (member && zip_fread(member, content, stated.size) == (zip_int64_t)stated.size &&
        zip_fread(member, content + stated.size, 1) == 0)
        pack_array(pack, name, (struct span){content, (size_t)stated.size});
    else
        add_problem(pack, name,
                    fits ? "the file is damaged in that array" SAVE_AGAIN
                         : "the sample is over the limit of 1 GiB; save one sample in each file");
    if (member)
        zip_fclose(member);
    free(content);
    free(name);
}

/* NULL if it is none, or a damaged one. */
static zip_t *open_archive(struct span content)
{
    if (!span_starts_with(content, "PK"))
        return NULL;
    zip_source_t *source = zip_source_buffer_create(content.data, content.length, 0, NULL);
    if (!source)
        out_of_memory();
    zip_t *archive = zip_open_from_source(source, ZIP_RDONLY, NULL);
    if (!archive)
        zip_source_free(source);
    return archive;
}

void sample_files_pack(struct buffer *pack, struct span content)
{
    zip_t *archive = open_archive(content);
    for (zip_int64_t i = 0; archive && i < zip_get_num_entries(archive, 0); i++)
        pack_member(pack, archive, (zip_uint64_t)i);
    if (archive)
        zip_discard(archive);
    else if (content.length > LARGEST_SAMPLE)
        add_problem(pack, "", "the file is over the limit of 1 GiB; save one sample in each file");
    else if (npy_recognise(content))
        pack_array(pack, "", content);
    else
        add_problem(
            pack, "",
            span_starts_with(content, "version https://git-lfs")
                ? "the file is a Git LFS pointer; run 'git lfs pull'"
                : "the file is damaged or cut off, or is not an .npz or .npy file" SAVE_AGAIN);
}

static void pack_file(struct buffer *pack, const char *path)
{
    struct error problem = {0};
    struct span content;
    if (!file_map(path, &content, &problem)) {
        add_problem(pack, "", problem.message);
        return;
    }
    sample_files_pack(pack, content);
    file_unmap(&content);
}

static bool write_sample(const struct new_file *file, const char *name, struct buffer *arrays,
                         struct sha256 *digest, struct error *error)
{
    const struct pack_entry entry = entry_for(PACK_SAMPLE, name, 0);
    if (!file_write_all(file->descriptor, (struct span){(const char *)&entry, sizeof entry}) ||
        !file_write_all(file->descriptor, buffer_span(arrays)))
        return fail_system(error,
                           "cannot copy the samples to '%s': %s; free some space, or set "
                           "TMPDIR to a folder with room for them",
                           file->path, strerror(errno));
    buffer_add_text(arrays, digest->hex);
    *digest = sha256_of(buffer_span(arrays));
    return !interrupted() || fail_system(error, "interrupted");
}

static bool write_pack(const struct config *config, const json_t *samples, struct sample_pack *pack,
                       struct error *error)
{
    string_list paths = {0};
    struct new_file file = {0};
    struct buffer arrays = {0};
    bool is_written =
        list_files(config, samples, &paths, error) && new_file_open(&file, pack->path, error);
    for (size_t i = 0; is_written && i < paths.count; i++) {
        if (progress_is_due())
            progress_status("reading sample %zu of %zu", i + 1, paths.count);
        buffer_set_length(&arrays, 0);
        pack_file(&arrays, paths.items[i]);
        is_written = write_sample(&file, path_within(config->folder, paths.items[i]), &arrays,
                                  &pack->digest, error);
    }
    is_written = is_written && new_file_keep(&file, error);
    new_file_release(&file);
    buffer_release(&arrays);
    strings_release(&paths);
    return is_written;
}

struct sample_packs *sample_packs_new(const struct config *config)
{
    struct sample_packs *packs = xmalloc(sizeof *packs);
    *packs = (struct sample_packs){.config = config, .lock = PTHREAD_MUTEX_INITIALIZER};
    return packs;
}

void sample_packs_free(struct sample_packs *packs)
{
    for (struct written_pack *written; packs && (written = packs->written); free(written)) {
        packs->written = written->next;
        free(written->pack.path);
    }
    if (packs && packs->folder) {
        folder_remove(packs->folder);
        free(packs->folder);
    }
    free(packs);
}

static struct written_pack *add_pack(struct sample_packs *packs, const json_t *samples,
                                     struct error *error)
{
    if (!packs->folder && !(packs->folder = folder_create_temporary(error)))
        return NULL;
    struct sample_pack pack = {.path = xprintf("%s/samples-%zu", packs->folder, packs->count++)};
    if (!write_pack(packs->config, samples, &pack, error)) {
        free(pack.path);
        return NULL;
    }
    struct written_pack *written = xmalloc(sizeof *written);
    *written = (struct written_pack){samples, pack, packs->written};
    return packs->written = written;
}

const struct sample_pack *sample_packs_get(struct sample_packs *packs, const json_t *samples,
                                           struct error *error)
{
    pthread_mutex_lock(&packs->lock);
    struct written_pack *written = packs->written;
    while (written && !json_equal(written->samples, samples))
        written = written->next;
    written = written ? written : add_pack(packs, samples, error);
    pthread_mutex_unlock(&packs->lock);
    return written ? &written->pack : NULL;
}
