/* The TOSA operators in a SPIR-V graph, with the types that give their shapes. */
#include "analyzers/models/payloads.h"
#include "analyzers/models/tosa_names.h"

enum { MAGIC = 0x07230203, HEADER_WORDS = 5, WORD_BYTES = 4 };
enum opcode {
    IMPORT_SET = 11,
    OPERATOR = 12,
    TYPE_BOOL = 20,
    TYPE_INTEGER = 21,
    TYPE_FLOAT = 22,
    CONSTANT = 43,
    COMPOSITE = 44,
    TYPE_TENSOR = 4163,
    GRAPH_CONSTANT = 4181,
    GRAPH_INPUT = 4184,
    GRAPH_OUTPUT = 4185,
    REPEATED = 4461,
};

struct module {
    struct node_list *list;
    struct flatbuffer words;
    struct map definitions; /* each id's instruction, as the index of its first word */
    uint32_t number;
};

/* An absent instruction has no words, and a word that an instruction lacks is 0. */
struct instruction {
    uint32_t start, length, opcode;
};

static struct instruction instruction_at(struct module *module, uint32_t start)
{
    uint32_t first = (uint32_t)flat_raw_number(&module->words, (uint64_t)start * WORD_BYTES, 4);
    return (struct instruction){start, first >> 16, first & UINT16_MAX};
}

static uint32_t word_of(struct module *module, struct instruction instruction, uint32_t index)
{
    uint64_t position = ((uint64_t)instruction.start + index) * WORD_BYTES;
    return index < instruction.length ? (uint32_t)flat_raw_number(&module->words, position, 4) : 0;
}

/* The instruction that defines the id in one of this one's words. */
static struct instruction follow(struct module *module, struct instruction instruction,
                                 uint32_t index)
{
    uint32_t start = map_get(&module->definitions, word_of(module, instruction, index));
    return start == MAP_MISSING ? (struct instruction){0} : instruction_at(module, start);
}

static const char *element_name(struct module *module, struct instruction element)
{
    static const char *const integers[] = {
        [1] = "int8", [2] = "int16", [4] = "int32", [8] = "int64"};
    static const char *const floats[] = {[1] = "float8", [2] = "float16", [4] = "float32"};
    uint32_t bytes = word_of(module, element, 2) / 8;
    return element.opcode == TYPE_BOOL      ? "bool"
           : element.opcode == TYPE_INTEGER ? NAME_AMONG(integers, bytes)
           : element.opcode == TYPE_FLOAT   ? NAME_AMONG(floats, bytes)
                                            : NULL;
}

static struct tensor tensor_from(struct module *module, struct instruction value)
{
    struct instruction type = follow(module, value, 1), shape = follow(module, type, 4);
    struct tensor tensor = {.key = map_pair_key(module->number, word_of(module, value, 2)),
                            .type = element_name(module, follow(module, type, 2))};
    uint32_t rank = shape.length ? word_of(module, follow(module, type, 3), 3) : 0;
    for (uint32_t i = 0; i < MIN(rank, LISTED_DIMENSIONS); i++) {
        struct instruction size = follow(module, shape, shape.opcode == REPEATED ? 3 : 3 + i);
        tensor_add_size(&tensor, size.opcode == CONSTANT ? (int64_t)word_of(module, size, 3) : -1);
    }
    return tensor;
}

static bool imports_tosa(struct module *module, struct instruction import)
{
    return import.opcode == IMPORT_SET && import.length > 2 &&
           span_is(flat_range(&module->words, ((uint64_t)import.start + 2) * WORD_BYTES, 4),
                   "TOSA");
}

/* Attributes are operands too, and are told from tensors by what defines them. */
static void read_operator(struct module *module, struct instruction operation)
{
    uint64_t code = word_of(module, operation, 4);
    bool is_tosa = imports_tosa(module, follow(module, operation, 3));
    node_begin_numbered(module->list, is_tosa ? tosa_operator_name(1, code + 1) : NULL, "SPIRV_",
                        code);
    for (uint32_t i = 5; i < operation.length && !module->words.damaged; i++) {
        struct instruction operand = follow(module, operation, i);
        if (operand.opcode != OPERATOR && operand.opcode != GRAPH_INPUT &&
            operand.opcode != GRAPH_CONSTANT)
            continue;
        struct tensor input = tensor_from(module, operand);
        node_read(module->list, &input);
    }
    struct tensor result = tensor_from(module, operation);
    node_write(module->list, &result);
    node_end(module->list);
}

static void read_instruction(struct module *module, struct instruction instruction)
{
    uint32_t first = word_of(module, instruction, 1), second = word_of(module, instruction, 2);
    switch (instruction.opcode) {
    case IMPORT_SET:
    case TYPE_BOOL:
    case TYPE_INTEGER:
    case TYPE_FLOAT:
    case TYPE_TENSOR:
        map_put(&module->definitions, first, instruction.start);
        return;
    case GRAPH_OUTPUT:
        node_list_add_output(module->list,
                             &(struct tensor){.key = map_pair_key(module->number, first)});
        return;
    case OPERATOR:
        /* Debugging notes are extended instructions too, whose result has no type of ours. */
        if (follow(module, instruction, 1).opcode == TYPE_TENSOR ||
            imports_tosa(module, follow(module, instruction, 3)))
            read_operator(module, instruction);
        break;
    case GRAPH_INPUT:
        node_list_add_input(module->list,
                            &(struct tensor){.key = map_pair_key(module->number, second)});
        break;
    case CONSTANT:
    case COMPOSITE:
    case REPEATED:
    case GRAPH_CONSTANT:
        break;
    default:
        return;
    }
    map_put(&module->definitions, second, instruction.start);
}

bool spirv_read_graph(struct node_list *list, struct span words, uint32_t number)
{
    struct graph *graph = list->graph;
    struct module module = {list, flat_enter(&graph->file, words), {0}, number};
    size_t count = MIN(words.length / WORD_BYTES, INT32_MAX);
    if (count < HEADER_WORDS || flat_raw_number(&module.words, 0, 4) != MAGIC)
        return false;
    for (uint32_t at = HEADER_WORDS;
         at < count && !module.words.damaged && graph_is_sound(graph);) {
        struct instruction instruction = instruction_at(&module, at);
        module.words.damaged |= instruction.length == 0 || instruction.length > count - at;
        read_instruction(&module, instruction);
        at += instruction.length;
    }
    map_release(&module.definitions);
    flat_leave(&graph->file, &module.words);
    return true;
}
