#include "runner/targets/adb/apk.h"
#include "tests/support/unit.h"

#define NONE "\xff\xff\xff\xff"

/* <manifest package="a.b">, with its strings in UTF-8. The test phones' APKs have them in UTF-16.
 */
static const char compiled[] =
    "\3\0\x08\0\x84\0\0\0"
    /* The strings: their count, flags and start; then their offsets. */
    "\1\0\x1c\0\x44\0\0\0\3\0\0\0\0\0\0\0\0\1\0\0\x28\0\0\0\0\0\0\0"
    "\0\0\0\0\x0b\0\0\0\x15\0\0\0"
    "\10\10manifest\0\7\7package\0\3\3a.b\0\0"
    /* The element, and its one attribute. */
    "\2\1\x10\0\x38\0\0\0\1\0\0\0" NONE NONE "\0\0\0\0\x14\0\x14\0\1\0\0\0\0\0\0\0" NONE
    "\1\0\0\0\2\0\0\0\x08\0\0\3\2\0\0\0";

enum { LENGTH = sizeof compiled - 1 };

TEST(only_the_whole_manifest_gives_its_package)
{
    for (size_t length = 0; length <= LENGTH; length++) {
        struct apk_manifest manifest = apk_manifest_parse(unit_exact_copy(compiled, length));
        ck_assert_pstr_eq(manifest.package, length == LENGTH ? "a.b" : NULL);
        apk_manifest_release(&manifest);
    }
}

TEST(a_damaged_byte_gives_no_other_package)
{
    for (size_t i = 0; i < LENGTH; i++) {
        char damaged[LENGTH];
        memcpy(damaged, compiled, LENGTH);
        damaged[i] = '\xff';
        struct apk_manifest manifest = apk_manifest_parse(unit_exact_copy(damaged, LENGTH));
        ck_assert_msg(!manifest.package || strcmp(manifest.package, "a.b") == 0, "byte %zu", i);
        apk_manifest_release(&manifest);
    }
}

TEST(a_file_that_is_no_apk_has_no_package)
{
    unit_write("app.apk", "version https://git-lfs.github.com/spec/v1\n");
    ck_assert_ptr_null(apk_manifest_of_file("app.apk").package);
}
