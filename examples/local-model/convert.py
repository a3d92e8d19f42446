#!/usr/bin/env python3
"""Converts a SmolLM2 download to an 8-bit GGUF file for llama.cpp.

Usage: convert.py FOLDER OUTPUT. It needs `pip install gguf ml_dtypes numpy safetensors`.
llama.cpp's own converter does the same for many more models, but needs PyTorch.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  Importing it teaches numpy the type bfloat16, which the weights have.
import numpy
from safetensors import safe_open

Json = dict[str, Any]


def add_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    special = {token["content"] for token in tokenizer["added_tokens"]}
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens = [by_id[number] for number in range(len(by_id))]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def with_rotary_pairs_adjacent(weights: Any, heads: int) -> Any:
    """The download pairs each row of a head with the one half a head further on. llama.cpp pairs neighbours."""
    size = len(weights) // heads
    in_head = [row + offset for row in range(size // 2) for offset in (0, size // 2)]
    return weights[[head * size + row for head in range(heads) for row in in_head]]


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: Json) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    with safe_open(folder / "model.safetensors", framework="numpy") as file:
        for key in list(file.keys()):
            weights = file.get_tensor(key).astype(numpy.float32)
            if key.endswith("q_proj.weight"):
                weights = with_rotary_pairs_adjacent(weights, config["num_attention_heads"])
            if key.endswith("k_proj.weight"):
                weights = with_rotary_pairs_adjacent(weights, config["num_key_value_heads"])
            name = f"{names[key.removesuffix('.weight')]}.weight"
            if weights.ndim == 1:
                writer.add_tensor(name, weights)
            else:
                writer.add_tensor(name, gguf.quantize(weights, eight_bits), raw_dtype=eight_bits)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(sys.argv[2], "llama")
    add_shape(writer, config)
    add_vocabulary(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
