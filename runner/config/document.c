#include "runner/config/document.h"

#include "base/text.h"

#include <stdlib.h>
#include <strings.h>
#include <yaml.h>

#define NO_BREAK_SPACE "\u00a0"

enum { MOST_ANCHORS = 1000, MOST_KEYS = 1000, BYTES_PER_WEIGHT = 64 };

struct anchor {
    char *name;
    struct node *node;
};

struct parser {
    yaml_parser_t yaml;
    yaml_event_t event;
    struct document *document;
    struct span text;
    struct node place; /* of the current event */
    VECTOR(struct anchor) anchors;
    size_t total_weight;
    struct error *error;
};

void document_release(struct document *document)
{
    for (size_t i = 0; i < document->nodes.count; i++) {
        struct node *node = document->nodes.items[i];
        free(node->text);
        free(node->children.items);
        free(node);
    }
    free(document->nodes.items);
    *document = (struct document){0};
}

struct node *document_add(struct document *document, enum node_kind kind, const struct node *place)
{
    struct node *node = xmalloc(sizeof *node);
    *node = (struct node){.kind = kind,
                          .source = place->source,
                          .line = place->line,
                          .column = place->column,
                          .weight = 1};
    *vector_push(&document->nodes) = node;
    return node;
}

struct node **node_slot(const struct node *mapping, const char *key)
{
    for (size_t i = 0; mapping->kind == NODE_MAPPING && i < mapping->children.count; i += 2) {
        if (text_same_word(mapping->children.items[i]->text, key))
            return &mapping->children.items[i + 1];
    }
    return NULL;
}

struct node **node_exact_slot(const struct node *mapping, const char *name)
{
    for (size_t i = 0; mapping->kind == NODE_MAPPING && i < mapping->children.count; i += 2) {
        if (strcmp(mapping->children.items[i]->text, name) == 0)
            return &mapping->children.items[i + 1];
    }
    return NULL;
}

bool node_blame(const struct node *node, struct error *error)
{
    if (node->line == 0)
        return error_add_place(error, "%s", node->source);
    return error_add_place(error, "%s:%zu:%zu", node->source, node->line, node->column);
}

static void move_to(struct parser *parser, yaml_mark_t mark)
{
    parser->place.line = mark.line + 1;
    parser->place.column = mark.column + 1;
}

static bool fail_on_no_break_space(struct parser *parser)
{
    return node_fail(&parser->place, parser->error,
                     "this line has a no-break space, as text copied from a web page often does, "
                     "and YAML needs a plain one; type the line again");
}

static bool has_no_break_space_as_syntax(struct span text)
{
    span_skip_spaces(&text);
    return span_starts_with(text, NO_BREAK_SPACE) || span_starts_with(text, "-" NO_BREAK_SPACE) ||
           span_contains(text, ":" NO_BREAK_SPACE);
}

/* What is pasted from a page or a chat breaks the syntax in ways that libyaml cannot name. */
static bool check_lines_not_pasted(struct parser *parser, struct span rest, size_t last_line)
{
    struct span line;
    for (size_t number = 0; number <= last_line && span_take_line(&rest, &line); number++) {
        move_to(parser, (yaml_mark_t){.line = number});
        if (span_starts_with(line, "```"))
            return node_fail(&parser->place, parser->error,
                             "this is a Markdown code fence, not YAML; remove the line");
        struct span code = {0};
        if (span_take_field(&line, '#', &code) && has_no_break_space_as_syntax(code))
            return fail_on_no_break_space(parser);
    }
    return true;
}

static bool check_not_pasted(struct parser *parser, size_t last_line)
{
    /* libyaml decodes UTF-16 for itself only. */
    struct buffer text = {0};
    buffer_add(&text, parser->text.data, parser->text.length);
    text_normalise_encoding(&text);
    bool ok = check_lines_not_pasted(parser, buffer_span(&text), last_line);
    buffer_release(&text);
    return ok;
}

static bool fail_on_syntax(struct parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    const char *advice = "check the indentation, brackets and quotes";
    /* libyaml describes every fault but this one. */
    if (!yaml->problem)
        out_of_memory();
    if (!check_not_pasted(parser, yaml->problem_mark.line))
        return false;
    move_to(parser, yaml->problem_mark);
    if (yaml->error == YAML_READER_ERROR) {
        /* An encoding error comes with an offset only. */
        yaml_mark_t mark = {0};
        for (size_t i = 0; i < MIN(yaml->problem_offset, parser->text.length); i++) {
            mark.line += parser->text.data[i] == '\n';
            mark.column = parser->text.data[i] == '\n' ? 0 : mark.column + 1;
        }
        move_to(parser, mark);
        advice = "save the file as UTF-8 text";
    } else if (yaml->buffer.pointer < yaml->buffer.last && *yaml->buffer.pointer == '\t') {
        advice = "indent with spaces, not tabs";
    }
    return node_fail(&parser->place, parser->error, "not valid YAML: %s; %s", yaml->problem,
                     advice);
}

static bool advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    if (!yaml_parser_parse(&parser->yaml, &parser->event))
        return fail_on_syntax(parser);
    move_to(parser, parser->event.start_mark);
    return true;
}

static bool add_weight(struct parser *parser, size_t weight)
{
    parser->total_weight += weight;
    return parser->total_weight <= DOCUMENT_MOST_NODES ||
           node_fail(&parser->place, parser->error,
                     "more than %d values, counting aliases in full; split the config",
                     DOCUMENT_MOST_NODES);
}

static struct node *resolve_alias(struct parser *parser)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    for (size_t i = parser->anchors.count; i-- > 0;) {
        struct node *node = parser->anchors.items[i].node;
        if (strcmp(parser->anchors.items[i].name, name) == 0)
            return add_weight(parser, node->weight) ? node : NULL;
    }
    (void)node_fail(&parser->place, parser->error,
                    "no anchor '&%s' is complete before this alias; define it earlier", name);
    return NULL;
}

static bool read_scalar(struct parser *parser, struct node *node)
{
    const char *text = (const char *)parser->event.data.scalar.value;
    node->text = xstrdup(text);
    bool is_plain = parser->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node->is_null = is_plain && (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
    if (is_plain && has_no_break_space_as_syntax(span_of(text)))
        return fail_on_no_break_space(parser);
    if (strlen(text) != parser->event.data.scalar.length)
        return node_fail(node, parser->error, "text cannot hold a NUL character; remove it");
    /* Each alias of a text becomes a copy of it. */
    node->weight += strlen(text) / BYTES_PER_WEIGHT;
    return add_weight(parser, node->weight - 1);
}

static bool add_pair(struct parser *parser, struct node *mapping, struct node *key,
                     struct node *value)
{
    if (mapping->children.count / 2 == MOST_KEYS)
        return node_fail(key, parser->error, "more than %d keys in one mapping; split it",
                         MOST_KEYS);
    *vector_push(&mapping->children) = key;
    *vector_push(&mapping->children) = value;
    return true;
}

static bool merge_from(struct parser *parser, struct node *mapping, const struct node *source)
{
    if (source->kind != NODE_MAPPING)
        return node_fail(source, parser->error, "'<<' merges mappings; give it an alias of one");
    for (size_t i = 0; i < source->children.count; i += 2) {
        struct node **pair = &source->children.items[i];
        if (!node_exact_slot(mapping, pair[0]->text) &&
            !add_pair(parser, mapping, pair[0], pair[1]))
            return false;
    }
    return true;
}

static bool check_key(struct parser *parser, const struct node *mapping, const struct node *key)
{
    if (key->kind != NODE_SCALAR)
        return node_fail(key, parser->error, "a key must be plain text; check the brackets");
    for (size_t i = 0; i < mapping->children.count; i += 2) {
        const struct node *earlier = mapping->children.items[i];
        if (strcmp(earlier->text, key->text) == 0)
            return node_fail(key, parser->error, "'%s' is already set on line %zu; keep one",
                             key->text, earlier->line);
    }
    return true;
}

/* Refuse repeated keys, and fold in `<<`, below the mapping's own keys. */
static bool finish_mapping(struct parser *parser, struct node *mapping)
{
    struct node **written = mapping->children.items;
    size_t count = mapping->children.count;
    memset(&mapping->children, 0, sizeof mapping->children);

    bool ok = true;
    for (size_t i = 0; ok && i < count; i += 2) {
        ok = check_key(parser, mapping, written[i]) &&
             (strcmp(written[i]->text, "<<") == 0 ||
              add_pair(parser, mapping, written[i], written[i + 1]));
    }
    mapping->own_count = mapping->children.count;
    for (size_t i = 0; ok && i < count; i += 2) {
        const struct node *merged = written[i + 1];
        if (strcmp(written[i]->text, "<<") != 0)
            continue;
        if (merged->kind != NODE_LIST)
            ok = merge_from(parser, mapping, merged);
        for (size_t j = 0; ok && merged->kind == NODE_LIST && j < merged->children.count; j++)
            ok = merge_from(parser, mapping, merged->children.items[j]);
    }
    free(written);
    return ok;
}

static struct node *read_node(struct parser *parser, int depth);

static bool read_children(struct parser *parser, struct node *node, int depth)
{
    if (depth == DOCUMENT_MOST_DEPTH)
        return node_fail(node, parser->error, "nested more than %d deep; check the brackets",
                         DOCUMENT_MOST_DEPTH);
    while (advance(parser)) {
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (parser->event.type == YAML_MAPPING_END_EVENT)
            return finish_mapping(parser, node);
        struct node *child = read_node(parser, depth + 1);
        if (!child)
            return false;
        *vector_push(&node->children) = child;
        node->weight += child->weight;
    }
    return false;
}

static struct node *read_node(struct parser *parser, int depth)
{
    const yaml_event_t *event = &parser->event;
    if (event->type == YAML_ALIAS_EVENT)
        return resolve_alias(parser);

    struct node *node = document_add(parser->document, NODE_SCALAR, &parser->place);
    const yaml_char_t *anchor_name = event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = NODE_LIST;
        anchor_name = event->data.sequence_start.anchor;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        node->kind = NODE_MAPPING;
        anchor_name = event->data.mapping_start.anchor;
    }
    char *anchor = anchor_name ? xstrdup((const char *)anchor_name) : NULL;
    bool ok =
        add_weight(parser, 1) && (node->kind == NODE_SCALAR ? read_scalar(parser, node)
                                                            : read_children(parser, node, depth));
    /* Known only once complete, so no node can hold itself. */
    if (anchor)
        *vector_push(&parser->anchors) = (struct anchor){anchor, node};
    if (ok && parser->anchors.count > MOST_ANCHORS)
        ok = node_fail(node, parser->error, "more than %d anchors; split the config", MOST_ANCHORS);
    return ok ? node : NULL;
}

static bool advance_twice(struct parser *parser)
{
    bool moved = advance(parser);
    return moved && advance(parser);
}

static struct node *read_only_document(struct parser *parser)
{
    if (!advance_twice(parser))
        return NULL;
    if (parser->event.type == YAML_STREAM_END_EVENT) {
        struct node *empty = document_add(parser->document, NODE_SCALAR, &parser->place);
        empty->text = xstrdup("");
        empty->is_null = true;
        return empty;
    }
    struct node *root = advance(parser) ? read_node(parser, 0) : NULL;
    if (!root || !advance_twice(parser))
        return NULL;
    bool alone =
        parser->event.type == YAML_STREAM_END_EVENT ||
        node_fail(&parser->place, parser->error, "a second YAML document starts here; keep one");
    return alone ? root : NULL;
}

struct node *document_parse(struct document *document, struct span text, const char *source,
                            struct error *error)
{
    struct parser parser = {
        .document = document, .text = text, .place.source = source, .error = error};
    if (!yaml_parser_initialize(&parser.yaml))
        out_of_memory();
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)(text.data ? text.data : ""),
                                 text.length);
    struct node *root = read_only_document(&parser);

    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    for (size_t i = 0; i < parser.anchors.count; i++)
        free(parser.anchors.items[i].name);
    free(parser.anchors.items);
    return root;
}
