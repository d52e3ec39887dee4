"""Whole objects as programs keep them. Run it to write today's files into golden/; never replace an old one.

A pickle names each class's module and attributes, so moving or renaming either can strand a user's checkpoint.
"""

import pickle
import sys
from pathlib import Path

import frit.cupy as cp
import frit.numpy as np
from frit import torch, triton
from frit.apex.normalization import FusedLayerNorm
from frit.apex.optimizers import FusedAdam
from frit.torch import nn
from frit.torchvision import transforms

GOLDEN = Path(__file__).with_name("golden")


def ramp(*shape):
    return torch.arange(torch.Size(shape).numel()).sin().reshape(shape) / 2


def train(model, optimizer, schedule, scaler):
    optimizer.zero_grad()
    scaler.scale((model(ramp(3, 2, 6)) * ramp(3, 4, 4)).sum()).backward()
    scaler.step(optimizer)
    scaler.update()
    schedule.step()


def _training(kind):
    layers = nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4), nn.TransformerEncoderLayer(4, 2, 4, 0.0), FusedLayerNorm(4)
    model = nn.Sequential(*layers, nn.GELU(), nn.Linear(4, 4))
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.copy_(ramp(*parameter.shape))
    optimizer = kind(model.parameters(), 0.01, eps=1e-3)
    parts = model, optimizer, torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5), torch.amp.GradScaler("cpu")
    train(*parts)
    return parts


def objects():
    return {
        "trainings": [_training(kind) for kind in (torch.optim.AdamW, FusedAdam)],
        "generator": torch.Generator().manual_seed(5),
        "transform": transforms.Compose([transforms.CenterCrop(2), transforms.Normalize([0.5], [2.0])]),
        "arrays": [np.arange(6).reshape(2, 3).T, cp.arange(4.0), ramp(3).bfloat16()],
        "streams": [np.random.default_rng(5), np.random.RandomState(5), cp.random.default_rng(5)],
        "config": triton.Config({"BLOCK": 64}, num_warps=8),
    }


if __name__ == "__main__":
    with (GOLDEN / f"{sys.argv[1]}.pt").open("xb") as file:
        torch.save(objects(), file)
    with (GOLDEN / f"{sys.argv[1]}.pickle").open("xb") as file:
        pickle.dump(objects(), file)
