"""SmolLM2-135M-Instruct from the model hub, as GGUF files of any quantisation."""

import json
import shutil
import struct
import subprocess
import urllib.request

import gguf
import numpy as np

HUB = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/"


def download(name, folder, hub=HUB):
    path = folder / name
    if not path.exists():
        partial = path.with_suffix(".part")
        with urllib.request.urlopen(hub + name) as source, partial.open("wb") as file:
            shutil.copyfileobj(source, file)
        partial.rename(path)
    return path


def read_tensors(path):
    """A safetensors file of bfloat16, each of which is the upper half of a float."""
    content = np.memmap(path, np.uint8, "r")
    (length,) = struct.unpack("<Q", content[:8].tobytes())
    for name, entry in json.loads(content[8 : 8 + length].tobytes()).items():
        if name != "__metadata__":
            start, end = (8 + length + offset for offset in entry["data_offsets"])
            halves = content[start:end].view(np.uint16).astype(np.uint32)
            yield name, (halves << 16).view(np.float32).reshape(entry["shape"])


def interleave(weights, heads):
    """The hub's rotary embedding pairs a head's two halves, and llama.cpp's pairs neighbours."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_tokenizer(writer, tokenizer, config):
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([int(kinds[token in special]) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def convert(folder, path):
    config = json.loads(download("config.json", folder).read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, json.loads(download("tokenizer.json", folder).read_text()), config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in read_tensors(download("model.safetensors", folder)):
        kind = name.split(".")[-2]
        weights = interleave(values, heads[kind]) if kind in heads else values
        writer.add_tensor(
            names.get_name(name, try_suffixes=(".weight",)),
            weights.astype(np.float16 if weights.ndim > 1 else np.float32),
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def quantised(folder, kind, prefix):
    """`prefix` holds bin/llama-quantize."""
    whole, path = folder / "smollm2-f16.gguf", folder / f"smollm2-{kind}.gguf"
    if not whole.exists():
        convert(folder, folder / "partial.gguf")
        (folder / "partial.gguf").rename(whole)
    if not path.exists():
        command = [prefix / "bin/llama-quantize", whole, path, kind]
        subprocess.run(command, check=True, capture_output=True)
    return path
