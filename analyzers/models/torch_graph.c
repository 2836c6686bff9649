/* Read with the forgiving scanner, since Python writes Infinity, which is no JSON. */
#include "analyzers/models/torch_graph.h"

#include "analyzers/traces/chrome/scanner.h"

#include <stdlib.h>

static const char *const types[] = {NULL,      "uint8",       "int8",     "int16",
                                    "int32",   "int64",       "float16",  "float32",
                                    "float64", [12] = "bool", "bfloat16", "uint16"};

struct scope {
    struct node_list *list;
    size_t depth;
    VECTOR(struct token) tensors;
    struct map positions;
    struct buffer scratch;
};

/* Old files list every kind of argument, with null in the unused ones. Absent gives no text. */
static struct token member(struct token object, const char *key)
{
    struct token value;
    return token_find(object, key, &value) && !span_is(value.text, "null") ? value
                                                                           : (struct token){0};
}

static bool next_item(const struct scope *scope, struct scanner *items, struct token *item)
{
    if (scanner_peek(items) == ',')
        items->at++;
    return graph_is_sound(scope->list->graph) && items->at < items->end &&
           scanner_take_value(items, item) && item->text.length > 0;
}

static int64_t integer_or(struct token token, int64_t fallback)
{
    span_take_integer(&token.text, &fallback);
    return fallback;
}

/* A branch has names of its own, which may repeat those around it. */
static uint64_t key_of(const struct scope *scope, struct span name)
{
    return tensor_key_of(name) + scope->depth;
}

static void declare_tensors(struct scope *scope, struct token values)
{
    struct scanner members = scanner_inside(values, '{');
    struct span name;
    for (struct token value; scope->tensors.count < MOST_LINKS &&
                             scanner_take_key(&members, &name) &&
                             scanner_take_value(&members, &value);) {
        struct token old_layout = member(value, "meta");
        map_put(&scope->positions, key_of(scope, name), (uint32_t)scope->tensors.count);
        *vector_push(&scope->tensors) = old_layout.text.length ? old_layout : value;
    }
}

static struct tensor tensor_named(const struct scope *scope, struct span name)
{
    enum { LONGEST_DESCRIPTION = 4096 };
    struct tensor tensor = {.key = key_of(scope, name), .name = name};
    uint32_t position = map_get(&scope->positions, tensor.key);
    if (position >= scope->tensors.count)
        return tensor;
    struct token value = scope->tensors.items[position];
    value.text.length = MIN(value.text.length, LONGEST_DESCRIPTION);
    int64_t type = integer_or(member(value, "dtype"), 0);
    tensor.type = NAME_AMONG(types, type);
    struct scanner sizes = scanner_inside(member(value, "sizes"), '[');
    for (struct token size; next_item(scope, &sizes, &size);)
        tensor_add_size(&tensor, integer_or(member(size, "as_int"), -1));
    return tensor;
}

/* Old files give an optional tensor as its bare name. */
static void link_tensor(struct scope *scope, struct token token, tensor_linker *link)
{
    if (token.text.length == 0)
        return;
    struct tensor tensor =
        tensor_named(scope, token.is_string ? token.text : member(token, "name").text);
    link(scope->list, &tensor);
}

static void link_argument(struct scope *scope, struct token argument, tensor_linker *link)
{
    link_tensor(scope, member(argument, "as_tensor"), link);
    struct scanner several = scanner_inside(member(argument, "as_tensors"), '['),
                   optional = scanner_inside(member(argument, "as_optional_tensors"), '[');
    for (struct token item; next_item(scope, &several, &item);)
        link_tensor(scope, item, link);
    for (struct token item; next_item(scope, &optional, &item);)
        link_tensor(scope, member(item, "as_tensor"), link);
}

/* "executorch.exir.dialects.edge.ops.aten.add.Tensor" becomes "aten::add", as a .pte has it. */
static void begin_node(struct node_list *list, struct span target)
{
    struct span rest = target, space, name;
    if (!span_take_through(&rest, ".ops.") || !span_take_field(&rest, '.', &space) ||
        !span_take_field(&rest, '.', &name)) {
        node_begin(list, target);
        return;
    }
    char *joined = xprintf("%.*s::%.*s", SPAN_ARGS(space), SPAN_ARGS(name));
    node_begin(list, span_of(joined));
    free(joined);
}

/* Entries of "key,path,class", outermost first. */
static void set_module(json_t *node, struct span stack)
{
    struct span innermost = {0}, path;
    while (span_take_field(&stack, ';', &innermost) && stack.length > 0) {
    }
    if (!span_take_through(&innermost, ",") || !span_take_field(&innermost, ',', &path))
        return;
    graph_set_name(node, "module", path);
    graph_set_name(node, "module_class", innermost);
}

/* The innermost frame of a Python traceback that is the user's, and not PyTorch's. */
static void set_source(json_t *node, struct span trace)
{
    for (struct span line, file, text; span_take_line(&trace, &line);) {
        int64_t number;
        if (!span_take_through(&line, "File \"") || !span_take_field(&line, '"', &file) ||
            !span_take(&line, ", line") || !span_take_integer(&line, &number) ||
            span_contains(file, "/torch/") || span_contains(file, "\\torch\\") ||
            span_starts_with(file, "<"))
            continue;
        /* The end of a long path says most. */
        span_skip(&file, file.length - MIN(file.length, LONGEST_NAME));
        json_set_format(node, "source", "%.*s:%lld", SPAN_ARGS(file), (long long)number);
        json_object_del(node, "source_text");
        struct span rest = trace;
        if (span_take_line(&rest, &text) && !span_starts_with(span_trim(text), "File \""))
            graph_set_name(node, "source_text", span_trim(text));
    }
}

static void read_graph(struct node_list *list, struct token graph, struct token signature,
                       size_t depth, bool is_main);

static void read_node(struct scope *scope, struct token token)
{
    struct node_list *list = scope->list;
    struct token inputs = member(token, "inputs"), metadata = member(token, "metadata"), item;
    for (struct scanner items = scanner_inside(inputs, '['); next_item(scope, &items, &item);) {
        struct token branch = member(member(member(item, "arg"), "as_graph"), "graph");
        if (branch.text.length == 0)
            continue;
        graph_warn(list->graph, "an ETRecord does not say what is delegated inside a branch or a "
                                "loop; inspect the .pte file to see that");
        read_graph(list, branch, (struct token){0}, scope->depth + 1, false);
    }
    begin_node(list, member(token, "target").text);
    for (struct scanner items = scanner_inside(inputs, '['); next_item(scope, &items, &item);)
        link_argument(scope, member(item, "arg"), node_read);
    for (struct scanner items = scanner_inside(member(token, "outputs"), '[');
         next_item(scope, &items, &item);)
        link_argument(scope, item, node_write);

    json_t *node = list->node;
    graph_set_name(node, "label", span_of(json_text(node, "output")));
    graph_set_name(node, "label", member(token, "name").text);
    if (scope->depth == 0)
        graph_set_name(node, "id", span_of(json_text(node, "label")));
    int64_t handle = integer_or(member(metadata, "debug_handle"), -1);
    if (handle >= 0)
        json_object_set_new(node, "debug_handle", json_integer(handle));
    set_module(node, unescaped(member(metadata, "nn_module_stack").text, &scope->scratch));
    set_source(node, unescaped(member(metadata, "stack_trace").text, &scope->scratch));
    node_end(list);
}

static void read_graph(struct node_list *list, struct token graph, struct token signature,
                       size_t depth, bool is_main)
{
    if (!graph_may_nest(list->graph, depth))
        return;
    struct scope scope = {.list = list, .depth = depth};
    struct token specs = member(signature, "input_specs"), nodes = member(graph, "nodes"), item;
    list->graph->file.damaged |= nodes.text.length == 0;
    declare_tensors(&scope, member(graph, "tensor_values"));
    list->is_main = is_main;
    /* The graph's own inputs include the weights; the signature tells them apart. */
    for (struct scanner items =
             scanner_inside(specs.text.length ? specs : member(graph, "inputs"), '[');
         next_item(&scope, &items, &item);)
        link_argument(&scope, specs.text.length ? member(member(item, "user_input"), "arg") : item,
                      node_list_add_input);
    for (struct scanner items = scanner_inside(nodes, '['); next_item(&scope, &items, &item);)
        read_node(&scope, item);
    list->is_main = is_main; /* which a branch has cleared */
    for (struct scanner items = scanner_inside(member(graph, "outputs"), '[');
         depth == 0 && next_item(&scope, &items, &item);)
        link_argument(&scope, item, node_list_add_output);
    free(scope.tensors.items);
    map_release(&scope.positions);
    buffer_release(&scope.scratch);
}

void torch_graph_read(struct node_list *list, struct span text, bool is_main)
{
    struct token module = member((struct token){.text = span_trim(text)}, "graph_module");
    read_graph(list, member(module, "graph"), member(module, "signature"), 0, is_main);
}
