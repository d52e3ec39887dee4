"""Continues a text with GPT-2. Needs huggingface_hub and tokenizers 1, and downloads 550 MB the first time."""

import argparse

import torch
from gpt import GPT
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer

REPOSITORY = "openai-community/gpt2"


def load_model(device):
    weights = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    model = GPT(layers=12, heads=12, width=768, vocabulary=50257, context=1024)
    # The file stores each block's matrices as (inputs, outputs), and has causal masks that are not needed here.
    model.load_state_dict({name: weights[name].t() if ".c_" in name else weights[name] for name in model.state_dict()})
    return model.to(device).eval()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument(
        "prompt", nargs="?", default="The oldest glazed tiles were found in", help="how the text starts"
    )
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu", help="where to run")
    parser.add_argument("--tokens", type=int, default=30, help="how many to add")
    parser.add_argument("--top-k", type=int, default=40, help="draw from this many; 1 always takes the likeliest")
    parser.add_argument("--seed", type=int, default=0, help="for the draws")
    parser.add_argument("--logits", metavar="FILE", help="also save the logits at each token of the prompt")
    options = parser.parse_args()

    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    prompt = tokenizer.encode(options.prompt or "<|endoftext|>").ids
    model = load_model(options.device)
    if options.logits:
        with torch.no_grad():
            torch.save(model(torch.tensor([prompt], device=options.device)).cpu(), options.logits)
    torch.manual_seed(options.seed)
    print(tokenizer.decode([*prompt, *model.continuation(prompt, options.tokens, top_k=options.top_k)]))


if __name__ == "__main__":
    main()
