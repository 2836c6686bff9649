/* A side with `build`: all of its files come from a tree in which that command has run. */
#include "runner/git/placing.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/secrets.h"
#include "base/text.h"
#include "runner/config/options.h"
#include "runner/git/build_cache.h"
#include "runner/git/build_guard.h"
#include "runner/git/build_key.h"
#include "runner/git/edits.h"
#include "runner/sources/model_folder.h"
#include "runner/sources/side_files.h"

#include <stdlib.h>

#define DEFAULT_TIMEOUT_NS (3600 * NS_PER_S)

enum { SHOWN_LINES = 15, SHOWN_BYTES = 1100 };

struct build {
    struct placing *placing;
    json_t *keys;           /* those under `build` */
    json_t *edits;          /* NULL for a commit as it is */
    struct formatted title; /* "commit 0123456789ab" */
};

static void add_last_lines(struct buffer *out, struct span output)
{
    output = span_trim(output);
    size_t start = output.length, lines = 0;
    while (start > 0 && output.length - start < SHOWN_BYTES &&
           (lines += output.data[start - 1] == '\n') < SHOWN_LINES)
        start--;
    span_skip(&output, start);
    for (struct span line; span_take_line(&output, &line);) {
        buffer_add_text(out, "\n  | ");
        text_add_printable(out, line);
    }
}

/* A CI's checkout often has no submodules, and pointers in place of the files of Git LFS. */
static void add_left_out(struct buffer *out, const struct placing *placing)
{
    const char *path = json_text_at(placing->tree->left_out, 0),
               *name = path_within(placing->commit->checkout->top, path);
    if (span_ends_with(span_of(name), "/.git"))
        buffer_printf(out,
                      "\nthe submodule '%.*s' was empty, as in your checkout; if the build needs "
                      "it, run 'git submodule update --init --recursive'",
                      (int)(strlen(name) - strlen("/.git")), name);
    else if (*name)
        buffer_printf(out,
                      "\n'%s' was only a pointer of Git LFS, as in your checkout; if the build "
                      "needs it, run 'git lfs pull'",
                      name);
}

static void state_failure(const struct build *build, const char *cause, struct buffer *output,
                          const char *folder)
{
    char *cache = path_parent(folder), *log = path_join(cache, "last-failure.log");
    struct buffer end = {0};
    secrets_redact(output);
    const struct span whole = {output->data, output->length};
    add_last_lines(&end, whole);
    if (end.length > 0 && file_write(log, whole, &(struct error){0}))
        buffer_printf(&end, "\nmore of its output is in %s", log);
    add_left_out(&end, build->placing);
    fail_system(&build->placing->mismatch,
                "%s does not build: %s%s\n"
                "the build ran in a clean copy of the repository; fix the build, or if it reads "
                "files that git does not track, list them under build.needs",
                build->title.text, cause, buffer_text(&end));
    buffer_release(&end);
    free(log);
    free(cache);
}

/* It is led away from the checkout just as a workload's command is. */
static bool run_command(const struct build *build, const struct build_entry *entry)
{
    struct placing own = *build->placing;
    own.against = own.given = NULL;
    own.is_todays = false;
    own.side = json_pack("{s:o}", "command", json_deep_copy(json_at(build->keys, "command")));
    placing_move_command(&own, true);
    /* Each copy has a path of its own, so ccache would otherwise find nothing again. */
    if (!getenv("CCACHE_BASEDIR"))
        json_object_set_new(json_member_object(own.side, "env"), "CCACHE_BASEDIR",
                            json_string_nocheck(own.tree->top));
    const struct guarded_build guarded = {
        .command = json_object_get(own.side, "command"),
        .env = json_object_get(own.side, "env"),
        .folder = json_text(own.side, "folder"),
        .timeout_ns = (int64_t)json_number_or(build->keys, "timeout", DEFAULT_TIMEOUT_NS),
        .lock = &entry->lock};
    struct buffer output = {0};
    struct error failure = {0};
    progress_step(build->title.text, "building");
    bool is_built = !own.error->kind && build_guard_run(&guarded, &output, &failure);
    if (interrupted())
        is_built = fail_system(own.error, "the build of %s was interrupted", build->title.text);
    else if (failure.kind)
        state_failure(build, failure.message, &output, entry->folder);
    buffer_release(&output);
    json_decref(own.side);
    return is_built;
}

static void link_needs(const struct build *build)
{
    struct placing *placing = build->placing;
    const json_t *needs = json_object_get(build->keys, "needs");
    for (size_t i = 0; i < json_array_size(needs) && !placing->error->kind; i++) {
        const char *name = placing_name_of(placing, json_text_at(needs, i));
        if (name && *name)
            tree_link(placing->tree, name, placing->error);
    }
}

static void make(const struct build *build, struct build_entry *entry)
{
    struct placing *placing = build->placing;
    int64_t start_ns = clock_now_ns();
    if (tree_fill_repository(placing->tree, placing->error) &&
        edits_apply(build->edits, placing->tree, placing->error))
        link_needs(build);
    if (!placing->error->kind && run_command(build, entry) &&
        build_cache_seal(entry, placing->tree->left_out, placing->error) &&
        build_cache_sweep(placing->error))
        progress_note("built %s (%s)", build->title.text,
                      format_duration((double)(clock_now_ns() - start_ns)).text);
}

/* An object with `key`, and then `folder`, or `failure` if it does not build. */
static json_t *take_or_make(const struct build *build)
{
    struct placing *placing = build->placing;
    struct build_key key = build_key(placing->commit, build->edits, build->keys, placing->folder);
    struct build_entry entry;
    json_t *made = json_pack("{s:s}", "key", key.whole.hex);
    interrupt_catch_signals();
    if (build_cache_take(&entry, key, placing->error) && !entry.is_sealed) {
        tree_init(placing->tree, placing->commit, entry.folder);
        make(build, &entry);
        tree_release(placing->tree);
    }
    if (entry.is_sealed) {
        json_object_set_new(made, "folder", json_string_nocheck(entry.folder));
        *vector_push(&placing->plan->locks) = entry.lock;
        entry.lock = (struct lock){0};
    } else {
        json_set_text(made, "failure", placing->mismatch.message);
    }
    build_entry_release(&entry);
    return made;
}

/* Sweeps and phones ask for the same build many times. Borrowed. */
static const json_t *find_build(struct build *build)
{
    struct placing *placing = build->placing;
    struct buffer request = {0};
    buffer_printf(&request, "%s %s", build->title.text, placing->folder);
    json_add_document(&request, build->keys);
    if (!json_has(placing->builds, request.data))
        json_object_set_new_nocheck(placing->builds, request.data, take_or_make(build));
    const json_t *made = json_object_get(placing->builds, request.data);
    buffer_release(&request);
    return made;
}

static void refuse_missing(const struct build *build, const char *name)
{
    fail_input(&build->placing->mismatch,
               "the build of %s made no '%s', and git does not track that file; have the build "
               "write it there, or if it is not meant to be built, list it under build.needs",
               build->title.text, name);
}

/* The checkout's copy of a file that the build did not make may be stale, so it is never used. */
static void place_product(const struct build *build, const char *key, json_t *value)
{
    struct placing *placing = build->placing;
    const char *name = placing_name_of(placing, json_string_value(value)),
               *then = name ? placing_name_then(placing, key, name) : NULL;
    if (then && tree_holds(placing->tree, then)) {
        const char *path = placing_join(placing, placing->tree->top, then);
        json_string_set_nocheck(value,
                                strcmp(key, "model") == 0
                                    ? checkout_keep(checkout_of(placing), model_file_at(path))
                                    : path);
    } else if (then && !tree_shares(placing->tree, then) && !json_has(placing->against, key)) {
        refuse_missing(build, then);
    }
}

static void check_program(const struct build *build)
{
    const struct placing *placing = build->placing;
    const char *program = json_text_at(json_object_get(placing->side, "command"), 0);
    const char *path = placing_join(placing, json_text(placing->side, "folder"), program);
    const char *name = path_within(placing->tree->top, path);
    bool is_elsewhere = target_of(placing->planned->target)->is_remote && *program != '.';
    if (strchr(program, '/') && name != path && !is_elsewhere && !file_exists(path))
        refuse_missing(build, name);
}

static void place_in_tree(const struct build *build)
{
    struct placing *placing = build->placing;
    link_needs(build);
    if (json_has(placing->side, "command")) {
        placing_move_command(placing, !target_of(placing->planned->target)->is_remote);
        check_program(build);
    }
    for (const struct option *option = benchmark_options; option->key; option++) {
        json_t *paths = side_files(placing->side, option->key);
        for (size_t i = 0; i < json_array_size(paths); i++)
            place_product(build, option->key, json_array_get(paths, i));
        json_decref(paths);
    }
}

void placing_build_side(struct placing *placing, json_t *edits)
{
    struct tree tree = {0}, *plain_tree = placing->tree;
    struct build build = {.placing = placing,
                          .keys = json_incref(json_object_get(placing->side, "build")),
                          .edits = edits,
                          .title =
                              format_text("commit %.12s%s", placing->commit->id,
                                          json_object_size(edits) > 0 ? " with your edits" : "")};
    json_object_del(placing->side, "build");
    placing->tree = &tree;
    placing->is_built = true;
    const json_t *made = find_build(&build);
    if (json_has(made, "folder")) {
        json_set_text(placing->side, "built", json_text(made, "key"));
        tree_init(&tree, placing->commit, json_text(made, "folder"));
        place_in_tree(&build);
        tree_release(&tree);
    } else {
        fail_system(*json_text(made, "failure") ? &placing->mismatch : placing->error, "%s",
                    json_text(made, "failure"));
    }
    placing->tree = plain_tree;
    json_decref(build.keys);
}
