"""Single layers of networks, as each library has them. Images come and go as NCHW."""

from functools import partial
from timeit import repeat

import numpy as np
from inputs import uniform
from libraries import Call, Work

# The images, the filters, the stride and the groups.
CONVOLUTIONS = {
    "conv_3x3": ((8, 64, 56, 56), (64, 64, 3, 3), 1, 1),
    "conv_stem": ((8, 3, 224, 224), (64, 3, 7, 7), 2, 1),
    "conv_depthwise": ((8, 144, 56, 56), (144, 1, 3, 3), 1, 144),
}


def centred(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    return [uniform(seed, *shape).astype(np.float32) - 1 for seed, shape in enumerate(shapes)]


def inputs(row: str) -> list[np.ndarray]:
    if row in CONVOLUTIONS:
        images, filters, *_ = CONVOLUTIONS[row]
        return centred(images, filters, filters[:1])
    match row:
        case "attention_4096":
            return centred(*[(1, 12, 4096, 64)] * 3)
        case "matmul_bf16":
            return [uniform(seed, 1024, 1024).astype(np.float32) for seed in range(2)]
        case "matmul_i8":
            return [(it * 255).astype(np.int8) for it in centred(*[(1024, 1024)] * 2)]
    return []


def quickest(*calls: Call) -> Call:
    """One that takes over a second is tried only once."""

    def seconds(call: Call) -> float:
        [first] = repeat(call, repeat=1, number=1)
        return first if first > 1 else min(repeat(call, repeat=5, number=1))

    return min(calls, key=seconds)


def pytorch(row: str, arrays: list[np.ndarray]) -> Call:
    import torch
    from torch.nn import functional

    a, b, *c = map(torch.tensor, arrays)
    if row in CONVOLUTIONS:
        *_, stride, groups = CONVOLUTIONS[row]
        how = {"stride": stride, "padding": b.shape[-1] // 2, "groups": groups}
        last = partial(torch.Tensor.contiguous, memory_format=torch.channels_last)
        turned = last(b)
        return quickest(
            lambda: functional.conv2d(a, b, *c, **how),
            lambda: functional.conv2d(last(a), turned, *c, **how).contiguous(),
        )
    if row == "attention_4096":
        return lambda: functional.scaled_dot_product_attention(a, b, *c, is_causal=True)
    if row == "matmul_i8":
        return lambda: torch._int_mm(a, b)
    a, b = a.bfloat16(), b.bfloat16()
    through_onednn = partial(torch.ops.mkldnn._linear_pointwise, B=None, attr="none", scalars=[])
    return quickest(
        lambda: a @ b,
        lambda: (a.float() @ b.float()).bfloat16(),
        lambda: through_onednn(a.float(), b.T.float(), algorithm="").bfloat16(),
    )


def jax(row: str, arrays: list[np.ndarray]) -> Call:
    import jax
    import jax.numpy as jnp
    from libraries import LIBRARIES

    bind = LIBRARIES["jax"]().bind
    if row in CONVOLUTIONS:
        _, filters, stride, groups = CONVOLUTIONS[row]
        how = {"window_strides": [stride] * 2, "padding": [[filters[-1] // 2] * 2] * 2}
        conv = partial(jax.lax.conv_general_dilated, **how, feature_group_count=groups)
        return bind(lambda a, b, bias: conv(a, b) + bias[:, None, None], arrays)
    if row == "attention_4096":
        attend = partial(jax.nn.dot_product_attention, is_causal=True)
        return bind(lambda *all: attend(*(it.swapaxes(1, 2) for it in all)).swapaxes(1, 2), arrays)
    if row == "matmul_i8":
        return bind(partial(jnp.matmul, preferred_element_type=jnp.int32), arrays)
    return bind(jnp.matmul, [it.astype(jnp.bfloat16) for it in arrays])


def runner(model: bytes) -> Work:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]).run


def onnxruntime(row: str, arrays: list[np.ndarray]) -> Call:
    """A graph of one node. A convolution's weights are constants, which it packs once."""
    from onnx import helper, numpy_helper

    given = dict(zip("abc", arrays, strict=False))
    node, constants = partial(helper.make_node, inputs=list(given), outputs=["y"]), []
    if row in CONVOLUTIONS:
        _, filters, stride, groups = CONVOLUTIONS[row]
        node = node("Conv", strides=[stride] * 2, pads=[filters[-1] // 2] * 4, group=groups)
        constants = [numpy_helper.from_array(given.pop(name), name) for name in "bc"]
    else:
        node = node("MatMulInteger") if row == "matmul_i8" else node("Attention", is_causal=1)
    code = helper.np_dtype_to_tensor_dtype
    ins = [helper.make_tensor_value_info(k, code(it.dtype), it.shape) for k, it in given.items()]
    graph = helper.make_graph(
        [node], row, ins, [helper.make_empty_tensor_value_info("y")], constants
    )
    model = helper.make_model(graph, ir_version=11, opset_imports=[helper.make_opsetid("", 23)])
    run = runner(model.SerializeToString())
    return lambda: run(None, given)[0]


def prepare(library: str, row: str) -> Call | None:
    arrays = inputs(row)
    return (
        {"pytorch": pytorch, "jax": jax, "onnxruntime": onnxruntime}[library](row, arrays)
        if arrays
        else None
    )
