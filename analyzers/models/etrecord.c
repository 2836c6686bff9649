/* ExecuTorch's ETRecord: a zip of JSON and pickles. Only the JSON is ever opened. */
#include "analyzers/models/model.h"
#include "analyzers/models/torch_graph.h"

#include <errno.h>
#include <stdlib.h>
#include <zip.h>

#define MARK "ETRECORD_V"
#define EDGE_PROGRAM "edge_dialect_exported_program"
#define MOST_JSON_BYTES (512 * MIB)
#define LARGEST_MAP_BYTES (32 * MIB)

enum { FIRST_NAME_OFFSET = 30, DIRECTORY_BYTES = 64 * 1024, READ_BYTES = 64 * 1024 };

struct record {
    struct graph *graph;
    zip_t *zip;
    json_t *handles, *delegates; /* each by method, and then by instruction */
    size_t json_bytes, unplaced_nodes;
};

/* The mark is written first, but a zip that was packed again may list it anywhere. */
static bool recognise(struct span content)
{
    if (!span_starts_with(content, "PK\3\4") || content.length < FIRST_NAME_OFFSET)
        return false;
    struct span first = content, directory = content;
    span_skip(&first, FIRST_NAME_OFFSET);
    span_skip(&directory, content.length - MIN(content.length, DIRECTORY_BYTES));
    return span_starts_with(first, MARK) || span_contains(directory, MARK "0PK\1\2") ||
           span_contains(directory, MARK "0PK\5\6");
}

/* False if there is no such member. */
static bool read_member(struct record *record, const char *name, size_t limit, struct buffer *text)
{
    zip_stat_t stated;
    if (zip_stat(record->zip, name, 0, &stated) != 0)
        return false;
    if (stated.size > MIN(limit, MOST_JSON_BYTES - record->json_bytes))
        return fail_input(
            &record->graph->error,
            "the ETRecord's JSON is over the limit of %zu MiB; give the .pte file instead",
            (stated.size > limit ? limit : MOST_JSON_BYTES) / MIB);
    record->json_bytes += stated.size;
    zip_file_t *file = zip_fopen(record->zip, name, 0);
    stop_if_memory_ran_out();
    record->graph->file.damaged |= !file;
    if (!file)
        return false;
    zip_int64_t count = 0;
    while (text->length <= stated.size &&
           (count = zip_fread(file, buffer_reserve(text, READ_BYTES), READ_BYTES)) > 0)
        buffer_set_length(text, text->length + (size_t)count);
    stop_if_memory_ran_out();
    record->graph->file.damaged |= count != 0;
    zip_fclose(file);
    return graph_is_sound(record->graph);
}

static json_t *read_map(struct record *record, const char *name)
{
    struct buffer text = {0};
    json_t *map = NULL;
    if (read_member(record, name, LARGEST_MAP_BYTES, &text)) {
        map = json_loadb(buffer_text(&text), text.length, JSON_DECODE_ANY, NULL);
        record->graph->file.damaged |= !map;
    }
    buffer_release(&text);
    return map;
}

/* Handles are not unique, so each node points to the next that has the same one. */
struct handle_index {
    struct map firsts;
    uint32_t *nexts;
};

static struct handle_index index_handles(const json_t *nodes)
{
    struct handle_index index = {.nexts = xcalloc(json_array_size(nodes) + 1, sizeof(uint32_t))};
    for (size_t i = json_array_size(nodes); i-- > 0;) {
        const json_t *handle = json_object_get(json_array_get(nodes, i), "debug_handle");
        if (!handle)
            continue;
        index.nexts[i] = map_get(&index.firsts, (uint64_t)json_integer_value(handle));
        map_put(&index.firsts, (uint64_t)json_integer_value(handle), (uint32_t)i);
    }
    return index;
}

static json_t *nodes_with(struct graph *graph, const struct handle_index *index,
                          const json_t *handles)
{
    json_t *found = json_array();
    struct map seen = {0};
    for (size_t i = 0; i < (json_is_array(handles) ? json_array_size(handles) : 1); i++) {
        const json_t *handle = json_is_array(handles) ? json_array_get(handles, i) : handles;
        uint64_t key = (uint64_t)json_integer_value(handle);
        if (!json_is_integer(handle) || map_get(&seen, key) != MAP_MISSING)
            continue;
        map_put(&seen, key, 0);
        for (uint32_t node = map_get(&index->firsts, key);
             node != MAP_MISSING && graph_is_sound(graph); node = index->nexts[node]) {
            json_array_append_new(found, json_integer(node));
            graph_count_link(graph);
        }
    }
    map_release(&seen);
    return found;
}

/* Who runs a node: a region's index, or one of these. */
enum { NOBODY = -1, THE_CPU = -2, SEVERAL = -3 };

static void claim(int *runners, const json_t *covered, int runner)
{
    const json_t *position;
    size_t i;
    json_array_foreach (covered, i, position) {
        int *known = &runners[json_integer_value(position)];
        *known = *known == NOBODY || *known == runner ? runner : SEVERAL;
    }
}

static int add_region(struct node_list *list, const char *instruction, const json_t *delegate)
{
    struct graph *graph = list->graph;
    json_t *region = graph_add_region(graph, span_of(json_text(delegate, "name")), list->subgraph);
    json_object_set_new(region, "instruction", json_integer(strtoll(instruction, NULL, 10)));
    return (int)json_array_size(json_object_get(graph->root, "delegates")) - 1;
}

static void put_in_region(json_t *model, json_t *node, size_t position, int number)
{
    json_set_whole(node, "region", number);
    json_t *region = model_region_of(model, node);
    json_set_whole(region, "node", (double)position);
    graph_count(region, "operator_count", 1);
    graph_count(json_member_object(region, "operators"), json_text(node, "name"), 1);
}

static void place_nodes(struct record *record, struct node_list *list, const char *method)
{
    struct graph *graph = record->graph;
    json_t *instructions = json_append_object(json_member_array(graph->root, "instructions"));
    struct handle_index index = index_handles(list->nodes);
    size_t count = json_array_size(list->nodes);
    int *runners = xcalloc(count + 1, sizeof *runners);
    for (size_t i = 0; i < count; i++)
        runners[i] = NOBODY;
    const char *instruction;
    json_t *handles;
    json_object_foreach (json_object_get(record->handles, method), instruction, handles) {
        json_t *covered = nodes_with(graph, &index, handles);
        const json_t *delegate =
            json_object_get(json_object_get(record->delegates, method), instruction);
        claim(runners, covered, delegate ? add_region(list, instruction, delegate) : THE_CPU);
        json_object_set_new(instructions, instruction, covered);
        json_set_flag(graph->root, "placed", true);
    }
    for (size_t i = 0; i < count; i++) {
        record->unplaced_nodes += runners[i] == SEVERAL;
        if (runners[i] >= 0)
            put_in_region(graph->root, json_array_get(list->nodes, i), i, runners[i]);
    }
    map_release(&index.firsts);
    free(index.nexts);
    free(runners);
}

/* NULL unless the member is a method's graph. The pickles beside it extend its name. */
static const char *method_in(const char *member)
{
    struct span rest = span_of(member ? member : "");
    if (span_is(rest, EDGE_PROGRAM))
        return "forward";
    bool is_graph = span_take(&rest, EDGE_PROGRAM "/") && !span_ends_with(rest, "_state_dict") &&
                    !span_ends_with(rest, "_constants") && !span_ends_with(rest, "_example_inputs");
    return is_graph && rest.length > 0 ? rest.data : NULL;
}

static void read_methods(struct record *record)
{
    struct graph *graph = record->graph;
    bool has_forward = zip_name_locate(record->zip, EDGE_PROGRAM "/forward", 0) >= 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(record->zip, 0) && graph_is_sound(graph); i++) {
        const char *member = zip_get_name(record->zip, (zip_uint64_t)i, 0),
                   *method = method_in(member);
        struct buffer text = {0};
        if (method && read_member(record, member, MOST_JSON_BYTES, &text)) {
            struct node_list list;
            node_list_init_subgraph(&list, graph, span_of(method));
            torch_graph_read(&list, buffer_span(&text),
                             has_forward ? strcmp(method, "forward") == 0 : list.subgraph == 0);
            place_nodes(record, &list, method);
            node_list_release(&list);
        }
        buffer_release(&text);
    }
    /* The pieces of a decomposed operator, such as attention, all keep its one handle. */
    if (record->unplaced_nodes > 0) {
        json_object_del(graph->root, "placed");
        graph_warn(graph,
                   "the ETRecord does not say whether %zu of its nodes run on the CPU or on a "
                   "delegate, because several instructions share their debug handles; inspect the "
                   ".pte file to see that",
                   record->unplaced_nodes);
    }
    if (graph_is_sound(graph) && !model_nodes(graph->root, 0))
        fail_input(&graph->error, "this ETRecord holds no Edge program; save it again with "
                                  "generate_etrecord=True");
}

static void read_model(struct graph *graph)
{
    zip_source_t *source =
        zip_source_buffer_create(graph->file.bytes.data, graph->file.bytes.length, 0, NULL);
    if (!source)
        out_of_memory();
    errno = 0;
    struct record record = {.graph = graph, .zip = zip_open_from_source(source, ZIP_RDONLY, NULL)};
    stop_if_memory_ran_out();
    if (!record.zip) {
        zip_source_free(source);
        graph->file.damaged = true;
        return;
    }
    if (zip_name_locate(record.zip, MARK "0", 0) >= 0) {
        record.handles = read_map(&record, "debug_handle_map");
        record.delegates = read_map(&record, "delegate_map");
        read_methods(&record);
    } else {
        /* A file that was cut off may end in the directory of one of its pickles. */
        struct span first = flat_range(&graph->file, FIRST_NAME_OFFSET, strlen(MARK "0"));
        graph->file.damaged |= span_is(first, MARK "0");
        if (graph_is_sound(graph))
            fail_input(&graph->error,
                       "this ETRecord has an unknown version, and perfgate reads " MARK
                       "0; upgrade perfgate, or give the .pte file instead");
    }
    json_decref(record.handles);
    json_decref(record.delegates);
    zip_discard(record.zip);
}

const struct model_format etrecord_format = {.name = "etrecord",
                                             .extension = ".etrecord",
                                             .noun = "ETRecord",
                                             .recognise = recognise,
                                             .read = read_model};
