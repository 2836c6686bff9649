/* The tables of options, runtimes and targets must agree with each other. */
#include "runner/config/options.h"
#include "runner/config/reference.h"
#include "runner/runtimes/runtime.h"
#include "runner/targets/target.h"
#include "tests/support/unit.h"

TEST(each_runtime_is_complete_and_can_be_chosen)
{
    const char *const *choices = option_find(benchmark_options, "runtime")->choices;
    size_t count = 0;
    for (; choices[count]; count++) {
        const struct runtime *runtime = runtime_named(choices[count]);
        ck_assert_msg(runtime, "no runtime is called %s", choices[count]);
        ck_assert(runtime->check && runtime->configure && runtime->default_delegate);
        ck_assert_ptr_nonnull(option_find(benchmark_options, runtime->required_key));
        const struct runtime_package *package = runtime->package;
        ck_assert(!package || (package->name && package->library &&
                               strverscmp(package->oldest, package->newest) <= 0));
    }
    ck_assert_ptr_null(runtimes[count]);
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

static void check_fields(const struct option *fields, const char *help)
{
    for (const struct option *field = fields; field->key; field++) {
        ck_assert_ptr_eq(option_find(fields, field->key), field);
        ck_assert_msg(span_ends_with(span_of(field->help), "."), "%s needs a sentence", field->key);
        assert_contains(help, field->help);
        ck_assert((field->type == OPTION_SECTION) == (field->fields != NULL));
        ck_assert((field->type == OPTION_CHOICE) == (field->choices != NULL));
        bool is_for_some = false;
        for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
            is_for_some |= option_is_for(field, (*runtime)->name);
        ck_assert_msg(is_for_some, "no runtime takes %s", field->key);
        if (field->type == OPTION_INTEGER || field->type == OPTION_NUMBER)
            ck_assert_msg(field->least < field->most, "%s accepts no number", field->key);
        if (field->fields && !(field->flags & OPTION_OTHER_SIDE))
            check_fields(field->fields, help);
    }
}

TEST(each_option_is_well_formed_and_in_the_help)
{
    struct buffer *help = unit_buffer();
    reference_add_help(help);
    check_fields(config_root.fields, help->data);
}
