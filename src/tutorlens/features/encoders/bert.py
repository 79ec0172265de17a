"""Build an ONNX graph for a BERT or RoBERTa encoder from its published weights, without PyTorch.

The graph stops at the last layer needed, and shows the middle layer, which a published export hides.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError
from tutorlens.features.encoders.runtime import open_session

_FAMILIES = ("bert", "roberta", "xlm-roberta")
_DEFAULT_EPSILON = 1e-12  # that of these families in transformers


class _Graph:
    def __init__(self, weight: Callable[[str], Array], config: dict[str, Any]) -> None:
        self._weight, self._config = weight, config
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operation: str, *inputs: str | Array, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(operation, names, [f"value{len(self.nodes)}"], **attributes))
        return f"value{len(self.nodes) - 1}"

    def dense(self, states: str, name: str) -> str:
        return self.node("Gemm", states, self._weight(f"{name}.weight"), self._weight(f"{name}.bias"), transB=1)

    def normalise(self, states: str, name: str) -> str:
        scale, bias = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", _DEFAULT_EPSILON)
        return self.node("LayerNormalization", states, scale, bias, epsilon=epsilon)

    def layer(self, states: str, name: str) -> str:
        width, heads = self._config["hidden_size"], self._config["num_attention_heads"]

        def by_head(part: str, order: list[int]) -> str:
            projected = self.dense(states, f"{name}.attention.self.{part}")
            return self.node(
                "Transpose", self.node("Reshape", projected, np.array([-1, heads, width // heads])), perm=order
            )

        scores = self.node("MatMul", by_head("query", [1, 0, 2]), by_head("key", [1, 2, 0]))
        weights = self.node("Softmax", self.node("Mul", scores, np.array((width // heads) ** -0.5, np.float32)))
        mixed = self.node("Transpose", self.node("MatMul", weights, by_head("value", [1, 0, 2])), perm=[1, 0, 2])
        attended = self.dense(self.node("Reshape", mixed, np.array([-1, width])), f"{name}.attention.output.dense")
        states = self.normalise(self.node("Add", attended, states), f"{name}.attention.output")
        widened = self.node("Gelu", self.dense(states, f"{name}.intermediate.dense"))
        return self.normalise(self.node("Add", self.dense(widened, f"{name}.output.dense"), states), f"{name}.output")


class Bert:
    def __init__(self, folder: Path, layers: list[int]) -> None:
        """`layers`, counted from 1, are those whose mean state `vectors` returns."""
        config = json.loads((folder / "config.json").read_bytes())
        if config.get("model_type") not in _FAMILIES or config.get("hidden_act") != "gelu":
            raise TutorlensError(
                f"{folder}: a frozen encoder must be a BERT or RoBERTa. For others, use method=finetune."
            )
        if max(layers) > config["num_hidden_layers"]:
            raise TutorlensError(f"{folder}: has {config['num_hidden_layers']} layers. Lower the recipe's `layers`.")
        with safe_open(folder / "model.safetensors", "numpy") as file:
            stored = {
                name.removeprefix("bert.")
                .removeprefix("roberta.")
                .replace(".gamma", ".weight")
                .replace(".beta", ".bias"): name
                for name in file.keys()  # noqa: SIM118 (not a dict)
            }

            def weight(name: str) -> Array:
                return np.asarray(file.get_tensor(stored[name]), np.float32)

            self._words = weight("embeddings.word_embeddings.weight")
            first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
            self._places = weight("embeddings.position_embeddings.weight")[first:]
            self._places = self._places + weight("embeddings.token_type_embeddings.weight")[0]
            graph = _Graph(weight, config)
            states = [graph.normalise("embedded", "embeddings")]
            for number in range(max(layers)):
                states.append(graph.layer(states[-1], f"encoder.layer.{number}"))
        means = graph.node(
            "Concat", *(graph.node("ReduceMean", states[number], np.array([0])) for number in layers), axis=0
        )
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("embedded", means)
        )
        built = helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants)
        model = helper.make_model(built, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
        self._session = open_session(model.SerializeToString())
        self.longest = len(self._places)

    def vectors(self, ids: list[int]) -> Array:
        return np.asarray(self._session.run(None, {"embedded": self._words[ids] + self._places[: len(ids)]})[0])
