/* A YAML file as a tree that remembers where each node was written. */
#ifndef PERFGATE_RUNNER_CONFIG_DOCUMENT_H
#define PERFGATE_RUNNER_CONFIG_DOCUMENT_H

#include "base/error.h"
#include "base/memory.h"
#include "base/span.h"

enum { DOCUMENT_MOST_DEPTH = 32, DOCUMENT_MOST_NODES = 200000 };

enum node_kind { NODE_SCALAR, NODE_LIST, NODE_MAPPING };

struct node {
    enum node_kind kind;
    const char *source; /* the file's name, or the command-line option */
    size_t line,
        column; /* from 1; --set gives line 0, and column 0 to a node that it only implies */
    char *text; /* of a scalar */
    bool is_null;
    /* A list's items, or a mapping's keys and values in turn, with `<<` already merged. */
    VECTOR(struct node *) children;
    size_t own_count; /* the children of a mapping that come before those merged in */
    size_t weight; /* nodes in and under this one, with aliases expanded and long texts as many */
};

/* Owns every node. Aliases share nodes, so copy one before changing it. {0} is empty. */
struct document {
    VECTOR(struct node *) nodes;
};

void document_release(struct document *document);

/* Parse UTF-8 text. `source` must outlive the document. NULL on failure. */
struct node *document_parse(struct document *document, struct span text, const char *source,
                            struct error *error);

/* A new node with the place of `place`. */
struct node *document_add(struct document *document, enum node_kind kind, const struct node *place);

/* Where the key's value is kept in a mapping, or NULL. Case and '-' or '_' do not matter. */
struct node **node_slot(const struct node *mapping, const char *key);

/* The same for a name of the user's, in which every character matters. */
struct node **node_exact_slot(const struct node *mapping, const char *name);

/* Put the node's place before the error's message. Returns false. */
bool node_blame(const struct node *node, struct error *error);

/* Fail with a message at the node's place. */
#define node_fail(node, error, ...) (fail_input(error, __VA_ARGS__), node_blame(node, error), false)

#endif
