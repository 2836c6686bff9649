#include "runner/config/options.h"

#include "base/text.h"
#include "runner/config/target_options.h"
#include "runner/runtimes/runtime.h"

/* clang-format off */
const struct option sampling_options[] = {
    {.key = "max_time", .type = OPTION_DURATION, .least = 1e6,
     .fallback = "30s, or longer for a slow model",
     .help = "The longest time to spend timing one case. Timing stops sooner once the verdict is clear. Raise it if a case is inconclusive."},
    {.key = "min_time", .type = OPTION_DURATION,
     .help = "Keep timing for this long even once the verdict is clear, for a more precise figure."},
    {.key = "take_turns", .type = OPTION_BOOLEAN, .fallback = "true, if both versions fit in memory",
     .help = "Keep the old and the new version loaded, and switch between them many times a second. With false, whole processes alternate, which is noisier."},
    {0},
};

static const struct option waiver_options[] = {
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

static const struct option slice_options[] = {
    {.key = "inference", .type = OPTION_PATTERN, .fallback = "TFLite's and NNAPI's",
     .help = "Each slice whose name matches is one inference."},
    {.key = "operator", .type = OPTION_PATTERN,
     .help = "Slices whose name matches are operators on the CPU. Group 1 is the operator's type, and group 2 its node."},
    {.key = "delegate", .type = OPTION_PATTERN,
     .help = "Slices whose name matches are calls to a delegate. Group 1 is the delegate's name."},
    {0},
};

const struct option config_root = {
    .key = "the config", .type = OPTION_SECTION, .help = "A perfgate config.",
    .fields = FIELDS(
        {.key = "benchmarks", .type = OPTION_SECTION, .flags = OPTION_LIST,
         .fields = benchmark_options, .help = "The models, commands or apps to measure."},
        {.key = "targets", .type = OPTION_SECTION, .flags = OPTION_NAMED,
         .list_fields = target_options, .fallback = "this machine, under the name host",
         .help = "Where to measure: this machine, phones or boards, under a name of your choice."},
        {.key = "sampling", .type = OPTION_SECTION, .fields = sampling_options,
         .help = "How long to measure."},
        {.key = "gates", .type = OPTION_SECTION, .flags = OPTION_OF_GATES,
         .help = "The limits of each check. If a check is set here and cannot be made, its case is an error. Write off to skip a check."},
        {.key = "waivers", .type = OPTION_SECTION, .flags = OPTION_LIST, .fields = waiver_options,
         .help = "Known failures to accept until a date. A waived failure becomes a warning."},
        {.key = "false_alarms", .type = OPTION_SHARE, .least = 1e-6, .most = 0.5, .fallback = "1%",
         .help = "The accepted chance that noise alone fails a run, over all its cases together. A lower chance takes longer to measure."},
        {.key = "slices", .type = OPTION_SECTION, .fields = slice_options,
         .help = "How to recognise your own or a vendor's slices (named spans of time) in a trace."},
        {.key = "baseline", .type = OPTION_PATH,
         .help = "The file written by 'perfgate accept', which benchmarks with no against are compared with. If the file is missing, they are inconclusive."},
        {.key = "fail_on_inconclusive", .type = OPTION_BOOLEAN, .fallback = "true",
         .help = "With false, an inconclusive case exits 0 in place of 4, and JUnit shows it as skipped."}),
};
/* clang-format on */

const struct option *option_find(const struct option *fields, const char *key)
{
    for (const struct option *field = fields; field->key; field++) {
        if (text_same_word(field->key, key))
            return field;
    }
    return NULL;
}

void option_list_choices(const struct option *option, string_list *choices)
{
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        strings_add(choices, *choice);
    if (option->list_choices)
        option->list_choices(choices);
}

void option_describe_choices(struct buffer *out, const struct option *option)
{
    string_list choices = {0};
    option_list_choices(option, &choices);
    for (size_t i = 0; i < choices.count; i++)
        buffer_printf(out, "%s%s",
                      i == 0                  ? ""
                      : i + 1 < choices.count ? ", "
                                              : " or ",
                      choices.items[i]);
    strings_release(&choices);
}

bool option_is_for(const struct option *option, const struct runtime *runtime)
{
    return !(option->flags & OPTION_FOR_SOME) || runtime_takes(runtime, option->key) ||
           (runtime->given_program && runtime_takes(runtime->given_program, option->key));
}

char *option_runtimes(const struct option *option)
{
    struct buffer names = {0};
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if (option_is_for(option, *runtime))
            buffer_printf(&names, "%s%s", names.length ? ", " : "", (*runtime)->name);
    }
    return buffer_detach(&names);
}

bool option_allowed_in(const struct option *field, const struct option *section)
{
    return !(section->flags & OPTION_OTHER_SIDE) || !(field->flags & OPTION_BOTH_SIDES);
}
