#include "runner/targets/adb/logcat.h"
#include "tests/support/unit.h"

#define AT(ms, text) "05-16 13:50:23.00" #ms "  900   901 I Demo    : " text "\n"
#define OTHER_THREAD "05-16 13:50:23.002   900   902 W System  : busy\n"
#define CHATTY(words) \
    "05-16 13:50:23.003   900   901 I chatty  : uid=10016(com.a) AsyncTask #2 " words "\n"
#define TWO_LINES(ms) AT(ms, "pre 1") AT(ms, "run 5")

static const struct {
    const char *log, *owner, *unfolded; /* NULL if it stays as it is */
    int64_t lost;
} logs[] = {
    {"--------- beginning of main\n" AT(1, "5"), "", NULL, 0},
    {AT(1, "5") CHATTY("identical 2 lines") AT(4, "5"), "",
     AT(1, "5") AT(1, "5") AT(1, "5") AT(4, "5"), 0},
    {AT(1, "5") OTHER_THREAD CHATTY("identical 1 line"), "", AT(1, "5") OTHER_THREAD AT(1, "5"), 0},
    {TWO_LINES(1) CHATTY("identical 1 line") TWO_LINES(4), "",
     TWO_LINES(1) TWO_LINES(1) TWO_LINES(4), 0},
    {AT(1, "9") AT(1, "5") CHATTY("identical 1 line") AT(4, "5") AT(4, "7"), "",
     AT(1, "9") AT(1, "5") AT(1, "5") AT(4, "5") AT(4, "7"), 0},
    {OTHER_THREAD CHATTY("identical 3 lines") AT(4, "5"), "", NULL, 3},
    {AT(1, "5") CHATTY("expire 15 lines"), "com.a", NULL, 15},
    {AT(1, "5") CHATTY("expire 15 lines"), "com.b", NULL, 0},
    {AT(1, "5") AT(2, "x I chatty  : uid=1 identical 4 lines"), "", NULL, 0},
};

TEST_EACH(counted_lines_come_back_or_are_reported, logs)
{
    struct buffer *out = unit_buffer();
    struct log_losses losses =
        logcat_unfold(unit_exact_copy(logs[row].log, strlen(logs[row].log)), logs[row].owner, out);
    ck_assert_str_eq(buffer_text(out), logs[row].unfolded ? logs[row].unfolded : logs[row].log);
    ck_assert_int_eq(losses.lines, logs[row].lost);
    ck_assert(!losses.was_cut);
}

TEST(a_count_cannot_fill_the_memory)
{
    struct buffer *out = unit_buffer();
    ck_assert(
        logcat_unfold(span_of(AT(1, "5") CHATTY("identical 999999999 lines")), "", out).was_cut);
    ck_assert_uint_lt(out->length, 17 * MIB);
}
