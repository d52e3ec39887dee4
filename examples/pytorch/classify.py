"""Says what a photograph shows, with ResNet-18. Needs huggingface_hub and pillow, and downloads 47 MB once."""

import argparse
import json
from pathlib import Path

import numpy
import torch
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional as F

REPOSITORY = "timm/resnet18.a1_in1k"
CLASS_NAMES = "microsoft/resnet-50"  # Its config.json lists ImageNet's classes, which that of the weights does not.


def convolution(inputs, outputs, size, stride=1):
    return nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)


class Residual(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = convolution(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = convolution(outputs, outputs, 3), nn.BatchNorm2d(outputs)
        shortcut = [convolution(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x):
        return F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


class ResNet18(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = convolution(3, 64, 7, stride=2), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Residual(inputs, outputs), Residual(outputs, outputs))
            for inputs, outputs in ((64, 64), (64, 128), (128, 256), (256, 512))
        )
        self.fc = nn.Linear(512, 1000)

    def forward(self, images):
        x = F.max_pool2d(F.relu(self.bn1(self.conv1(images))), 3, stride=2, padding=1)
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))


def read_config(repository):
    return json.loads(Path(hf_hub_download(repository, "config.json")).read_text())


def load_image(path, recipe):
    """The middle of the picture, scaled and normalised as the network's training images were."""
    side = recipe["input_size"][-1]
    image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    image = ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC, bleed=(1 - recipe["crop_pct"]) / 2)
    pixels = torch.from_numpy(numpy.array(image)) / 255
    return ((pixels - torch.tensor(recipe["mean"])) / torch.tensor(recipe["std"])).permute(2, 0, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=argparse.FileType("rb"))
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--logits", metavar="FILE", help="also save the logits of all classes")
    options = parser.parse_args()

    image = load_image(options.photograph, read_config(REPOSITORY)["pretrained_cfg"])
    model = ResNet18()
    model.load_state_dict(load_file(hf_hub_download(REPOSITORY, "model.safetensors")))
    with torch.inference_mode():
        logits = model.to(options.device).eval()(image[None].to(options.device))[0].cpu()
    if options.logits:
        torch.save(logits, options.logits)
    names = read_config(CLASS_NAMES)["id2label"]
    chances, classes = logits.softmax(0).topk(5)
    for chance, index in zip(chances.tolist(), classes.tolist()):
        print(f"{chance:6.1%}  {names[str(index)]}")


if __name__ == "__main__":
    main()
