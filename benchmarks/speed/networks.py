"""MLP.forward, learn and predict beside NumPy, Numba, ONNX Runtime and PyTorch."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import onnxruntime
import torch
from numba import njit
from onnx import helper, numpy_helper

import nncontrol as nc
from benchmarks.harness import best_times, heading, latencies, report_against_best, statement

# Sizes with their targets for forward and learn. The odd ones take those of the next smaller.
SIZES = {
    (4, 5, 3): (4, 3),
    (8, 32, 1): (4, 3),
    (7, 19, 11, 2): (4, 3),
    (16, 64, 64, 4): (4, 2),
    (37, 101, 75, 5): (2, 1.5),
    (64, 256, 256, 8): (2, 1.5),
}
RATE, ROWS = 1e-3, 10_000


def numpy_forward(weights: Any, biases: Any, x: Any) -> list[Any]:
    signals = [x]
    for W, b in zip(weights[:-1], biases[:-1], strict=True):
        signals.append(np.tanh(W.dot(signals[-1]) + b))
    return [*signals, weights[-1].dot(signals[-1]) + biases[-1]]


def numpy_learn(weights: Any, biases: Any, x: Any, target: Any) -> None:
    signals = numpy_forward(weights, biases, x)
    delta = RATE * (target - signals.pop())
    for W, b, below in zip(weights[::-1], biases[::-1], signals[::-1], strict=True):
        next_delta = delta.dot(W) * (1 - below * below)
        W += delta[:, None] * below
        b += delta
        delta = next_delta


def numba_kernels(sizes: tuple[int, ...], dtype: Any) -> tuple[Any, Any]:
    """For these sizes, on one flat array: Numba's dispatch costs more with each argument."""
    depth, one, rate = len(sizes) - 1, dtype(1), dtype(RATE)
    starts = tuple(np.cumsum([0, *((n + 1) * m for n, m in pairwise(sizes))]).tolist())
    signals = tuple((starts[-1] + np.cumsum([0, *sizes])).tolist())
    to_deltas = sum(sizes)

    @njit(fastmath=True, inline="always")
    def run(s: Any, x: Any) -> None:
        for i in range(sizes[0]):
            s[signals[0] + i] = x[i]
        for layer in range(depth):
            n, below = sizes[layer], s[signals[layer] :]
            for j in range(sizes[layer + 1]):
                row = s[starts[layer] + j * (n + 1) :]
                net = row[n]
                for i in range(n):
                    net += row[i] * below[i]
                s[signals[layer + 1] + j] = math.tanh(net) if layer < depth - 1 else net

    @njit(fastmath=True)
    def forward(s: Any, x: Any, out: Any) -> None:
        run(s, x)
        for j in range(sizes[-1]):
            out[j] = s[signals[depth] + j]

    @njit(fastmath=True)
    def learn(s: Any, x: Any, target: Any) -> None:
        run(s, x)
        for j in range(sizes[-1]):
            s[signals[depth] + to_deltas + j] = rate * (target[j] - s[signals[depth] + j])
        for layer in range(depth - 1, -1, -1):
            n, below, back = sizes[layer], s[signals[layer] :], s[signals[layer] + to_deltas :]
            back[:n] = 0
            for j in range(sizes[layer + 1]):
                row, delta = s[starts[layer] + j * (n + 1) :], s[signals[layer + 1] + to_deltas + j]
                if layer:
                    for i in range(n):
                        back[i] += delta * row[i]
                for i in range(n):
                    row[i] += delta * below[i]
                row[n] += delta
            for i in range(n):
                back[i] *= one - below[i] * below[i]

    return forward, learn


def numba_state(net: nc.MLP) -> Any:
    layers = [np.c_[W, b].ravel() for W, b in zip(net.weights, net.biases, strict=True)]
    return np.concatenate([*layers, np.zeros(2 * sum(net.sizes), net.dtype)])


def onnx_session(net: nc.MLP) -> Any:
    nodes, constants, signal = [], [], "x"
    for i, (W, b) in enumerate(zip(net.weights, net.biases, strict=True)):
        constants += [
            numpy_helper.from_array(W.T.copy(), f"W{i}"),
            numpy_helper.from_array(b, f"b{i}"),
        ]
        nodes.append(helper.make_node("Gemm", [signal, f"W{i}", f"b{i}"], [signal := f"n{i}"]))
        if i < len(net.sizes) - 2:
            nodes.append(helper.make_node("Tanh", [signal], [signal := f"h{i}"]))
    kind = helper.np_dtype_to_tensor_dtype(net.dtype)
    ends = [
        [helper.make_tensor_value_info(name, kind, ["rows", width])]
        for name, width in (("x", net.inputs), (signal, net.outputs))
    ]
    graph = helper.make_graph(nodes, "mlp", *ends, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def torch_forward(layers: Any, x: Any) -> Any:
    for W, b in layers[:-1]:
        x = torch.addmm(b, x, W).tanh_()
    return torch.addmm(layers[-1][1], x, layers[-1][0])


def contests(sizes: tuple[int, ...], dtype: Any) -> dict[str, dict[str, Any]]:
    """The contenders for each verb, after checking that they all compute the same."""
    net, random = nc.MLP(sizes, rate=RATE, dtype=dtype), np.random.default_rng(0)
    X, target = random.normal(size=(ROWS, sizes[0])).astype(dtype), np.ones(sizes[-1], dtype)
    forward, learn = numba_kernels(sizes, dtype)
    names = {
        "net": net,
        "X": X,
        "x": X[0],
        "row": X[:1],
        "out": target.copy(),
        "target": target,
        "W": net.weights,
        "b": net.biases,
        "s": numba_state(net),
        "session": onnx_session(net),
        "forward": forward,
        "learn": learn,
        "numpy_forward": numpy_forward,
        "numpy_learn": numpy_learn,
        "torch_forward": torch_forward,
        "layers": [
            (torch.tensor(W.T.copy()), torch.tensor(b))
            for W, b in zip(net.weights, net.biases, strict=True)
        ],
        "tensor": torch.tensor(X),
        "tensor_row": torch.tensor(X[:1]),
    }
    code = {
        "forward": {
            "ours": "net.forward(x, out)",
            "NumPy": "numpy_forward(W, b, x)[-1]",
            "Numba": "forward(s, x, out) or out",
            "ONNX Runtime": "session.run(None, {'x': row})[0]",
            "PyTorch": "torch_forward(layers, tensor_row)",
        },
        "predict": {
            "ours": "net.predict(X)",
            "ONNX Runtime": "session.run(None, {'x': X})[0]",
            "PyTorch": "torch_forward(layers, tensor)",
        },
        # PyTorch's autograd is many times slower than these, and ONNX Runtime does not train.
        "learn": {
            "ours": "net.learn(x, target)",
            "NumPy": "numpy_learn(W, b, x, target)",
            "Numba": "learn(s, x, target)",
        },
    }

    def check(lines: list[str]) -> None:
        results = [np.array(eval(line, names).tolist()).ravel() for line in lines]
        for result in results[1:]:
            np.testing.assert_allclose(
                result, results[0], atol=1e-4 if dtype == np.float32 else 1e-10
            )

    check(list(code["forward"].values()))
    check(list(code["predict"].values()))
    for line in code["learn"].values():
        eval(line, names)
    check(list(code["forward"].values())[:3])
    # Two targets in turn, so that the error never fades to nothing.
    code["learn"] = {k: f"{v}; {v.replace('target', 'other')}" for k, v in code["learn"].items()}
    names["other"], per = -target, {"forward": 1, "predict": ROWS, "learn": 2}
    return {
        verb: {name: statement(line, per[verb], **names) for name, line in lines.items()}
        for verb, lines in code.items()
    }


def main() -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    for dtype in (np.float64, np.float32):
        heading(f"MLP in {dtype.__name__}; predict is per row of {ROWS:,}")
        for sizes, (forward, learn) in SIZES.items():
            targets = {"forward": forward, "learn": learn, "predict": 2}
            for verb, contenders in contests(sizes, dtype).items():
                name = f"{verb} {'-'.join(map(str, sizes))}"
                report_against_best(name, best_times(contenders, 7), targets[verb])
    net, x, out = nc.MLP([16, 64, 64, 4]), np.ones(16), np.ones(4)
    print(f"\nsingle calls of forward 16-64-64-4: {latencies(net.forward, [(x, out)] * 50_000)}")
    print(
        f"single calls of learn 16-64-64-4: {latencies(net.learn, [(x, -out), (x, out)] * 25_000)}"
    )
