/* The keys that say how a case is judged, and for how long it is measured. */
#include "runner/config/option_tables.h"

/* clang-format off */
const struct option sampling_options[] = {
    {.key = "max_time", .type = OPTION_DURATION, .least = 1e6,
     .fallback = "30s, or longer for a slow model",
     .help = "Start no more timed launches for a case once they would end after this."},
    {.key = "min_time", .type = OPTION_DURATION,
     .help = "Take pairs for this long even once the verdict is clear, for a narrower interval."},
    {.key = "take_turns", .type = OPTION_BOOLEAN, .fallback = "true, if both sides fit in memory",
     .help = "Keep both sides loaded. Otherwise whole launches alternate, which is noisier."},
    {0},
};

const struct option waiver_options[] = {
    {.key = "case", .type = OPTION_PATTERN, .flags = OPTION_REQUIRED,
     .help = "The cases in whose id this is found."},
    {.key = "check", .type = OPTION_CHOICE, .flags = OPTION_REQUIRED | OPTION_OF_GATES,
     .help = "The check whose failure is accepted."},
    {.key = "reason", .type = OPTION_TEXT, .flags = OPTION_REQUIRED,
     .help = "Why, and who decided. Reports show it."},
    {.key = "expires", .type = OPTION_DATE, .flags = OPTION_REQUIRED,
     .help = "Its last day, in UTC."},
    {.key = "up_to", .type = OPTION_SHARE, .fallback = "any",
     .help = "For a check that measures a change, the largest to accept."},
    {0},
};
/* clang-format on */
