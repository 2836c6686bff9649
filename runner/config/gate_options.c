/* The keys that say how a case is judged, and for how long it is measured. */
#include "runner/config/option_tables.h"

/* clang-format off */
const struct option sampling_options[] = {
    {.key = "max_time", .type = OPTION_DURATION, .least = 1e6,
     .fallback = "30s, or longer for a slow model",
     .help = "The longest time to spend timing one case. Timing stops sooner once the verdict is clear. Raise it if a case is inconclusive."},
    {.key = "min_time", .type = OPTION_DURATION,
     .help = "Keep timing for this long even once the verdict is clear, for a more precise figure."},
    {.key = "take_turns", .type = OPTION_BOOLEAN, .fallback = "true, if both versions fit in memory",
     .help = "Keep the old and the new version loaded, and switch between them every few inferences. With false, whole processes alternate, which is noisier."},
    {0},
};

const struct option waiver_options[] = {
    {.key = "case", .type = OPTION_PATTERN, .flags = OPTION_REQUIRED,
     .help = "The waiver covers the cases whose id matches, such as ^mobilenet/."},
    {.key = "check", .type = OPTION_CHOICE, .flags = OPTION_REQUIRED | OPTION_OF_GATES,
     .help = "The check whose failure is accepted."},
    {.key = "reason", .type = OPTION_TEXT, .flags = OPTION_REQUIRED,
     .help = "Why the failure is accepted, and who decided. Reports show this text."},
    {.key = "expires", .type = OPTION_DATE, .flags = OPTION_REQUIRED,
     .help = "The last day on which the waiver holds, in UTC."},
    {.key = "up_to", .type = OPTION_SHARE, .fallback = "any",
     .help = "The largest regression to accept, such as 8%. A larger one fails again."},
    {0},
};
/* clang-format on */
