"""Whole networks in plain PyTorch, which ONNX Runtime gets by export.

They have none of a model library's overhead, and the weights are those that our side downloaded.
"""

import io
import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from layers import centred, quickest, runner
from libraries import Call, Work
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

Layer = Callable[[Tensor], Tensor]
Linear = Callable[[Tensor, Tensor | None], Layer]


def weights(name: str) -> dict[str, Tensor]:
    home = Path(os.environ.get("HF_HOME", Path.home() / ".cache/huggingface"))
    return {
        k: it.clone() for k, it in load_file(home / "nd4j" / name / "model.safetensors").items()
    }


def plain(weight: Tensor, bias: Tensor | None) -> Layer:
    return partial(functional.linear, weight=weight.contiguous(), bias=bias)


def through_onednn(weight: Tensor, bias: Tensor | None) -> Layer:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous())
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")


def in_bf16(weight: Tensor, bias: Tensor | None) -> Layer:
    layer = plain(weight.bfloat16(), None if bias is None else bias.bfloat16())
    return lambda x: layer(x.bfloat16()).float()


def norm(w: dict[str, Tensor], name: str, eps: float) -> Layer:
    weight, bias = w[f"{name}.weight"], w[f"{name}.bias"]
    shape = tuple(weight.shape)
    return lambda x: functional.layer_norm(x, shape, weight, bias, eps)


def heads(all: Tensor, length: int) -> tuple[Tensor, ...]:
    return all.view(all.shape[0], -1, 3, 12, length).permute(2, 0, 3, 1, 4).unbind()


def minilm(linear: Linear) -> Layer:
    w = weights("sentence-transformers/all-MiniLM-L6-v2")

    def block(at: str) -> Layer:
        def dense(*names: str) -> Layer:
            parts = [[w[f"{at}.{it}.{part}"] for it in names] for part in ("weight", "bias")]
            return linear(*map(torch.cat, parts))

        attend = dense(*(f"attention.self.{it}" for it in ("query", "key", "value")))
        mix, widen, narrow = (
            dense(f"{it}.dense") for it in ("attention.output", "intermediate", "output")
        )
        first, second = (norm(w, f"{at}.{it}output.LayerNorm", 1e-12) for it in ("attention.", ""))

        def run(x: Tensor) -> Tensor:
            attended = functional.scaled_dot_product_attention(*heads(attend(x), 32))
            x = first(x + mix(attended.transpose(1, 2).flatten(2)))
            return second(x + narrow(functional.gelu(widen(x))))

        return run

    layers = [
        norm(w, "embeddings.LayerNorm", 1e-12),
        *(block(f"encoder.layer.{k}") for k in range(6)),
    ]
    words, places, types = (
        w[f"embeddings.{it}_embeddings.weight"] for it in ("word", "position", "token_type")
    )
    places = places + types[0]

    def run(ids: Tensor) -> Tensor:
        x = functional.embedding(ids, words) + places[: ids.shape[1]]
        for layer in layers:
            x = layer(x)
        return functional.normalize(x.mean(1))

    return run


def gpt2(linear: Linear) -> Work:
    """From tokens, their places, a mask and the keys and values so far, to a token and those."""
    w = weights("openai-community/gpt2")
    parts = ("attn.c_attn", "attn.c_proj", "mlp.c_fc", "mlp.c_proj")
    dense = [
        [linear(w[f"h.{k}.{it}.weight"].T, w[f"h.{k}.{it}.bias"]) for it in parts]
        for k in range(12)
    ]
    norms = [[norm(w, f"h.{k}.ln_{it}", 1e-5) for it in (1, 2)] for k in range(12)]
    last, head = norm(w, "ln_f", 1e-5), linear(w["wte.weight"], None)

    def step(ids: Tensor, places: Tensor, mask: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        x, present = w["wte.weight"][ids] + w["wpe.weight"][places], []
        for k, ((attend, mix, widen, narrow), (first, second)) in enumerate(
            zip(dense, norms, strict=True)
        ):
            queries, *new = heads(attend(first(x)), 64)
            present += [torch.cat([past[2 * k + part], new[part]], 2) for part in range(2)]
            attended = functional.scaled_dot_product_attention(queries, *present[-2:], mask)
            x = x + mix(attended.transpose(1, 2).flatten(2))
            x = x + narrow(functional.gelu(widen(second(x)), approximate="tanh"))
        return head(last(x[:, -1])).argmax(-1, keepdim=True), *present

    return step


def prompt() -> list[np.ndarray]:
    mask = np.triu(np.full((32, 32), -np.inf, np.float32), 1)
    past = [np.zeros((1, 12, 0, 64), np.float32)] * 24
    return [1000 + 37 * (np.arange(32)[None] % 8), np.arange(32), mask, *past]


def decode(step: Work, wrap: Work) -> Call:
    first = list(map(wrap, prompt()))
    later = [
        [wrap(np.array([at])), wrap(np.zeros((1, at + 1), np.float32))] for at in range(32, 63)
    ]

    def run() -> list[int]:
        token, *past = step(*first)
        tokens = [token.item()]
        for place, mask in later:
            token, *past = step(token, place, mask, *past)
            tokens.append(token.item())
        return tokens

    return run


def resnet(order: torch.memory_format) -> Layer:
    w = weights("timm/resnet18.a1_in1k")

    def conv(name: str, after: str, stride: int) -> Layer:
        factor = w[f"{after}.weight"] / (w[f"{after}.running_var"] + 1e-5).sqrt()
        weight = (w[f"{name}.weight"] * factor[:, None, None, None]).contiguous(memory_format=order)
        bias = w[f"{after}.bias"] - w[f"{after}.running_mean"] * factor
        return partial(
            functional.conv2d,
            weight=weight,
            bias=bias,
            stride=stride,
            padding=weight.shape[-1] // 2,
        )

    def block(at: str, stride: int) -> Layer:
        first, second = (
            conv(f"{at}.conv1", f"{at}.bn1", stride),
            conv(f"{at}.conv2", f"{at}.bn2", 1),
        )
        kept = conv(f"{at}.downsample.0", f"{at}.downsample.1", 2) if stride == 2 else lambda x: x
        return lambda x: second(first(x).relu_()).add_(kept(x)).relu_()

    stem = conv("conv1", "bn1", 2)
    blocks = [block(f"layer{k // 2 + 1}.{k % 2}", 2 if k in (2, 4, 6) else 1) for k in range(8)]

    def run(images: Tensor) -> Tensor:
        x = functional.max_pool2d(stem(images.contiguous(memory_format=order)).relu_(), 3, 2, 1)
        for layer in blocks:
            x = layer(x)
        return functional.linear(x.mean((2, 3)), w["fc.weight"], w["fc.bias"])

    return run


def given(row: str) -> np.ndarray:
    if row.startswith("resnet"):
        return centred((1 if row == "resnet_1" else 8, 3, 224, 224))[0]
    batch, length = (1, 16) if row == "minilm_1" else (8, 128)
    return 2000 + 7 * np.arange(batch * length).reshape(batch, length)


def as_module(work: Work) -> torch.nn.Module:
    return type("Network", (torch.nn.Module,), {"forward": staticmethod(work)})().eval()


def with_pytorch(row: str) -> Call:
    warnings.simplefilter("ignore")
    if row.startswith("gpt2"):
        linears = [plain, through_onednn, *[in_bf16] * row.endswith("bf16")]
        return quickest(*(decode(gpt2(it), torch.tensor) for it in linears))
    x = torch.tensor(given(row))
    if row.startswith("minilm"):
        return quickest(*(partial(minilm(it), x) for it in (plain, through_onednn)))
    forms = [resnet(it) for it in (torch.contiguous_format, torch.channels_last)]
    # This keeps weights and images in oneDNN's own layouts.
    forms.append(torch.jit.optimize_for_inference(torch.jit.trace(as_module(forms[0]), x)))
    return quickest(*(partial(it, x) for it in forms))


def exported(work: Work, examples: list[np.ndarray], varying: list[list[int]]) -> Work:
    names, file = [f"x{k}" for k in range(len(examples))], io.BytesIO()
    how = {"input_names": names, "dynamic_axes": dict(zip(names, varying, strict=True))}
    arguments = tuple(map(torch.tensor, examples))
    torch.onnx.export(as_module(work), arguments, file, **how, opset_version=20, dynamo=False)
    run = runner(file.getvalue())
    return lambda *arrays: run(None, dict(zip(names, arrays, strict=True)))


def with_onnxruntime(row: str) -> Call:
    warnings.simplefilter("ignore")
    if row.startswith("gpt2"):
        return decode(exported(gpt2(plain), prompt(), [[1], [0], [0, 1], *[[2]] * 24]), np.array)
    x = given(row)
    run = exported(
        minilm(plain) if row.startswith("minilm") else resnet(torch.contiguous_format), [x], [[]]
    )
    return lambda: run(x)[0]
