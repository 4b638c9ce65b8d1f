"""Trains a model for the inline policy from exported logs, and writes it as ONNX.

    auspex export logs --format parquet -o tables
    python3 train.py tables/inline.parquet -o models
    AUSPEX_MODELS=models/exact clang -Oz -fpass-plugin=libauspex.so -c a.c

Needs torch, onnx and pyarrow. docs/reference/onnx.md has the contract that this follows.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import onnx
import pyarrow.compute
import pyarrow.parquet
import torch
from torch import nn

EXPORT_VERSION = 1
# The plugin divides a model's output by this.
UNIT = 32
MAX_INPUT = 255
MAX_ACTIVATION = 511
# An exact weight is a whole number of 256ths.
WEIGHT_STEPS = 256
# Below 2**24, where float32 stops holding every integer, by enough to absorb rounded weights.
MAX_SUM = 16_000_000
HIDDEN = 32
BATCH = 512


def compand(features: torch.Tensor) -> torch.Tensor:
    """Features as a model sees them: about 16 * log2(1 + |x|), signed."""
    fraction, exponent = torch.frexp(features.double().abs() + 1)
    steps = 16 * (exponent - 2) + torch.floor(32 * fraction)
    return (features.sign() * steps.clamp(max=MAX_INPUT)).float()


def read_examples(path: Path) -> tuple[torch.Tensor, torch.Tensor, dict[str, str]]:
    """Each call's inputs, whether to inline it, and the metadata for a model of them."""
    table = pyarrow.parquet.read_table(path)
    export = json.loads((table.schema.metadata or {}).get(b"auspex", "{}"))
    if (export.get("version"), export.get("policy")) != (EXPORT_VERSION, "inline"):
        sys.exit(f"{path} is not version {EXPORT_VERSION} of `auspex export` for inline")
    # The plugin could not give a model those that only old logs have.
    export["features"] = [it for it in export["features"] if it not in export.get("retired", [])]
    columns = [f"feature_{name}" for name in export["features"]]
    # A call that a rule settled has no features. An old log lacks only the newer ones.
    table = table.filter(pyarrow.compute.coalesce(*table.select(columns).columns).is_valid())
    if table.num_rows == 0:
        sys.exit(f"{path} has no call that a model was asked about")
    values = [torch.tensor(table[name].fill_null(0).to_numpy()) for name in columns]
    # Follow a search where it measured a difference, and elsewhere the decision that was taken.
    outcomes = zip(table["saved"].to_pylist(), table["decision"].to_pylist(), strict=True)
    labels = [saved > 0 if saved else decision for saved, decision in outcomes]
    # With the names, the model still runs in a release that has more features.
    metadata = {
        "auspex.version": "1",
        "auspex.schema": export.get("current_schema", export["schema"]),
        "auspex.names": json.dumps(export),
    }
    return compand(torch.stack(values, dim=1)), torch.tensor(labels).float().unsqueeze(1), metadata


def plain_model(inputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, HIDDEN), nn.Hardtanh(0, MAX_ACTIVATION), nn.Linear(HIDDEN, 1)
    )


def train(inputs: torch.Tensor, labels: torch.Tensor, steps: int) -> nn.Sequential:
    mean, spread = inputs.mean(0), inputs.std(0, unbiased=False).clamp(min=16)
    model = plain_model(inputs.shape[1])
    first, _, last = model
    optimiser = torch.optim.AdamW(model.parameters(), lr=0.01)
    for _ in range(steps):
        batch = torch.randint(len(inputs), (BATCH,))
        hidden = first((inputs[batch] - mean) / spread).clamp(0, MAX_ACTIVATION / UNIT)
        loss = nn.functional.binary_cross_entropy_with_logits(last(hidden), labels[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    # From here on it reads the plugin's inputs as they are, and counts in steps of 1 / UNIT.
    with torch.no_grad():
        first.weight *= UNIT / spread
        first.bias.copy_(UNIT * first.bias - first.weight @ mean)
        last.bias *= UNIT
    return model


def integer_layer(layer: nn.Linear, max_input: int) -> nn.Linear:
    """In 256ths. An output whose sum could outgrow a float32 is scaled down."""
    worst = max_input * layer.weight.abs().sum(1) + layer.bias.abs()
    scale = (MAX_SUM / worst).clamp(max=WEIGHT_STEPS)
    rounded = nn.Linear(layer.in_features, layer.out_features)
    rounded.weight.data = torch.round(layer.weight * scale.unsqueeze(1)).detach()
    rounded.bias.data = torch.round(layer.bias * scale).detach()
    return rounded


class ExactModel(nn.Module):
    """Weights and activations are integers, so every CPU computes the same score."""

    def __init__(self, plain: nn.Sequential) -> None:
        super().__init__()
        self.first = integer_layer(plain[0], MAX_INPUT)
        self.last = integer_layer(plain[2], MAX_ACTIVATION)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = torch.round((self.first(inputs) / WEIGHT_STEPS).clamp(0, MAX_ACTIVATION))
        return self.last(hidden) / WEIGHT_STEPS


def save(model: nn.Module, example: torch.Tensor, metadata: dict[str, str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = f"{scratch}/model.onnx"
        torch.onnx.export(model.eval(), (example,), file, input_names=["features"])
        # Also reads any weights that PyTorch put in a second file, since the plugin takes one.
        exported = onnx.load(file)
    onnx.helper.set_model_props(exported, metadata)
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(exported, str(folder / "inline.onnx"))
    torch.save(model.state_dict(), folder / "inline.pt")


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a model for Auspex's inline policy.")
    parser.add_argument("table", type=Path, help="inline.parquet, from `auspex export`")
    parser.add_argument("-o", "--output", type=Path, required=True, help="gets float/ and exact/")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    torch.manual_seed(options.seed)
    inputs, labels, metadata = read_examples(options.table)
    plain = train(inputs, labels, options.steps)
    for name, model in {"float": plain, "exact": ExactModel(plain)}.items():
        save(model, inputs[:1], metadata, options.output / name)
        agreed = int(((model(inputs) > 0) == labels.bool()).sum())
        print(f"wrote {options.output / name}/inline.onnx: fits {agreed} of {len(labels)} calls")


if __name__ == "__main__":
    main()
