/*
 * A tensor's buffer does not say who computes it, since backends share the host's memory. The
 * scheduler's debugging log does: it lists each split's backend and nodes whenever it plans a
 * graph. It cuts names short, and a backend may reorder its nodes, so those are only counted.
 */
#include "runner/probe/llama_profile.h"

#include "base/clock.h"
#include "formats/ggml_nodes.h"
#include "runner/probe/reply.h"

#include <stdio.h>
#include <stdlib.h>

enum { BACKEND_SIZE = 32 };

struct graph_split {
    char backend[BACKEND_SIZE];
    size_t nodes;
};

struct timed_node {
    int64_t start_ns, duration_ns;
    const char *type;
    char label[GGML_NAME_SIZE], backend[BACKEND_SIZE];
};

static struct {
    VECTOR(struct graph_split) splits; /* of the graph that was planned last */
    size_t split, nodes_done;          /* where the next node is in that plan */
    bool is_astray;                    /* the nodes of this inference did not fit their plan */
    int layer;                         /* of the last node, or -1 */
    VECTOR(struct timed_node) nodes;
} profile = {.layer = -1};

void llama_profile_start(void)
{
    setenv("GGML_SCHED_DEBUG", "2", 1);
    fprintf(stderr, GGML_SYSTEM_MARK "%s\n", llama.llama_print_system_info());
}

static void end_graph(void)
{
    profile.is_astray |= profile.split > 0 || profile.nodes_done > 0;
    profile.split = profile.nodes_done = 0;
    profile.layer = -1;
}

void llama_profile_log(const char *line)
{
    struct span rest = span_of(line), backend;
    int64_t number;
    if (span_take(&rest, "node #")) {
        if (profile.splits.count > 0)
            profile.splits.items[profile.splits.count - 1].nodes++;
    } else if (span_take(&rest, "## SPLIT #") && span_take_integer(&rest, &number) &&
               span_take(&rest, ":") && span_take_word(&rest, &backend)) {
        if (number == 0) {
            end_graph();
            profile.splits.count = 0;
        }
        snprintf(vector_push(&profile.splits)->backend, BACKEND_SIZE, "%.*s", SPAN_ARGS(backend));
    } else if (strstr(line, "splits = ")) {
        fprintf(stderr, "%s\n", line);
    }
}

/* A graph that is used again is not planned again. */
static const char *take_next_backend(void)
{
    if (profile.splits.count == 0)
        return "";
    const struct graph_split *split = &profile.splits.items[profile.split];
    profile.is_astray |= split->nodes == 0;
    if (++profile.nodes_done >= split->nodes) {
        profile.nodes_done = 0;
        profile.split = (profile.split + 1) % profile.splits.count;
    }
    return split->backend;
}

bool llama_is_view(const char *type)
{
    return strcmp(type, "VIEW") == 0 || strcmp(type, "RESHAPE") == 0 ||
           strcmp(type, "PERMUTE") == 0 || strcmp(type, "TRANSPOSE") == 0;
}

/* A copy of blk.3.ffn_up.weight for another backend is "Vulkan0#blk.3.ffn_up.weight#0". */
static bool name_by_weights(const char *tensor, struct span *kind, int *layer)
{
    const char *copy = strchr(tensor, '#'), *start = copy ? copy + 1 : tensor,
               *end = strstr(start, ".weight");
    if (!end)
        return false;
    *kind = (struct span){start, (size_t)(end - start)};
    int64_t number;
    if (span_take(kind, "blk.") && span_take_integer(kind, &number) && span_take(kind, "."))
        *layer = (int)number;
    return true;
}

/*
 * Such as "Qcur-3 (reshaped)", "cache_k_l3 (view)" or "node_57". The last changes with every node
 * before it, and is taken to be in the layer of the one that it follows.
 */
static void name_by_itself(const char *name, struct span *kind, int *layer)
{
    *kind = (struct span){name, strcspn(name, " ")};
    const char *of_cache = span_starts_with(*kind, "cache_") ? strstr(name, "_l") : NULL;
    if (kind->length == 0 || span_starts_with(*kind, "node_") || span_starts_with(*kind, "leaf_")) {
        *kind = span_of("unnamed");
        *layer = profile.layer;
    } else if (of_cache && is_digit(of_cache[2])) {
        kind->length = (size_t)(of_cache - name);
        *layer = (int)strtol(of_cache + 2, NULL, 10);
    } else {
        ggml_take_layer(kind, layer);
    }
}

void llama_label_node(const struct ggml_tensor *tensor, const char *type, char *label)
{
    const char *name = llama.ggml_get_name(tensor);
    const struct ggml_tensor *matrix =
        name == tensor->name && ggml_reads_matrix(type) ? tensor->sources[0] : NULL;
    struct span kind;
    int layer = -1;
    if (!matrix || !name_by_weights(matrix->name, &kind, &layer))
        name_by_itself(name, &kind, &layer);
    if (layer >= 0)
        snprintf(label, GGML_NAME_SIZE, "%.*s-%d", SPAN_ARGS(kind), layer);
    else
        snprintf(label, GGML_NAME_SIZE, "%.*s", SPAN_ARGS(kind));
    /* An input is prepared inside the first layer that needs it. */
    if (layer >= 0 || !span_contains(kind, "inp"))
        profile.layer = layer;
}

bool llama_profile_watch(void *tensor, bool asks, void *session)
{
    const struct llama_session *watched = session;
    if (!watched->is_inferring)
        return !asks;
    if (!asks) {
        struct timed_node *node = &profile.nodes.items[profile.nodes.count - 1];
        node->duration_ns = clock_now_ns() - node->start_ns;
        return true;
    }
    const char *type = llama.ggml_op_desc(tensor);
    const char *backend = llama_is_view(type) ? NULL : take_next_backend();
    if (!backend || strcmp(type, "NONE") == 0)
        return false;
    struct timed_node *node = vector_push(&profile.nodes);
    node->type = type;
    snprintf(node->backend, BACKEND_SIZE, "%s", backend);
    llama_label_node(tensor, type, node->label);
    node->start_ns = clock_now_ns();
    return true;
}

void llama_profile_explain(void *session)
{
    (void)session;
    end_graph();
    for (size_t i = 0; i < profile.nodes.count; i++) {
        const struct timed_node *node = &profile.nodes.items[i];
        reply_slice(node->start_ns, node->duration_ns, "%s %s" GGML_NODE_MARK "%s", node->type,
                    node->label, profile.is_astray ? "" : node->backend);
    }
    profile.nodes.count = 0;
    profile.is_astray = false;
}
