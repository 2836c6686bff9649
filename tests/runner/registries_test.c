/* The tables of options, runtimes and targets must agree with each other. */
#include "analyzers/detectors/gate_keys.h"
#include "runner/config/options.h"
#include "runner/config/reference.h"
#include "runner/config/target_options.h"
#include "runner/recorders/recorder.h"
#include "runner/runtimes/runtime.h"
#include "runner/targets/target.h"
#include "tests/support/unit.h"

static void check_keys(const struct runtime *runtime)
{
    const struct option *model_options = option_find(benchmark_options, "model")->fields;
    for (struct span rest = span_of(runtime->keys), word; span_take_word(&rest, &word);) {
        const char *key = unit_printf("%.*s", SPAN_ARGS(word));
        const struct option *option = option_find(benchmark_options, key);
        option = option ? option : option_find(model_options, key);
        ck_assert_msg(option && (option->flags & OPTION_FOR_SOME), "%s lists %s", runtime->name,
                      key);
    }
    ck_assert(runtime->configure && runtime->default_delegate);
    ck_assert(!*runtime->default_delegate ||
              runtime_has_delegate(runtime, runtime->default_delegate));
    ck_assert(option_is_for(option_find(benchmark_options, runtime->required_key), runtime));
}

TEST(each_runtime_is_complete_and_can_be_chosen)
{
    for (const struct runtime *const *each = runtimes; *each; each++) {
        const struct runtime *runtime = *each;
        ck_assert_ptr_eq(runtime_of(unit_json(unit_printf("{'runtime': '%s'}", runtime->name))),
                         runtime);
        check_keys(runtime);
        if (runtime->given_program)
            check_keys(runtime->given_program);
        const struct runtime_package *package = runtime->package;
        ck_assert(!package || (package->name && package->library &&
                               strverscmp(package->oldest, package->newest) <= 0));
    }
}

static void check_remote_operations(const struct target *target)
{
    const bool given[] = {target->work_folder,
                          target->free_state,
                          target->claim,
                          target->release,
                          target->deliver,
                          target->fetch,
                          target->run_program || target->has_agent,
                          target->platform,
                          target->names_key,
                          target->hash_file,
                          target->check_library,
                          target->explain_missing_library,
                          target->blame_link,
                          target->recover};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        ck_assert_msg(given[i] == target->is_remote, "%s: remote operation %zu", target->type, i);
    const struct diagnostics *diagnostics = target->diagnostics;
    ck_assert(!diagnostics || (target->is_remote && diagnostics->transcript_name &&
                               diagnostics->list && diagnostics->add_text && diagnostics->facts &&
                               diagnostics->records_memory && diagnostics->keep_transcript));
}

static void check_target_keys(const struct target *target)
{
    for (const struct option *own = target->options; own->key; own++) {
        const struct option *read = option_find(target_options(), own->key);
        ck_assert_msg(read && read->type == own->type && read->flags == own->flags &&
                          !read->choices == !own->choices,
                      "%s reads %s differently from another target", target->type, own->key);
    }
    for (const char *const *key = target->measured_keys; key && *key; key++)
        ck_assert_ptr_nonnull(option_find(target->options, *key));
}

TEST(each_type_of_target_is_complete_and_can_be_chosen)
{
    for (const struct target *const *each = target_types; *each; each++) {
        const struct target *target = *each;
        ck_assert_ptr_eq(target_of(unit_json(unit_printf("{'type': '%s'}", target->type))), target);
        ck_assert(target->noun && target->options && target->discover && target->describe &&
                  target->pinned_cpus && target->start_probe);
        ck_assert(!target->conditions == !target->throttling_remedy &&
                  target->has_agent == !!target->read_ahead);
        const struct recorder *recorder = target->recorder;
        ck_assert(recorder && recorder->start && recorder->finish && recorder->free);
        check_remote_operations(target);
        check_target_keys(target);
    }
}

static void check_fields(const struct gate_table *gates, const struct option *fields,
                         const char *help)
{
    for (const struct option *row = fields; row->key; row++) {
        const struct option whole = gate_table_complete(gates, row), *field = &whole;
        ck_assert_ptr_eq(option_find(fields, row->key), row);
        ck_assert_msg(span_ends_with(span_of(field->help), "."), "%s needs a sentence", field->key);
        assert_contains(help, field->help);
        ck_assert((field->type == OPTION_SECTION) == (field->fields != NULL));
        ck_assert((field->type == OPTION_CHOICE) == (field->choices || field->list_choices));
        ck_assert_msg(*unit_keep(option_runtimes(field)), "no runtime takes %s", field->key);
        if (field->type == OPTION_INTEGER || field->type == OPTION_NUMBER)
            ck_assert_msg(field->least < field->most, "%s accepts no number", field->key);
        if (field->fields && !(field->flags & OPTION_OTHER_SIDE))
            check_fields(gates, field->fields, help);
    }
}

TEST(each_option_is_well_formed_and_in_the_help)
{
    struct buffer *help = unit_buffer();
    reference_add_help(help, detectors_list_gates, "");
    struct gate_table gates;
    gate_table_init(&gates, detectors_list_gates);
    gate_table_declare(&gates, "speed");
    check_fields(&gates, config_root.fields, help->data);
    gate_table_release(&gates);
}
