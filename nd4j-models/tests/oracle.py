"""Write what Transformers, timm and PyTorch make of some models, to FOLDER/expected.json.

    python nd4j-models/tests/oracle.py tiny nd4j-models/tests/tiny
    python nd4j-models/tests/oracle.py real FOLDER

`tiny` first makes the models, with seeded weights. `cargo xtask test-models` runs `real`.
"""

import contextlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from torch.nn import functional

Case = dict[str, Any]

TEXTS = ["A cat sat on the mat.", "Hi", "The café's dog sleeps on a rug all day, they say."]
PROMPT = "The capital of France is"
MTCNN = Path(__file__).resolve().parents[3] / "shared/public/caffe/mtcnn_det1.caffemodel"


def tokenizer_of(model: str) -> Tokenizer:
    local = Path(model) / "tokenizer.json"
    tokenizer = (
        Tokenizer.from_file(str(local)) if local.exists() else Tokenizer.from_pretrained(model)
    )
    tokenizer.no_padding()
    return tokenizer


def embed(model: str) -> Case:
    network, tokenizer = transformers.AutoModel.from_pretrained(model), tokenizer_of(model)
    states = [network(torch.tensor([tokenizer.encode(text).ids]))[0][0] for text in TEXTS]
    vectors = functional.normalize(torch.stack([state.mean(0) for state in states]))
    return {"command": "embed", "model": model, "texts": TEXTS, "vectors": vectors.tolist()}


def generate(model: str) -> Case:
    network = transformers.AutoModelForCausalLM.from_pretrained(model)
    tokenizer = tokenizer_of(model)
    ids = tokenizer.encode(PROMPT).ids
    logits = network(torch.tensor([ids])).logits[0, -1]
    whole = network.generate(torch.tensor([ids]), max_new_tokens=12, do_sample=False)[0]
    known = {"ids": ids, "logits": logits.tolist(), "text": tokenizer.decode(whole.tolist())}
    return {"command": "generate", "model": model, "prompt": PROMPT, **known}


def waves(*shape: int) -> torch.Tensor:
    """The input that the test makes too."""
    return (
        torch.sin(torch.arange(np.prod(shape), dtype=torch.float64) * 0.37).float().reshape(shape)
    )


def label(model: str, network: torch.nn.Module, image: str) -> Case:
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    chances = network(prepare(Image.open(image))[None])[0].softmax(0)
    known = {"chances": chances.tolist(), "logits": network(waves(2, 3, 37, 45)).ravel().tolist()}
    return {"command": "label", "model": model, "image": image, **known}


def draw(rows: int, columns: int) -> str:
    y, x = np.mgrid[:rows, :columns] / rows
    colours = np.sin([9 * x + 4 * y, 14 * np.hypot(x - 0.6, y - 0.5), 20 * x * y])
    Image.fromarray((127.5 + 110 * colours).astype(np.uint8).transpose(1, 2, 0)).save("image.png")
    return "image.png"


def fields(message: bytes, wanted: int) -> Iterator[bytes]:
    """The payloads of one field of a protobuf message."""
    at = 0

    def number() -> int:
        nonlocal at
        start = at
        while message[(at := at + 1) - 1] & 0x80:
            pass
        return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(message[start:at]))

    while at < len(message):
        field, kind = divmod(number(), 8)
        size = number() if kind in (0, 2) else {1: 8, 5: 4}[kind]
        if kind == 2 and field == wanted:
            yield message[at : at + size]
        at += size if kind else 0


def mtcnn() -> Case:
    def floats(blob: bytes) -> torch.Tensor:
        return torch.tensor(np.frombuffer(next(fields(blob, 5)), np.float32))

    layers = fields(MTCNN.read_bytes(), 100)
    blobs = {next(fields(it, 1)).decode(): list(map(floats, fields(it, 7))) for it in layers}

    def conv(x: torch.Tensor, name: str, size: int) -> torch.Tensor:
        weight, bias = blobs[name]
        return functional.conv2d(x, weight.reshape(len(bias), -1, size, size), bias)

    x = waves(1, 3, 37, 45)
    for k in (1, 2, 3):
        x = functional.prelu(conv(x, f"conv{k}", 3), blobs[f"PReLU{k}"][0])
        x = functional.max_pool2d(x, 2, ceil_mode=True) if k == 1 else x
    both = torch.cat([conv(x, "conv4-1", 1).softmax(1), conv(x, "conv4-2", 1)], 1)
    return {"command": "mtcnn", "model": str(MTCNN), "results": both.ravel().tolist()}


def real() -> Iterator[Case]:
    yield embed("sentence-transformers/all-MiniLM-L6-v2")
    yield embed("distilbert/distilbert-base-uncased")
    yield embed("FacebookAI/roberta-base")
    yield generate("openai-community/gpt2")
    yield generate("distilbert/distilgpt2")
    for model in ("timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"):
        network = timm.create_model(f"hf_hub:{model}", pretrained=True).eval()
        yield label(model, network, draw(300, 411))
    if MTCNN.exists():
        yield mtcnn()
    else:
        print(f"skipped: there is no {MTCNN}", file=sys.stderr)


def shaken(network: torch.nn.Module, size: float) -> torch.nn.Module:
    """With no parameter left at 0 or 1, and all exact in `f16`, in which they are stored."""
    for values in network.state_dict().values():
        if values.is_floating_point():
            values.copy_((values + size * torch.randn_like(values).clamp(-2, 2)).half())
    return network.eval()


def save_transformer(name: str, network: transformers.PreTrainedModel, shard: str) -> str:
    shaken(network, 0.4).half().save_pretrained(name, max_shard_size=shard)
    config = json.loads(Path(name, "config.json").read_text())
    Path(name, "config.json").write_text(json.dumps(config | {"dtype": "float32"}, indent=1))
    Path(name, "generation_config.json").unlink(missing_ok=True)
    letters = "abcdefghijklmnopqrstuvwxyzAFHTĠ.,'Ã©"
    if name == "gpt2":
        alphabet = [*letters, *sorted(set(pre_tokenizers.ByteLevel.alphabet()) - set(letters))]
        tokenizer = Tokenizer(models.BPE({it: k for k, it in enumerate(alphabet)}, []))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
    else:
        words = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *letters, *(f"##{it}" for it in letters)]
        tokenizer = Tokenizer(models.WordPiece({it: k for k, it in enumerate(words)}))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    tokenizer.save(f"{name}/tokenizer.json", pretty=False)
    return name


def tiny() -> Iterator[Case]:
    torch.manual_seed(1)
    sizes = {"vocab_size": 76, "max_position_embeddings": 48, "pad_token_id": 1}
    sizes |= {"hidden_size": 12, "num_hidden_layers": 2, "num_attention_heads": 3}
    for name, more in {
        "bert": {"intermediate_size": 20},
        "roberta": {"intermediate_size": 20, "hidden_act": "relu"},
        "distilbert": {"hidden_dim": 20},
    }.items():
        config = transformers.AutoConfig.for_model(name, **sizes, **more)
        yield embed(save_transformer(name, transformers.AutoModel.from_config(config), "1MB"))
    sizes = {"vocab_size": 34, "n_positions": 40, "n_embd": 16, "n_layer": 2, "n_head": 2}
    ends = {"bos_token_id": None, "eos_token_id": None}
    config = transformers.GPT2Config(**sizes, **ends, n_inner=24)
    yield generate(save_transformer("gpt2", transformers.GPT2LMHeadModel(config), "6KB"))

    how = {"input_size": [3, 32, 32], "crop_pct": 0.9, "interpolation": "bicubic"}
    how |= {"mean": [0.4, 0.5, 0.6], "std": [0.2, 0.3, 0.4]}
    block = timm.models.resnet.BasicBlock
    network = timm.models.ResNet(block, (2, 2, 2, 2), num_classes=7, channels=(4, 6, 6, 8))
    network.conv1, network.bn1 = torch.nn.Conv2d(3, 4, 7, 2, 3, bias=False), torch.nn.BatchNorm2d(4)
    network.layer1[0] = block(4, 4)
    shaken(network, 0.15).pretrained_cfg = how
    Path("resnet").mkdir(exist_ok=True)
    save_file({k: v.half() for k, v in network.state_dict().items()}, "resnet/model.safetensors")
    config = {
        "architecture": "resnet18",
        "num_classes": 7,
        "num_features": 8,
        "pretrained_cfg": how,
    }
    Path("resnet/config.json").write_text(json.dumps(config | {"label_names": list("abcdefg")}))
    yield label("resnet", network, draw(41, 50))


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(sys.argv[2]), torch.no_grad():
        cases = list({"tiny": tiny, "real": real}[sys.argv[1]]())
        Path("expected.json").write_text(json.dumps(cases))
