"""A Python peer's process. It speaks the protocol that `src/protocol.rs` describes."""

import json
import sys
from collections.abc import Callable
from time import perf_counter
from timeit import Timer

BATCH_SECONDS = 1e-4
BINS = 1021


def send(reply: object) -> None:
    print(json.dumps(reply, allow_nan=False), flush=True)


def digest(result: object) -> dict[str, list]:
    """The shape, and the elements summed by row-major position modulo `BINS`."""
    import numpy as np

    # NumPy does not take PyTorch's `bfloat16`.
    is_bfloat = str(getattr(result, "dtype", "")) == "torch.bfloat16"
    array = np.asarray(result.float() if is_bfloat else result)
    flat = array.ravel()
    if np.iscomplexobj(flat):
        flat = flat.view(flat.real.dtype)
    whole = len(flat) - len(flat) % BINS
    bins = flat[:whole].reshape(-1, BINS).sum(0, np.float64)
    bins[: len(flat) - whole] += flat[whole:].astype(np.float64)
    return {"shape": list(array.shape), "bins": bins[: len(flat)].tolist()}


def take_turn(timer: Timer, seconds: float) -> list[float]:
    """The time of a call in each batch. Batches grow until the clock can measure them."""
    samples, calls, end = [], 1, perf_counter() + seconds
    while not samples or perf_counter() < end:
        elapsed = timer.timeit(calls)
        if elapsed < BATCH_SECONDS:
            calls *= 2
        else:
            samples.append(elapsed / calls)
    return samples


def serve(prepare: Callable[[dict], Callable[[], object]]) -> None:
    timer = None
    for line in sys.stdin:
        match json.loads(line):
            case {"prepare": task}:
                try:
                    call = prepare(task)
                    send({"ready": {"digest": digest(call()), "peak_bytes": 0}})
                    timer = Timer(call)
                except ImportError as error:
                    send({"unavailable": str(error)})
                except Exception as error:
                    send({"failed": repr(error)})
            case {"turn": seconds}:
                send({"samples": take_turn(timer, seconds)})
            case "finish":
                timer = call = None
                send("finished")


def load(name: str) -> tuple[str, Callable[[dict], Callable[[], object]]]:
    """A peer's description, and what prepares its tasks."""
    import everyday
    import layers
    from inputs import of_program

    if name == "numba":
        import loops
        from numba import __version__

        def compile_row(task: dict) -> Callable[[], object]:
            if arguments := of_program(task["row"]):
                return loops.prepare(task["row"], *arguments)
            return everyday.with_numba(task["row"])

        return f"Numba {__version__}", compile_row

    if name == "onnxruntime":
        import models
        from onnxruntime import __version__

        def build_row(task: dict) -> Callable[[], object]:
            return layers.prepare(name, task["row"]) or models.with_onnxruntime(task["row"])

        return f"ONNX Runtime {__version__}", build_row

    import others
    import rows
    import sweep
    import training
    from libraries import LIBRARIES
    from programs import PROGRAMS

    library = LIBRARIES[name]()

    def prepare(task: dict) -> Callable[[], object]:
        if "cell" in task:
            return sweep.prepare(task["cell"]["operation"], **task["cell"]["operands"])
        if arguments := of_program(task["row"]):
            return PROGRAMS[name](library).prepare(task["row"], *arguments)
        if work := everyday.FUNCTIONS[name]().get(task["row"]):
            return library.bind(work, everyday.inputs(task["row"]))
        if call := others.prepare(name, library, task["row"]):
            return call
        if task["row"] in training.ROWS:
            return training.PEERS[name](task["row"])
        if task["row"].startswith(("minilm", "gpt2", "resnet")):
            import models

            return models.with_pytorch(task["row"])
        return layers.prepare(name, task["row"]) or rows.prepare(library, task["row"])

    return library.description, prepare


def main(name: str) -> None:
    try:
        description, prepare = load(name)
    except ImportError as error:
        send({"unavailable": f"{error} in {sys.executable}"})
        return
    send({"hello": description})
    serve(prepare)


if __name__ == "__main__":
    main(sys.argv[1])
