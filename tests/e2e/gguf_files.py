"""Small language models in GGUF, and the builds of llama.cpp that run them. PYTEST_DONT_REWRITE"""

from pathlib import Path

import numpy as np
import pytest
from harness import ROOT

gguf = pytest.importorskip("gguf", reason="the gguf package is missing; run ci/setup --tests")

OLD_BUILD, NEW_BUILD = "5649", "9222"
VOCABULARY_SIZE = 320
HEADS, KV_HEADS = 2, 1


def build_prefix(build):
    """With lib/libllama.so and bin/llama-bench."""
    prefix = ROOT / "build/parts/llama" / build
    if not (prefix / "installed").exists():
        pytest.skip(f"llama.cpp {build} is not installed; run ci/parts/llama.sh")
    return prefix.resolve()


@pytest.fixture(scope="session")
def libllama():
    """libllama(build) gives that build's library, and libllama() the newest."""
    return lambda build=NEW_BUILD: build_prefix(build) / "lib/libllama.so"


def kv_bytes_per_token(layers=2, width=64):
    """Of write_llama(), with a cache in f16."""
    return layers * 2 * (width // HEADS * KV_HEADS) * 2


def add_vocabulary(writer):
    kind = gguf.TokenType
    letters = [*"\u2581abcdefghijklmnopqrstuvwxyz"]
    pairs = [first + second for first in "\u2581t" for second in letters[1:]]
    tokens = [("<unk>", kind.UNKNOWN), ("<s>", kind.CONTROL), ("</s>", kind.CONTROL)]
    tokens += [(f"<0x{byte:02X}>", kind.BYTE) for byte in range(256)]
    tokens += [(piece, kind.NORMAL) for piece in letters + pairs]
    texts, kinds = zip(*tokens[:VOCABULARY_SIZE], strict=True)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(texts)
    writer.add_token_types([int(one) for one in kinds])
    writer.add_token_scores([-float(rank) for rank in range(len(texts))])


def start_model(path, architecture, layers, width, vocabulary):
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_context_length(4096)
    writer.add_block_count(layers)
    writer.add_embedding_length(width)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(VOCABULARY_SIZE)
    if vocabulary:
        add_vocabulary(writer)
    else:
        writer.add_tokenizer_model("no_vocab")
    return writer


def finish_model(writer, shapes, type_of, seed):
    random = np.random.default_rng(seed)
    for name, shape in shapes.items():
        values = random.standard_normal(shape, dtype=np.float32) / np.float32(shape[-1] ** 0.5)
        if "norm" in name:
            values = np.ones_like(values)
        elif name.endswith("ssm_a"):
            values = -np.abs(values)
        kind = gguf.GGMLQuantizationType[type_of(name) if len(shape) > 1 else "F32"]
        writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def model_shapes(layers, width, block):
    ends = {
        "token_embd.weight": (VOCABULARY_SIZE, width),
        "output_norm.weight": (width,),
        "output.weight": (VOCABULARY_SIZE, width),
    }
    return ends | {f"blk.{n}.{name}": shape for n in range(layers) for name, shape in block.items()}


def write_llama(
    path, layers=2, width=64, vocabulary=True, kind="F16", kinds=None, seed=0, window=0
):
    """The matrices are of `kind`, such as F32, Q8_0 or Q4_0, but for those whose names hold a key
    of `kinds`. The width is a multiple of 64. With a window it is a Gemma 2, in which every other
    layer sees only so many tokens."""
    writer = start_model(path, "gemma2" if window else "llama", layers, width, vocabulary)
    head, hidden = width // HEADS, 2 * width
    writer.add_feed_forward_length(hidden)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_rope_dimension_count(head)
    block = {
        "attn_norm.weight": (width,),
        "attn_q.weight": (width, width),
        "attn_k.weight": (head * KV_HEADS, width),
        "attn_v.weight": (head * KV_HEADS, width),
        "attn_output.weight": (width, width),
        "ffn_norm.weight": (width,),
        "ffn_gate.weight": (hidden, width),
        "ffn_up.weight": (hidden, width),
        "ffn_down.weight": (width, hidden),
    }

    def type_of(name):
        return next((own for part, own in (kinds or {}).items() if part in name), kind)

    if window:
        writer.add_sliding_window(window)
        block |= dict.fromkeys(("post_attention_norm.weight", "post_ffw_norm.weight"), (width,))
    shapes = model_shapes(layers, width, block)
    if window:
        del shapes["output.weight"]
    finish_model(writer, shapes, type_of, seed)
    return Path(path)


def write_mamba(path, layers=2, width=64, vocabulary=True, seed=0):
    """A recurrent model, whose state cannot be rewound."""
    writer = start_model(path, "mamba", layers, width, vocabulary)
    inner, kernel, state, rank = 2 * width, 4, 16, width // 16
    writer.add_feed_forward_length(0)
    writer.add_head_count(0)
    writer.add_ssm_conv_kernel(kernel)
    writer.add_ssm_inner_size(inner)
    writer.add_ssm_state_size(state)
    writer.add_ssm_time_step_rank(rank)
    block = {
        "attn_norm.weight": (width,),
        "ssm_in.weight": (2 * inner, width),
        "ssm_conv1d.weight": (inner, kernel),
        "ssm_conv1d.bias": (inner,),
        "ssm_x.weight": (rank + 2 * state, inner),
        "ssm_dt.weight": (inner, rank),
        "ssm_dt.bias": (inner,),
        "ssm_a": (inner, state),
        "ssm_d": (inner,),
        "ssm_out.weight": (width, inner),
    }
    finish_model(writer, model_shapes(layers, width, block), lambda name: "F32", seed)
    return Path(path)
