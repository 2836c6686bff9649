#include "tests/support/unit.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Only there to end a hang: sanitizers on a busy machine are slow. */
#define TIMEOUT_SECONDS 120

static TCase *tests;

void unit_register(const TTest *test, int rounds)
{
    if (!tests)
        tests = tcase_create("tests");
    tcase_add_loop_test(tests, test, 0, rounds);
}

static void enter_empty_folder(void)
{
    char name[] = "test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(name));
    ck_assert_int_eq(chdir(name), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int main(void)
{
    const char *temporary = getenv("TMPDIR");
    char scratch[PATH_MAX];
    snprintf(scratch, sizeof scratch, "%s/perfgate-unit-XXXXXX", temporary ? temporary : "/tmp");
    if (!tests || !mkdtemp(scratch) || chdir(scratch)) {
        fputs("there are no tests, or no scratch folder to run them in\n", stderr);
        return EXIT_FAILURE;
    }
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, enter_empty_folder, unit_release_kept);
    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
