/* Joins what goes by ExecuTorch's instructions: an ETDump, a .pte and an ETRecord. */

#include "analyzers/join/strategies.h"
#include "analyzers/profiles/samples.h"
#include "base/units.h"

#include <stdlib.h>

/* NULL for a .pte, whose nodes are its instructions. */
static json_t *instructions_of(const json_t *graph, size_t method)
{
    return json_array_get(json_object_get(graph, "instructions"), method);
}

/* What a model has at one instruction. In an ETRecord, a region may have no node of its own. */
struct held {
    json_t *node;
    const json_t *region;
};

static const json_t *recorded_region(const json_t *graph, size_t method, int instruction)
{
    const json_t *region;
    size_t i;
    json_array_foreach (json_object_get(graph, "delegates"), i, region) {
        if (json_number(region, "instruction") == instruction &&
            json_number(region, "subgraph") == (double)method)
            return region;
    }
    return NULL;
}

/* Several nodes may share an instruction's handle, and then the one of that name is meant. */
static struct held held_at(const json_t *graph, size_t method, int instruction, const char *name)
{
    if (!instructions_of(graph, method)) {
        json_t *node = model_node(graph, (int)method, instruction);
        return (struct held){node, model_region_of(graph, node)};
    }
    const json_t *region = recorded_region(graph, method, instruction), *index;
    if (region)
        return (struct held){model_node(graph, (int)method, json_int_or(region, "node", NO_NODE)),
                             region};
    const struct formatted key = format_text("%d", instruction);
    json_t *found = NULL;
    size_t i;
    json_array_foreach (json_object_get(instructions_of(graph, method), key.text), i, index) {
        json_t *node = model_node(graph, (int)method, (int)json_integer_value(index));
        if (!found || model_same_operator(json_text(node, "name"), name))
            found = node;
    }
    return (struct held){found, NULL};
}

static const char *name_of(struct held held)
{
    return held.region ? json_text(held.region, "backend")
           : held.node ? json_text(held.node, "name")
                       : "missing";
}

/* The emitter turns these into instructions of other names, after the ETRecord's graph is taken. */
static bool is_emitted_otherwise(const char *in_record, const char *name)
{
    const char *bare = strstr(name, "::") ? strstr(name, "::") + strlen("::") : name;
    return strcmp(bare, "et_view") == 0 || strcmp(bare, "et_copy_index") == 0 ||
           strcmp(bare, "copy_") == 0 || strcmp(bare, "copy") == 0 ||
           span_starts_with(span_of(in_record), "higher_order::") || !strstr(in_record, "::");
}

/* An ETRecord's maps leave out the instructions inside a branch or a loop. */
static bool has_unmapped_instructions(const json_t *graph)
{
    const json_t *operators = json_object_get(graph, "operators");
    return json_has(operators, "higher_order::cond") || json_has(operators, "higher_order::scan") ||
           json_has(operators, "higher_order::map_impl") ||
           json_has(operators, "higher_order::while_loop");
}

static bool fits(const json_t *graph, size_t method, const struct operator_time *part)
{
    struct held held = held_at(graph, method, part->node, part->name);
    bool is_record = instructions_of(graph, method) != NULL;
    if (!held.node && !held.region && has_unmapped_instructions(graph))
        return true;
    if ((part->role == ROLE_PARTITION) != (held.region != NULL))
        return false;
    if (held.region)
        return strcmp(part->name, "DELEGATE") == 0 ||
               (strcmp(part->name, "XnnpackBackend") == 0) ==
                   (strcmp(name_of(held), "XnnpackBackend") == 0);
    /* Not every kernel library names its kernels in the dump. */
    if (strcmp(part->name, "OPERATOR") == 0)
        return held.node || is_record;
    return (held.node && model_same_operator(name_of(held), part->name)) ||
           (is_record && is_emitted_otherwise(held.node ? name_of(held) : "::", part->name));
}

static size_t likeliest_method(const struct operator_summary *operators, const json_t *graph)
{
    size_t best = 0, best_fits = 0;
    for (size_t method = 0; model_nodes(graph, method); method++) {
        size_t count = 0;
        for (size_t i = 0; i < operators->all.count; i++)
            count += operators->all.items[i].role != ROLE_KERNEL &&
                     fits(graph, method, &operators->all.items[i]);
        bool is_shorter =
            json_array_size(model_nodes(graph, method)) < json_array_size(model_nodes(graph, best));
        if (count > best_fits || (count == best_fits && count > 0 && is_shorter)) {
            best = method;
            best_fits = count;
        }
    }
    return best;
}

/* Every instruction of a method with no jumps runs, so one that never did shows another model. */
static bool check_all_ran(const struct map *ran, const json_t *graph, size_t method,
                          struct error *error)
{
    const json_t *nodes = model_nodes(graph, method), *node;
    json_t *instructions = instructions_of(graph, method), *covered;
    const char *key;
    size_t i;
    long missing = -1;
    json_array_foreach (nodes, i, node) {
        if (json_text_is(node, "name", "jump") ||
            span_starts_with(span_of(json_text(node, "name")), "higher_order::"))
            return true;
        if (!instructions && missing < 0 && !json_flag(node, "is_control") &&
            map_get(ran, map_pair_key((uint32_t)method, (uint32_t)i)) == MAP_MISSING)
            missing = (long)i;
    }
    json_object_foreach (instructions, key, covered) {
        long instruction = strtol(key, NULL, 10);
        if (missing < 0 && json_array_size(covered) > 0 &&
            map_get(ran, map_pair_key((uint32_t)method, (uint32_t)instruction)) == MAP_MISSING)
            missing = instruction;
    }
    return missing < 0 ||
           fail_input(error,
                      NOT_ITS_MODEL "the model's instruction %ld, %s, never ran" CHECK_THE_PAIR,
                      missing, name_of(held_at(graph, method, (int)missing, "")));
}

/* XNNPACK fuses and adds light operators as it likes, but runs each product as one kernel. */
static bool check_kernels(const struct operator_summary *operators, size_t position,
                          const json_t *graph, struct error *error)
{
    static const char *const products[] = {
        "conv2d", "ConvTranspose", "convolution", "FullyConnected", "Fully Connected",
        "Matrix", "::linear",      "::addmm",     "::mm",           "::bmm",
        NULL};
    static const char *const perhaps_products[] = {"batch_norm", "attention", "XNN_", NULL};
    static const double TOLERANCE = 0.25;
    const struct operator_time *call = &operators->all.items[position];
    const json_t *region = model_region_of(graph, call->in_model);
    json_t *inside = json_object_get(region, "operators");
    if (!json_text_is(region, "backend", "XnnpackBackend") || !inside ||
        !json_flag(graph, "placed"))
        return true;
    double held = count_names_with_any_word(inside, products), ran = 0;
    size_t next = 1;
    for (; position + next < operators->all.count && call[next].role == ROLE_KERNEL; next++)
        ran += name_has_any_word(call[next].name, products);
    if (next == 1 ||
        (ran >= held * (1 - TOLERANCE) &&
         ran <= held * (1 + TOLERANCE) + 2 * count_names_with_any_word(inside, perhaps_products)))
        return true;
    return fail_input(error,
                      NOT_ITS_MODEL "instruction %d ran %.0f convolutions and matrix products in "
                                    "the ETDump, but holds %.0f in the model" CHECK_THE_PAIR,
                      call->node, ran, held);
}

static void adopt_node(struct operator_time *part, const json_t *graph, size_t method)
{
    struct held held = held_at(graph, method, part->node, part->name);
    part->subgraph = (int)method;
    part->in_model = held.node;
    if (held.region || (held.node && (strcmp(part->name, "OPERATOR") == 0 ||
                                      model_same_operator(name_of(held), part->name))))
        part_rename(part, name_of(held));
}

/* A dump names no method, and may hold runs of several. */
bool join_by_instruction(struct recording *recording, const json_t *graph, struct error *error)
{
    struct operator_summary *operators = &recording->trace.operators;
    size_t likeliest = likeliest_method(operators, graph);
    struct map ran = {0};
    for (size_t i = 0; i < operators->all.count && !error->kind; i++) {
        struct operator_time *part = &operators->all.items[i];
        if (part->role == ROLE_KERNEL)
            continue;
        size_t method = likeliest;
        for (size_t next = 0; !fits(graph, method, part) && model_nodes(graph, next); next++)
            method = next;
        if (!fits(graph, method, part))
            fail_input(error,
                       NOT_ITS_MODEL
                       "instruction %d is %s in the ETDump, but %s in the model" CHECK_THE_PAIR,
                       part->node, part->name, name_of(held_at(graph, likeliest, part->node, "")));
        adopt_node(part, graph, method);
        map_put(&ran, map_pair_key((uint32_t)method, (uint32_t)part->node), 0);
        check_kernels(operators, i, graph, error);
        if (model_is_cortex_m_kernel(graph, part->name)) {
            part->role = ROLE_KERNEL;
            json_set_text(recording->delegation, "delegate", "cortex-m");
        }
    }
    if (operators->present && !error->kind)
        check_all_ran(&ran, graph, likeliest, error);
    map_release(&ran);
    return !error->kind;
}

static bool join_method_sources(const json_t *graph, size_t method, const json_t *record,
                                size_t recorded, struct error *error)
{
    struct map seen = {0};
    json_t *node;
    size_t i;
    json_array_foreach (model_nodes(graph, method), i, node) {
        struct operator_time part = {.role =
                                         json_has(node, "region") ? ROLE_PARTITION : ROLE_OPERATOR,
                                     .name = (char *)json_text(node, "name"),
                                     .node = (int)i};
        struct held source = held_at(record, recorded, part.node, part.name);
        if (!json_flag(node, "is_control") && !fits(record, recorded, &part))
            fail_input(error,
                       "this is not the model's ETRecord: instruction %zu is %s in the ETRecord, "
                       "but %s in the model; give the ETRecord that was exported with this .pte",
                       i, name_of(source), part.name);
        if (part.role == ROLE_OPERATOR)
            model_copy_source(node, source.node);
        map_put(&seen, map_pair_key((uint32_t)recorded, (uint32_t)i), 0);
    }
    if (!check_all_ran(&seen, record, recorded, &(struct error){0}))
        fail_input(error, "this is not the model's ETRecord: it has more instructions than the "
                          "model; give the ETRecord that was exported with this .pte");
    map_release(&seen);
    return !error->kind;
}

bool join_sources(json_t *graph, const json_t *record, struct error *error)
{
    if (!json_text_is(graph, "format", "pte") || !json_text_is(record, "format", "etrecord"))
        return fail_input(error, "source lines need a .pte and its ETRecord; check the two paths");
    const json_t *name, *recorded_name;
    size_t method, recorded, joined = 0;
    json_array_foreach (json_object_get(graph, "subgraph_names"), method, name) {
        json_array_foreach (json_object_get(record, "subgraph_names"), recorded, recorded_name) {
            if (json_equal(name, recorded_name))
                joined += join_method_sources(graph, method, record, recorded, error);
        }
    }
    if (joined == 0)
        fail_input(error, "this is not the model's ETRecord: the two share no method; give the "
                          "ETRecord that was exported with this .pte");
    return !error->kind;
}
