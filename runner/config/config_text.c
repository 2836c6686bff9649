#include "runner/config/config_text.h"

#include "base/text.h"
#include "runner/config/options.h"

#include <stdlib.h>
#include <yaml.h>

struct writer {
    yaml_document_t document;
    const char *way_back;
};

static bool is_relative_path(const struct option *option, const char *text)
{
    if (option && (option->flags & OPTION_SHORTHAND))
        option = option->fields;
    struct span path = span_trim(span_of(text));
    return option && option->type == OPTION_PATH && !span_starts_with(path, "/") &&
           !span_starts_with(path, "~/") && !span_starts_with(path, "${");
}

/* Each of these gives the node's number, or 0 on failure. */
static int add_scalar(struct writer *writer, const struct node *node, const struct option *option)
{
    char *text = xprintf("%s%s", is_relative_path(option, node->text) ? writer->way_back : "",
                         node->is_null && !*node->text ? "null" : node->text);
    bool looks_null = !*text || strcmp(text, "~") == 0 || text_same_word(text, "null");
    bool is_quoted = !node->is_null && (looks_null || !is_plain_ascii(span_of(text)));
    int added = yaml_document_add_scalar(&writer->document, NULL, (yaml_char_t *)text, -1,
                                         is_quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                                   : YAML_ANY_SCALAR_STYLE);
    free(text);
    return added;
}

/* `option` may be NULL. With `has_names`, the node's keys are the user's. */
static int add_node(struct writer *writer, const struct node *node, const struct option *option,
                    bool has_names)
{
    yaml_document_t *document = &writer->document;
    struct node *const *children = node->children.items;
    if (node->kind == NODE_SCALAR)
        return add_scalar(writer, node, has_names ? NULL : option);
    if (node->kind == NODE_LIST) {
        bool is_flat = node->children.count > 0 && children[0]->kind == NODE_SCALAR;
        int list = yaml_document_add_sequence(
            document, NULL, is_flat ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
        for (size_t i = 0; list && i < node->children.count; i++) {
            int item = add_node(writer, children[i], option, false);
            if (!item || !yaml_document_append_sequence_item(document, list, item))
                return 0;
        }
        return list;
    }
    const struct option *fields = option ? option_fields(option) : NULL;
    int mapping = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    for (size_t i = 0; mapping && i < node->children.count; i += 2) {
        const struct option *field = fields ? option_find(fields, children[i]->text) : NULL;
        int key = add_scalar(writer, children[i], NULL);
        int value = has_names ? add_node(writer, children[i + 1], option, false)
                              : add_node(writer, children[i + 1], field,
                                         field && (field->flags & OPTION_NAMED));
        if (!key || !value || !yaml_document_append_mapping_pair(document, mapping, key, value))
            return 0;
    }
    return mapping;
}

/* libyaml sets the signature. NOLINTNEXTLINE(readability-non-const-parameter) */
static int take_output(void *out, unsigned char *bytes, size_t length)
{
    buffer_add(out, bytes, length);
    return 1;
}

bool config_add_text(struct buffer *out, const struct config *config, const char *way_back,
                     struct error *error)
{
    struct writer writer = {.way_back = way_back};
    if (!yaml_document_initialize(&writer.document, NULL, NULL, NULL, 1, 1))
        out_of_memory();
    if (!add_node(&writer, config->tree, &config_root, false)) {
        stop_if_memory_ran_out();
        yaml_document_delete(&writer.document);
        return fail_input(error, "a config can hold only UTF-8, and one of the paths is not; "
                                 "rename that file or folder");
    }
    yaml_emitter_t emitter;
    if (!yaml_emitter_initialize(&emitter))
        out_of_memory();
    yaml_emitter_set_output(&emitter, take_output, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    /* This deletes the document. */
    if (!yaml_emitter_dump(&emitter, &writer.document) || !yaml_emitter_flush(&emitter))
        out_of_memory();
    yaml_emitter_delete(&emitter);
    return true;
}
