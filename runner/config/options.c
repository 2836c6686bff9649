#include "runner/config/options.h"

#include "base/text.h"
#include "runner/config/option_tables.h"
#include "runner/config/target_options.h"
#include "runner/runtimes/runtime.h"

/* clang-format off */
static const struct option slice_options[] = {
    {.key = "inference", .type = OPTION_PATTERN, .fallback = "TFLite's and NNAPI's",
     .help = "Each slice whose name holds this is one inference."},
    {.key = "operator", .type = OPTION_PATTERN,
     .help = "These are operators on the CPU. A first group is the type, and a second the node."},
    {.key = "delegate", .type = OPTION_PATTERN,
     .help = "These are calls of a delegate. A first group is its name."},
    {0},
};

const struct option config_root = {
    .key = "the config", .type = OPTION_SECTION, .help = "A perfgate config.",
    .fields = FIELDS(
        {.key = "benchmarks", .type = OPTION_SECTION, .flags = OPTION_LIST,
         .fields = benchmark_options, .help = "What to measure. Only 'perfgate run' needs any."},
        {.key = "targets", .type = OPTION_SECTION, .flags = OPTION_NAMED,
         .list_fields = target_options, .fallback = "one local target, host",
         .help = "Where to measure, by name."},
        {.key = "sampling", .type = OPTION_SECTION, .fields = sampling_options,
         .help = "How long to measure."},
        {.key = "gates", .type = OPTION_SECTION, .flags = OPTION_OF_GATES,
         .help = "Limits. A gate that is set here and finds no evidence makes its case an error."},
        {.key = "waivers", .type = OPTION_SECTION, .flags = OPTION_LIST, .fields = waiver_options,
         .help = "Failures to accept for a time. They only warn."},
        {.key = "false_alarms", .type = OPTION_SHARE, .least = 1e-6, .most = 0.5, .fallback = "1%",
         .help = "The chance that a whole run fails any case whose true change is within its limit."},
        {.key = "slices", .type = OPTION_SECTION, .fields = slice_options,
         .help = "What your own or a vendor's slices in a trace mean."},
        {.key = "baseline", .type = OPTION_PATH,
         .help = "The file written by 'perfgate accept', for cases with no other side. It must exist."},
        {.key = "fail_on_inconclusive", .type = OPTION_BOOLEAN, .fallback = "true",
         .help = "With false, an inconclusive case exits 0 in place of 4, and JUnit skips it."}),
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
