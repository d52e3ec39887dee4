"""Trains a small GPT on the bytes of a text file, and prints some text in its style."""

import argparse
from pathlib import Path

import torch
from gpt import GPT
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset, RandomSampler


class Windows(Dataset):
    """Each stretch of the text, with the byte that follows it."""

    def __init__(self, text, context):
        self.tokens, self.context = torch.tensor(list(text), dtype=torch.uint8), context

    def __len__(self):
        return len(self.tokens) - self.context

    def __getitem__(self, start):
        return self.tokens[start : start + self.context + 1]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("text", type=Path, help="any text file; a book is about right")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu", help="where to train")
    parser.add_argument("--steps", type=int, default=500, help="batches to train on")
    parser.add_argument("--batch", type=int, default=16, help="sequences in a batch")
    parser.add_argument("--context", type=int, default=128, help="bytes in a sequence")
    parser.add_argument("--layers", type=int, default=4, help="transformer blocks")
    parser.add_argument("--heads", type=int, default=4, help="attention heads, each 32 wide")
    parser.add_argument("--sample", type=int, default=300, help="bytes to generate at the end")
    parser.add_argument("--save", type=Path, help="write the weights to this file")
    options = parser.parse_args()
    if not options.text.is_file() or options.text.stat().st_size <= options.context:
        parser.error(f"expected a file of more than {options.context} bytes: {options.text}")
    return options


def train(model, batches, device):
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3, betas=(0.9, 0.95))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(batches))
    for step, batch in enumerate(batches, 1):
        tokens = batch.to(device).long()
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            loss = F.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step in (1, len(batches)) or step % 50 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)


def main():
    options = parse_arguments()
    torch.manual_seed(0)
    text, device = options.text.read_bytes(), torch.device(options.device)
    windows = Windows(text, options.context)
    sampler = RandomSampler(windows, replacement=True, num_samples=options.steps * options.batch)
    model = GPT(options.layers, options.heads, 32 * options.heads, 256, options.context)
    for parameter in model.parameters():
        if parameter.dim() > 1:
            nn.init.normal_(parameter, std=0.02)
    train(model.to(device), DataLoader(windows, options.batch, sampler=sampler), device)
    if options.save:
        torch.save(model.state_dict(), options.save)
    print(bytes(model.continuation(list(text[:1]), options.sample)).decode(errors="replace"))


if __name__ == "__main__":
    main()
