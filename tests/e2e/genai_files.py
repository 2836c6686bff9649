"""A tiny decoder for ONNX Runtime GenAI, with the operators that its model builder uses."""

import json
import math
import struct

from onnx_files import FLOAT, INT64, field

INT32, INTEGER_ATTRIBUTE = 6, 2
HEADS, KV_HEADS, HEAD_SIZE, VOCABULARY, CONTEXT = 4, 2, 16, 300, 1024
WIDTH, KV_WIDTH = HEADS * HEAD_SIZE, KV_HEADS * HEAD_SIZE
END = 0


def cache_bytes(layers, tokens):
    return layers * tokens * 2 * KV_WIDTH * 4


def value(number, name, kind, *shape):
    sizes = [field(1, field(2 if isinstance(size, str) else 1, size)) for size in shape]
    return field(number, field(1, name), field(2, field(1, field(1, kind), field(2, *sizes))))


class Graph:
    def __init__(self):
        self.fields, self.data = b"", b""

    def node(self, name, inputs, outputs=None, domain="", **integers):
        """Its type is the last part of its name."""
        outputs = outputs or [f"{name}/output_0"]
        parts = [field(1, each) for each in inputs] + [field(2, each) for each in outputs]
        parts += [field(3, name), field(4, name.rsplit("/", 1)[1]), field(7, domain)]
        for key, number in integers.items():
            parts.append(field(5, field(1, key), field(3, number), field(20, INTEGER_ATTRIBUTE)))
        self.fields += field(1, *parts)
        return outputs[0]

    def integers(self, name, number, *shape):
        sizes = [field(1, size) for size in shape]
        content = field(9, struct.pack("<q", number))
        self.fields += field(5, *sizes, field(2, INT64), field(8, name), content)
        return name

    def weights(self, name, rows, columns, scale=1.0):
        row = struct.pack(f"<{columns}f", *(scale * math.sin(i) / rows for i in range(columns)))
        place = {"location": "model.onnx.data", "offset": len(self.data), "length": len(row) * rows}
        entries = [field(13, field(1, key), field(2, str(text))) for key, text in place.items()]
        sizes = field(1, rows) + field(1, columns)
        self.fields += field(5, sizes, field(2, FLOAT), field(8, name), field(14, 1), *entries)
        self.data += row * rows
        return name

    def product(self, name, source, rows, columns):
        return self.node(f"{name}/MatMul", [source, self.weights(f"{name}.weight", rows, columns)])


def add_lengths(graph):
    """The last position and the whole length, from the mask."""
    one = graph.integers("ones", 1, 1)
    count = graph.node("/mask/ReduceSum", ["attention_mask", one], keepdims=0)
    last = graph.node("/mask/last/Cast", [graph.node("/mask/Sub", [count, one])], to=INT32)
    shape = graph.node("/mask/Shape", ["attention_mask"])
    whole = graph.node("/mask/Gather", [shape, graph.integers("one", 1)])
    return [last, graph.node("/mask/whole/Cast", [whole], to=INT32)]


def add_layer(graph, layer, state, lengths, hidden):
    name = f"/model/layers.{layer}"
    past = [f"past_key_values.{layer}.{part}" for part in ("key", "value")]
    present = [f"present.{layer}.{part}" for part in ("key", "value")]
    for before, after in zip(past, present, strict=True):
        graph.fields += value(11, before, FLOAT, "batch", KV_HEADS, "past", HEAD_SIZE)
        graph.fields += value(12, after, FLOAT, "batch", KV_HEADS, "total", HEAD_SIZE)
    widths = {"q": WIDTH, "k": KV_WIDTH, "v": KV_WIDTH}
    parts = [graph.product(f"{name}/attn/{key}", state, WIDTH, widths[key]) for key in widths]
    attended = graph.node(
        f"{name}/attn/GroupQueryAttention",
        parts + past + lengths,
        [f"{name}/attended", *present],
        "com.microsoft",
        num_heads=HEADS,
        kv_num_heads=KV_HEADS,
    )
    wide = graph.node(
        f"{name}/mlp/Tanh", [graph.product(f"{name}/mlp/up", attended, WIDTH, hidden)]
    )
    return graph.node(
        f"{name}/Add", [state, graph.product(f"{name}/mlp/down", wide, hidden, WIDTH)]
    )


def write_graph(folder, layers, hidden, head_scale, waste):
    graph = Graph()
    lengths = add_lengths(graph)
    state = graph.node("/embed/Gather", [graph.weights("embed", VOCABULARY, WIDTH), "input_ids"])
    if waste:
        sizes = graph.integers("wasted", waste, 1)
        spread = graph.node("/waste/Expand", [graph.weights("zero", 1, 1), sizes])
        state = graph.node("/waste/Add", [state, graph.node("/waste/ReduceMax", [spread])])
    for layer in range(layers):
        state = add_layer(graph, layer, state, lengths, hidden)
    head = graph.weights("head", WIDTH, VOCABULARY, head_scale)
    graph.node("/lm_head/MatMul", [state, head], ["logits"])
    ends = value(11, "input_ids", INT64, "batch", "sequence")
    ends += value(11, "attention_mask", INT64, "batch", "total")
    ends += value(12, "logits", FLOAT, "batch", "sequence", VOCABULARY)
    sets = field(8, field(2, 17)) + field(8, field(1, "com.microsoft"), field(2, 1))
    whole = field(1, 8) + field(7, graph.fields, ends, field(2, "decoder")) + sets
    (folder / "model.onnx").write_bytes(whole)
    (folder / "model.onnx.data").write_bytes(graph.data)


def write_tokenizer(folder):
    """Byte pairs with a single merge. U+0120 stands for a space."""
    words = ["<|endoftext|>", *map(chr, range(ord("!"), ord("~") + 1)), "\u0120", "th"]
    tokenizer = {
        "added_tokens": [{"id": END, "content": words[END], "special": True}],
        "model": {
            "type": "BPE",
            "vocab": {word: number for number, word in enumerate(words)},
            "merges": ["t h"],
        },
    }
    ends = dict.fromkeys(("bos_token", "eos_token", "unk_token"), words[END])
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    settings = {"tokenizer_class": "GPT2Tokenizer", **ends}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def write_model(
    folder, layers=2, hidden=128, head_scale=1.0, waste=0, model=(), decoder=(), search=()
):
    """With a `head_scale` of 0 all tokens tie, and the first, which ends a sequence, wins.

    Each pass spreads out `waste` constant values. The rest are keys for the config's sections.
    """
    folder.mkdir(parents=True, exist_ok=True)
    write_graph(folder, layers, hidden, head_scale, waste)
    write_tokenizer(folder)
    shape = {
        "filename": "model.onnx",
        "head_size": HEAD_SIZE,
        "hidden_size": WIDTH,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "num_hidden_layers": layers,
    }
    config = {
        "model": {
            "type": "llama",
            "context_length": CONTEXT,
            "vocab_size": VOCABULARY,
            **dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), END),
            "decoder": shape | dict(decoder),
            **dict(model),
        },
        "search": {"past_present_share_buffer": True, **dict(search)},
    }
    (folder / "genai_config.json").write_text(json.dumps(config))
    return folder
