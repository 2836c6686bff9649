#include "cli/reading.h"

static bool compile(struct pattern **pattern, const struct arguments *arguments,
                    const json_t *slices, const char *name, struct error *error)
{
    const char *source = arguments_flag_or(arguments, name, json_text(slices, name));
    *pattern = *source ? pattern_compile(source, error) : NULL;
    return !error->kind || error_add_place(error, "--%s", name);
}

bool reading_options_init(struct trace_options *options, const struct arguments *arguments,
                          const json_t *slices, struct error *error)
{
    *options = (struct trace_options){.process = arguments_flag(arguments, "process")};
    return compile(&options->patterns.inferences, arguments, slices, "inference", error) &&
           compile(&options->patterns.operators, arguments, slices, "operator", error) &&
           compile(&options->patterns.delegates, arguments, slices, "delegate", error);
}

bool reading_options_check(const struct trace_options *options, struct error *error)
{
    const struct slice_patterns *patterns = &options->patterns;
    return (!patterns->inferences || pattern_check_cost(patterns->inferences, error)) &&
           (!patterns->operators || pattern_check_cost(patterns->operators, error)) &&
           (!patterns->delegates || pattern_check_cost(patterns->delegates, error));
}

void reading_options_release(struct trace_options *options)
{
    pattern_free(options->patterns.inferences);
    pattern_free(options->patterns.operators);
    pattern_free(options->patterns.delegates);
}
