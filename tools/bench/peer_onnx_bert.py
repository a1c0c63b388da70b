"""BERT's sentence embeddings in onnxruntime's int8.

The graph is written with the fused operators that its optimiser aims at, so no pattern can fail to match.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic


def write_int8_layers(bert: Any, path: Path) -> None:
    """From the normalised embeddings and the lengths to the last layer's states."""
    nodes: list[Any] = []
    weights: list[Any] = []

    def constant(*parts: Any) -> str:
        value = np.concatenate([part.detach().numpy().T for part in parts], axis=-1)
        weights.append(numpy_helper.from_array(value, f"weight{len(weights)}"))
        return str(weights[-1].name)

    def node(kind: str, *inputs: str, **attributes: Any) -> str:
        name, domain = f"value{len(nodes)}", "" if kind == "MatMul" else "com.microsoft"
        nodes.append(helper.make_node(kind, inputs, [name], name, domain=domain, **attributes))
        return name

    def add_and_norm(hidden: str, skip: str, block: Any) -> str:
        change = node("MatMul", hidden, constant(block.dense.weight))
        rest = map(constant, (block.LayerNorm.weight, block.LayerNorm.bias, block.dense.bias))
        return node("SkipLayerNormalization", change, skip, *rest, epsilon=bert.config.layer_norm_eps)

    x = "embedded"
    for layer in bert.encoder.layer:
        parts = [getattr(layer.attention.self, name) for name in ("query", "key", "value")]
        joined = constant(*(part.weight for part in parts)), constant(*(part.bias for part in parts))
        context = node("Attention", x, *joined, "lengths", num_heads=bert.config.num_attention_heads)
        x = add_and_norm(context, x, layer.attention.output)
        inner = layer.intermediate.dense
        hidden = node("BiasGelu", node("MatMul", x, constant(inner.weight)), constant(inner.bias))
        x = add_and_norm(hidden, x, layer.output)

    shape = ["batch", "length", bert.config.hidden_size]
    inputs = [
        helper.make_tensor_value_info("embedded", TensorProto.FLOAT, shape),
        helper.make_tensor_value_info("lengths", TensorProto.INT32, ["batch"]),
    ]
    graph = helper.make_graph(
        nodes, "bert", inputs, [helper.make_tensor_value_info(x, TensorProto.FLOAT, shape)], weights
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
    options = {"DefaultTensorType": TensorProto.FLOAT}
    quantize_dynamic(path, path, per_channel=True, weight_type=QuantType.QInt8, extra_options=options)


def embedder(bert: Any, tokenizer: Any, path: Path, threads: int, workers: int) -> Any:
    """A function of texts and a batch size. `workers` batches at a time share the threads."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads // workers
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    tables = bert.embeddings
    words, scale, shift = (
        one.detach().numpy() for one in (tables.word_embeddings.weight, *tables.LayerNorm.parameters())
    )
    places = (tables.position_embeddings.weight + tables.token_type_embeddings.weight[0]).detach().numpy()

    def embed_batch(batch: list[list[int]]) -> Any:
        lengths = np.array([len(ids) for ids in batch], np.int32)
        longest = lengths.max()
        x = words[[ids + [0] * (longest - len(ids)) for ids in batch]] + places[:longest]
        x -= x.mean(-1, keepdims=True)
        x *= scale / np.sqrt(np.square(x).mean(-1, keepdims=True) + 1e-12)
        [states] = session.run(None, {"embedded": x + shift, "lengths": lengths})
        shares = ((np.arange(longest) < lengths[:, None]) / lengths[:, None]).astype(np.float32)
        return (shares[:, None] @ states)[:, 0]

    def embed(texts: list[str], size: int) -> Any:
        ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
        order = np.argsort([len(one) for one in ids])
        batches = [[ids[i] for i in order[at : at + size]] for at in range(0, len(order), size)]
        with ThreadPoolExecutor(workers) as pool:
            return np.concatenate(list(pool.map(embed_batch, batches)))[np.argsort(order)]

    return embed
