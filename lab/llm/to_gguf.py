"""Downloads a SmolLM2 model from Hugging Face, and writes it as an 8-bit GGUF file.

llama.cpp's own converter is not in its conda-forge package. Given weights, such as those of
fine_tune.py, take the place of the model's own.

    python to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct model.gguf [weights.safetensors]
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy
from huggingface_hub import hf_hub_download


def read_tensors(path: Path) -> Iterator[tuple[str, Any]]:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    data = path.read_bytes()
    body = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:body]).items():
        if name == "__metadata__":
            continue
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}, and only BF16 can be read")
        start, end = entry["data_offsets"]
        halves = numpy.frombuffer(data[body + start : body + end], numpy.uint16)
        yield name, (halves.astype(numpy.uint32) << 16).view(numpy.float32).reshape(entry["shape"])


def interleave(weights: Any, heads: int) -> Any:
    """llama.cpp rotates neighbouring rows of a head, and Transformers its two halves."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: Any, tokenizer: dict[str, Any]) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if it in special else kinds.NORMAL for it in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)


def add_weights(writer: Any, config: dict[str, Any], path: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in read_tensors(path):
        if (layer := name.split(".")[-2]) in heads:
            weights = interleave(weights, heads[layer])
        kinds = gguf.GGMLQuantizationType
        kind = kinds.Q8_0 if weights.ndim == 2 else kinds.F32
        new_name = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(new_name, gguf.quantize(weights, kind), raw_dtype=kind)


def convert(model: str, output: Path, weights: Path | None = None) -> None:
    def download(name: str) -> Path:
        return Path(hf_hub_download(model, name))

    config, tokenizer, chat = (
        json.loads(download(f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    partial = output.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, tokenizer)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])
    add_weights(writer, config, weights or download("model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.rename(output)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    convert(sys.argv[1], *map(Path, sys.argv[2:]))
