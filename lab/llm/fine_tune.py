"""Fine-tunes a SmolLM2 model on the training pairs of `auspex llm dataset`, on one core.

It trains low-rank adapters (LoRA), and writes the model's weights with them added in.

    python fine_tune.py HuggingFaceTB/SmolLM2-135M-Instruct pairs weights.safetensors
"""

import json
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file  # type: ignore[import-not-found]
from transformers import AutoModelForCausalLM, AutoTokenizer  # type: ignore[import-not-found]

SEED = 0
# Prompts and answers together. The time is in proportion to them.
TOKENS = {"tune": 15_000, "emulate": 10_000, "lift": 25_000}
RANK = 16
# The layers below these need no backward pass.
ADAPTED_LAYERS = 20
LEARNING_RATE = 2e-3
WARM_UP_STEPS = 8


@dataclass
class Example:
    task: str
    prompt: list[int]
    answer: list[int]


@dataclass
class Adapter:
    layer: Any
    down: Any
    up: Any

    def add_to_output(self, _layer: Any, inputs: Any, output: Any) -> Any:
        return output + inputs[0] @ self.down.T @ self.up.T


def read_examples(pairs: Path, task: str, tokenizer: Any) -> Iterator[Example]:
    """Draws pairs until the task's tokens are spent."""
    lines = (pairs / f"{task}.train.jsonl").read_text().splitlines()
    random.shuffle(lines)
    tokens_left = TOKENS[task]
    for line in lines:
        question, reply = json.loads(line)["messages"]
        chat = tokenizer.apply_chat_template([question], add_generation_prompt=True, tokenize=False)
        prompt = tokenizer.encode(chat)
        answer = [*tokenizer.encode(reply["content"]), tokenizer.eos_token_id]
        if len(prompt) + len(answer) <= tokens_left:
            tokens_left -= len(prompt) + len(answer)
            yield Example(task, prompt, answer)


def attach_adapters(model: Any) -> Iterator[Adapter]:
    for layer in model.model.layers[-ADAPTED_LAYERS:].modules():
        if isinstance(layer, torch.nn.Linear):
            down = torch.randn(RANK, layer.in_features) / layer.in_features**0.5
            up = torch.zeros(layer.out_features, RANK)
            adapter = Adapter(layer, down.requires_grad_(), up.requires_grad_())
            layer.register_forward_hook(adapter.add_to_output)
            yield adapter


def loss_on_answer(model: Any, example: Example) -> Any:
    tokens = torch.tensor([example.prompt + example.answer[:-1]])
    logits = model(tokens, logits_to_keep=len(example.answer), use_cache=False).logits
    return torch.nn.functional.cross_entropy(logits[0], torch.tensor(example.answer))


def train(model: Any, adapters: list[Adapter], examples: list[Example]) -> None:
    """One pass, so each loss that it prints is on a pair that the model has not seen."""
    weights = [matrix for adapter in adapters for matrix in (adapter.down, adapter.up)]
    optimiser = torch.optim.Adam(weights, betas=(0.9, 0.95), fused=True)
    for step, example in enumerate(examples):
        share = min((step + 1) / WARM_UP_STEPS, 1 - step / len(examples))
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
        loss = loss_on_answer(model, example)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        print(f"{step + 1}/{len(examples)} {example.task} {loss.item():.3f}", flush=True)


def save(model: Any, adapters: list[Adapter], output: Path) -> None:
    for adapter in adapters:
        adapter.layer.weight += (adapter.up @ adapter.down).detach()
    save_file({name: it.bfloat16() for name, it in model.named_parameters()}, output)


def fine_tune(name: str, pairs: Path, output: Path) -> None:
    random.seed(SEED)
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    tokenizer = AutoTokenizer.from_pretrained(name)
    examples = [example for task in TOKENS for example in read_examples(pairs, task, tokenizer)]
    random.shuffle(examples)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
    adapters = list(attach_adapters(model))
    train(model, adapters, examples)
    save(model, adapters, output)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    fine_tune(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
