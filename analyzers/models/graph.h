/* Builds the JSON of model.h for the readers, and holds them to its limits. */
#ifndef PERFGATE_ANALYZERS_MODELS_GRAPH_H
#define PERFGATE_ANALYZERS_MODELS_GRAPH_H

#include "base/flatbuffer.h"
#include "base/json.h"
#include "base/map.h"
#include "base/memory.h"

/* A node takes up to 2 KB, so a model is refused before it has taken 256 MiB. */
enum { MOST_NODES = 100000, MOST_LINKS = 2000000, MOST_ENDS = 10000, MOST_NESTING = 16 };
enum { LISTED_DIMENSIONS = 16, LONGEST_NAME = 200 };

struct graph {
    json_t *root;
    struct flatbuffer file; /* a reader sets its `damaged` for anything cut off or senseless */
    struct error error;     /* and this for what it can name */
    struct span mapping;    /* the file, if it is mapped from disk */
    const char *path;       /* and then its path */
    size_t parts, links, touches;
};

struct model_format {
    const char *name;
    const char *extension;  /* by which a file that is too broken to recognise is still a model */
    const char *noun;       /* completes "the ... is cut off or damaged" */
    const char *identifier; /* of a FlatBuffer; two letters stand for them and any two digits */
    bool (*recognise)(struct span content); /* for the others */
    void (*read)(struct graph *graph);      /* records a failure in the graph */
};

extern const struct model_format tflite_format, pte_format, bundled_pte_format, ptd_format,
    tosa_format, vgf_format, etrecord_format, gguf_format, onnx_format;

void graph_init(struct graph *graph, const char *format, struct span content);
void graph_finish(struct graph *graph);

/* False after any failure. Every loop over a file's counts checks it. */
bool graph_is_sound(const struct graph *graph);

/* Count one more use of a tensor, and fail past MOST_LINKS. */
void graph_count_link(struct graph *graph);

/* Fails past MOST_NESTING. */
bool graph_may_nest(struct graph *graph, size_t depth);

/* Call for each item that may lie among the weights, to keep few of the file's pages resident. */
void graph_touch(struct graph *graph);

/* Said once, however often it is called. */
void graph_warn(struct graph *graph, const char *format, ...) PRINTF_LIKE(2);

/* Set a name from a file: printable, and cut to LONGEST_NAME. An empty one is left out. */
void graph_set_name(json_t *object, const char *key, struct span name);

/* Raise a count, or a total. */
void graph_count(json_t *object, const char *key, double amount);

struct tensor {
    uint64_t key; /* tells it from the others in its list; see tensor_key_of() */
    struct span name;
    const char *type; /* NULL if unknown, and then so is the shape */
    size_t rank;
    int64_t sizes[LISTED_DIMENSIONS];
};

uint64_t tensor_key_of(struct span name);
void tensor_add_size(struct tensor *tensor, int64_t size);
void tensor_add_sizes(struct tensor *tensor, struct flat_vector sizes);

/* Add to the model's "inputs" or "outputs". */
void graph_add_end(struct graph *graph, const char *side, const struct tensor *tensor);

/* Nodes in the order in which they run, linked by the tensors that they write and read. */
struct node_list {
    struct graph *graph;
    json_t *nodes;
    json_t *owner; /* counts their operators: the model, or a region */
    size_t subgraph;
    bool is_main;            /* so its inputs and outputs are the model's */
    struct map writers;      /* from a tensor's key to its node's index */
    struct map last_readers; /* from a node's index to that of the last one that read it */
    json_t *node;            /* the one being added */
    struct buffer inputs, outputs;
    size_t input_count, output_count;
};

void node_list_init_subgraph(struct node_list *list, struct graph *graph, struct span name);
/* Continues the region's nodes, if it has some. */
void node_list_init_region(struct node_list *list, struct graph *graph, json_t *region);
void node_list_release(struct node_list *list);

typedef void tensor_linker(struct node_list *list, const struct tensor *tensor);

/* Declare the inputs before the first node, and the outputs after the last. */
tensor_linker node_list_add_input, node_list_add_output;
bool node_list_has_written(const struct node_list *list, uint64_t key);

/* Begin, give what it reads and then what it writes, and end. A node is borrowed from its list. */
json_t *node_begin(struct node_list *list, struct span name);
tensor_linker node_read, node_write;
void node_end(struct node_list *list);

/* Add a region to the model. Its `node` is the one being added. */
json_t *node_add_region(struct node_list *list, struct span backend);
json_t *graph_add_region(struct graph *graph, struct span backend, size_t subgraph);

/* `names[code]`, or NULL where the table has none. */
#define NAME_AMONG(names, code) ((uint64_t)(code) < COUNT_OF(names) ? (names)[code] : NULL)

/* Begin a node of a known name, or else call it by its number. */
json_t *node_begin_numbered(struct node_list *list, const char *name, const char *prefix,
                            uint64_t code);

#endif
