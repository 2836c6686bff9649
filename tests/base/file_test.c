#include "base/file.h"
#include "base/sha256.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t count_entries(void)
{
    glob_t found = {0};
    glob("*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

TEST(reads_up_to_the_limit_and_no_more)
{
    const char *text = unit_repeat("x", 8 * KIB);
    unit_write("file", text);
    struct buffer *content = unit_buffer();
    struct error error = {0};
    buffer_add_text(content, "stale");
    ck_assert(file_read("file", 8 * KIB, content, &error));
    ck_assert(strcmp(content->data, text) == 0);
    ck_assert(!file_read("file", 8 * KIB - 1, content, &error));
    assert_contains(error.message, "larger than the limit");
}

static const char *const unreadable[][2] = {
    {"missing", "cannot read 'missing': No such file"},
    {".", "Is a directory"},
    {"/dev/zero", "'/dev/zero'"},
};

TEST_EACH(failing_to_read_is_the_fault_of_the_input, unreadable)
{
    struct error errors[2] = {0};
    struct span content;
    ck_assert(!file_read(unreadable[row][0], MIB, unit_buffer(), &errors[0]));
    ck_assert(!file_map(unreadable[row][0], &content, &errors[1]));
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        ck_assert_int_eq(errors[i].kind, ERROR_INPUT);
        assert_contains(errors[i].message, unreadable[row][1]);
    }
}

TEST(mapping_a_pipe_fails_and_does_not_wait)
{
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    struct span content;
    ck_assert(!file_map("pipe", &content, &(struct error){0}));
}

TEST(writing_leaves_the_old_content_whole_for_its_readers)
{
    unit_write("file", "old");
    struct span old;
    ck_assert(file_map("file", &old, &(struct error){0}));
    ck_assert(file_write("file", span_of("new"), &(struct error){0}));
    assert_span(old, "old");
    ck_assert_str_eq(unit_read("file"), "new");
    ck_assert_uint_eq(count_entries(), 1);
    file_unmap(&old);
}

TEST(a_failed_write_leaves_nothing_behind)
{
    unit_write("folder/file", "");
    struct error error = {0};
    ck_assert(!file_write("folder", span_of("text"), &error));
    ck_assert_int_eq(error.kind, ERROR_SYSTEM);
    ck_assert_uint_eq(count_entries(), 1);
}

TEST(a_temporary_file_has_no_name)
{
    setenv("TMPDIR", ".", 1);
    ck_assert(file_write_all(file_open_temporary(), span_of("text")));
    ck_assert_uint_eq(count_entries(), 0);
    setenv("TMPDIR", "missing", 1);
    ck_assert_int_eq(file_open_temporary(), -1);
}

TEST(creates_folders_unless_a_file_is_in_the_way)
{
    struct error error = {0};
    ck_assert(folder_create("a/b//c/", &error) && folder_create("a/b", &error));
    ck_assert(folder_exists("a/b/c") && !file_exists("a/b/c"));
    unit_write("a/file", "");
    ck_assert(!folder_create("a/file/d", &error));
    assert_contains(error.message, "'a/file': a file is in the way");
}

TEST(a_folder_that_may_not_be_created_gives_that_cause)
{
    struct error error = {0};
    ck_assert(chmod(".", 0755) == 0 && mkdir("locked", 0555) == 0);
    /* Root may write anywhere. */
    uid_t user = geteuid();
    ck_assert(user != 0 || seteuid(65534) == 0);
    bool created = folder_create("locked/out", &error);
    ck_assert(seteuid(user) == 0 && !created);
    assert_contains(error.message, "'locked/out': Permission denied");
}

TEST(removing_a_folder_follows_no_links)
{
    unit_write("kept/file", "");
    unit_write("doomed/inner/file", "");
    ck_assert_int_eq(symlink("../kept", "doomed/link"), 0);
    folder_remove("doomed");
    ck_assert(!folder_exists("doomed"));
    ck_assert(file_exists("kept/file"));
}

static const char *const joins[][3] = {
    {"a", "b", "a/b"}, {"a/", "./b", "a/b"},    {"a", "/b", "/b"},
    {".", "b", "b"},   {"a", ".//b", "a/.//b"}, {"/", "../b", "/../b"},
};

TEST_EACH(joins_paths, joins)
{
    ck_assert_str_eq(unit_keep(path_join(joins[row][0], joins[row][1])), joins[row][2]);
}

static const char *const splits[][3] = {{"a/b/c", "a/b", "c"}, {"c", ".", "c"}, {"/c", "/", "c"}};

TEST_EACH(splits_paths, splits)
{
    ck_assert_str_eq(unit_keep(path_parent(splits[row][0])), splits[row][1]);
    ck_assert_str_eq(path_name(splits[row][0]), splits[row][2]);
}

static const char *const digests[][2] = {
    {"", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
    {"abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
};

TEST_EACH(hashes_files, digests)
{
    unit_write("file", digests[row][0]);
    struct sha256 digest;
    ck_assert(sha256_of_file("file", &digest, &(struct error){0}));
    ck_assert_str_eq(digest.hex, digests[row][1]);
}

TEST(writing_follows_links_and_keeps_the_mode)
{
    struct error error = {0};
    unit_write("shared/other", "");
    ck_assert_int_eq(symlink("shared/file", "link"), 0);
    ck_assert(file_write("link", span_of("first"), &error));
    ck_assert_int_eq(chmod("shared/file", 0640), 0);
    ck_assert(file_write("link", span_of("second"), &error));
    struct stat status;
    ck_assert(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert(stat("link", &status) == 0 && (status.st_mode & 0777) == 0640);
    ck_assert_str_eq(unit_read("shared/file"), "second");
}

TEST(a_loop_of_links_is_not_replaced)
{
    ck_assert_int_eq(symlink("loop", "loop"), 0);
    ck_assert(!file_write("loop", span_of("text"), &(struct error){0}));
}

TEST(a_fifo_is_written_and_never_replaced_or_removed)
{
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ck_assert(file_write("pipe", span_of("text"), &(struct error){0}));
    char text[8] = "";
    ck_assert_int_eq(read(reader, text, sizeof text), 4);
    ck_assert(file_remove("pipe", &(struct error){0}) && path_is_stream("pipe"));
    close(reader);
}

TEST(the_longest_name_can_be_written)
{
    const char *name = unit_repeat("\xff", 255);
    ck_assert(file_write(name, span_of("text"), &(struct error){0}));
    ck_assert_str_eq(unit_read(name), "text");
}
