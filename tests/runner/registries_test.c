/* The tables of options, runtimes and targets must agree with each other. */
#include "analyzers/detectors/gate_keys.h"
#include "runner/config/options.h"
#include "runner/config/reference.h"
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

TEST(each_type_of_target_is_complete)
{
    const struct option *type =
        option_find(option_find(config_root.fields, "targets")->fields, "type");
    for (const char *const *choice = type->choices; *choice; choice++) {
        const struct target *target = target_of(unit_json(unit_printf("{'type': '%s'}", *choice)));
        ck_assert_str_eq(target->type, *choice);
        ck_assert(target->describe && target->start_probe);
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
    reference_add_help(help, detectors_list_gates);
    struct gate_table gates;
    gate_table_init(&gates, detectors_list_gates);
    gate_table_declare(&gates, "speed");
    check_fields(&gates, config_root.fields, help->data);
    gate_table_release(&gates);
}
