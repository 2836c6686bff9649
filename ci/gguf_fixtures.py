"""Write the GGUF reader's fixtures with the gguf package, small enough to be the fuzzer's seeds."""

from pathlib import Path

import gguf
import numpy as np

FOLDER = Path(__file__).resolve().parents[1] / "tests/fixtures/gguf"
WIDTH, HEADS, KEY_LENGTH, VALUE_LENGTH = 32, 4, 8, 4
KV_HEADS = [2, 1]
TOKENS = ["<s>", "a", "\u2581b", ""]


def add_zeros(writer: gguf.GGUFWriter, name: str, rows: int, kind: str) -> None:
    stored = gguf.GGMLQuantizationType[kind]
    elements, size = gguf.GGML_QUANT_SIZES[stored]
    row_bytes = max(WIDTH // elements, 1) * size
    writer.add_tensor(name, np.zeros((rows, row_bytes), np.uint8), raw_dtype=stored)


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_attention() -> None:
    writer = gguf.GGUFWriter(FOLDER / "attention.gguf", "llama")
    writer.add_block_count(len(KV_HEADS))
    writer.add_context_length(128)
    writer.add_embedding_length(WIDTH)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_key_length(KEY_LENGTH)
    writer.add_value_length(VALUE_LENGTH)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_token_list(TOKENS)
    add_zeros(writer, "token_embd.weight", len(TOKENS), "F16")
    for layer, heads in enumerate(KV_HEADS):
        add_zeros(writer, f"blk.{layer}.attn_k.weight", heads * KEY_LENGTH, "Q8_0")
        add_zeros(writer, f"blk.{layer}.attn_v.weight", heads * VALUE_LENGTH, "Q4_0")
    add_zeros(writer, "output.weight", len(TOKENS), "Q8_0")
    finish(writer)


def write_values() -> None:
    writer = gguf.GGUFWriter(FOLDER / "values.gguf", "none")
    writer.add_custom_alignment(64)
    for bits in (8, 16, 32, 64):
        getattr(writer, f"add_uint{bits}")(f"u{bits}", 200)
        getattr(writer, f"add_int{bits}")(f"i{bits}", -100)
    writer.add_float32("f32", 0.5)
    writer.add_float64("f64", -0.25)
    writer.add_bool("flag", True)
    writer.add_string("long", "x" * 201)
    writer.add_array("nested", [[1, 2], [3]])
    writer.add_uint16("split.count", 0)
    writer.add_uint16("split.no", 0)
    add_zeros(writer, "first", 1, "Q6_K")
    add_zeros(writer, "second", 1, "F32")
    finish(writer)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_attention()
    write_values()
