/*
 * A model's graph without its weights, as JSON. A key is absent where the file does not say.
 *   format, version, size_bytes, warnings [], bundled, has_external_weights
 *   planned_memory_bytes, scratch_bytes         the arenas, and the most that a region adds
 *   custom_operators {name: count}              that need a kernel of their own
 *   operator_count, operators {name: count}     a call of a delegate counts as one
 *   constant_count                              how many of those only give a constant
 *   quantized                                   some operator gives 8-bit or 16-bit integers
 *   compiled_for                                the delegate, where its compiler signed the file
 *   placed                                      the file settles what runs on a delegate
 *   inputs [], outputs []: {name, type, shape []}, with -1 for a dynamic dimension
 *     dimensions [], table_rows   of an input: its dynamic ones' names; the rows that it picks from
 *   subgraph_names []                           Model Explorer's names for the methods or subgraphs
 *   subgraphs [] []: nodes, in the order in which they run
 *     name, label                 its type, and its own name
 *     id                          Model Explorer's name for it, if that is not its index
 *     inputs, outputs             shapes in text
 *     output, elements            the name and size of the first output
 *     from []                     the nodes that it reads, as indexes in its own list
 *     reads_input, gives_output   of its subgraph
 *     region                      the index in `delegates` of the region that runs it
 *     between_regions             it is on the CPU, after one region and before another
 *     is_control                  an instruction that is no operator, such as a jump
 *     module, module_class, source, source_text
 *   delegates []: one region for each call of a delegate
 *     backend, subgraph, node     `node` is the call; in an ETRecord, the last that it covers
 *     target, payload_bytes, weight_bytes, scratch_bytes
 *     staging_bytes               the SRAM that an Ethos-U works in
 *     operator_count, operators {}, nodes []    what is inside, if the payload tells
 *   instructions [] {instruction: [node]}       for an ETRecord, whose nodes are not instructions
 *
 * A GGUF file has no operators and no operator_count, but these:
 *   architecture, parameters, layers, context, vocabulary, experts, experts_used
 *   quantisation                the recipe that the file names, such as Q4_K_M
 *   parts                       how many files, if it is split; all else is of them together
 *   kv_bytes_per_token          in f16; or else kv_unstated_because
 *   sliding_window              the tokens past which some layers may cache no more
 *   tensors {name: {kind, layer, type, shape [], elements, size_bytes}}, the row's length first
 *   metadata {key: value}       with {bytes} for a long text, and {items} for a long or text array
 */
#ifndef PERFGATE_ANALYZERS_MODELS_MODEL_H
#define PERFGATE_ANALYZERS_MODELS_MODEL_H

#include "base/json.h"

bool model_recognise(struct span content);

/* By its content, or else by its name, so that a broken model is refused as a model. */
bool model_is_at(const char *path);

/* NULL on failure. */
json_t *model_read(struct span content, struct error *error);
json_t *model_read_file(const char *path, struct error *error);

/*
 * From the name of each further file that the model needs, relative to its folder, to the bytes
 * expected in it at least. Empty for a model that needs none, or cannot be read.
 */
json_t *model_list_weights(const char *path);

/* Each is NULL if the graph, which may be NULL, has no such part. */
json_t *model_nodes(const json_t *graph, size_t subgraph);
json_t *model_node(const json_t *graph, int subgraph, int node);
json_t *model_region_of(const json_t *graph, const json_t *node);

/* Copy what a node, which may be NULL, says of its module and its line of source. */
void model_copy_source(json_t *destination, const json_t *node);

/* Whether two names mean one operator. A profile leaves out the namespace of "aten::add". */
bool model_same_operator(const char *left, const char *right);

/* Whether the operator only turns floats into integers, or back. */
bool model_is_conversion(const char *name);

/* Whether it is one of the CMSIS-NN kernels, which take a delegate's place on a Cortex-M. */
bool model_is_cortex_m_kernel(const json_t *graph, const char *name);

#endif
