"""Runs the Triton examples and a GPT's training step on a device that compiles for a target and launches nothing.

Usage: compile_only.py TARGET FOLDER. Each kernel's binary is left in the folder.
"""

import sys
from importlib import import_module
from pathlib import Path

import torch
from torch.nn import functional as F

from frit._runtime.choosing import default_device
from frit._runtime.targets import compiler_for, target_named
from frit._toolchain.build import Job, build

EXAMPLES = Path(__file__).parents[2] / "examples"
sys.path[:0] = [str(EXAMPLES / "triton"), str(EXAMPLES / "pytorch")]
device, folder, sources = default_device(), Path(sys.argv[2]), {}
device.target = target_named(sys.argv[1])


def load(batch):
    sources.update(dict.fromkeys(batch, stage))
    return batch


device.load, device.launch, device.matmul = load, lambda *arguments: None, lambda product: None


def ones(*shape, dtype=torch.float16):
    return torch.ones(shape, dtype=dtype, device="cuda", requires_grad=True)


def train():
    model = import_module("gpt").GPT(1, 12, 768, 512, 256).cuda()
    optimizer, tokens = torch.optim.AdamW(model.parameters()), torch.zeros(4, 257, dtype=torch.int64, device="cuda")
    with torch.autocast("cuda", torch.bfloat16):
        loss = F.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()


PROGRAMS = {
    "vector_add": lambda module: module.add(ones(5000), ones(5000)),
    "softmax": lambda module: module.softmax(ones(8, 1000)),
    "dropout": lambda module: module.dropout(ones(5000), 0.1, 1),
    "layer_norm": lambda module: module.layer_norm(ones(8, 1000), ones(1000), ones(1000)).backward(ones(8, 1000)),
    "matmul": lambda module: module.matmul(ones(128, 128), ones(128, 128)),
    "attention": lambda module: module.attention(*[ones(1, 2, 128, 64)] * 3).backward(ones(1, 2, 128, 64)),
    "gpt": lambda module: train(),
}
for stage, program in PROGRAMS.items():
    program(import_module(stage))
    torch.cuda.synchronize()

compiler = compiler_for(device.target)
binaries = build([Job(compiler, source.name, source.text) for source in sources])
for number, ((source, stage), binary) in enumerate(zip(sources.items(), binaries)):
    assert source.threads <= 1024 and source.shared_bytes <= device.target.shared_bytes, source.name
    (folder / f"{stage}.{source.name}.{number:03}.bin").write_bytes(binary)
