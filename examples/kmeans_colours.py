"""Reduces a photograph to 16 colours by k-means, and writes the picture.

All the arithmetic is on integers, so the answer does not depend on the order in which a machine adds things up.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

COLOURS = 16
MAX_ROUNDS = 16
BATCH = 500_000  # pixels at a time, so that a large photograph fits in memory


def squared_distance(a, b):
    return ((a - b) ** 2).sum(axis=-1)


def nearest(pixels, palette):
    return squared_distance(pixels[:, None, :], palette[None, :, :]).argmin(axis=1)


def spread_out_palette(pixels):
    """Starts from one pixel, and keeps adding the pixel that is farthest from every colour so far."""
    palette = np.zeros((COLOURS, 3), dtype=pixels.dtype)
    gap = np.full(len(pixels), 3 * 255**2)
    for index in range(COLOURS):
        palette[index] = pixels[gap.argmax()]
        gap = np.minimum(gap, squared_distance(pixels, palette[index]))
    return palette


def kmeans(pixels):
    palette = spread_out_palette(pixels)
    for _ in range(MAX_ROUNDS):
        members = nearest(pixels, palette)[:, None] == np.arange(COLOURS)
        counts = members.sum(axis=0)[:, None]
        sums = (members[:, :, None] * pixels[:, None, :]).sum(axis=0)
        rounded_means = (sums + counts // 2) // np.maximum(counts, 1)
        moved = np.where(counts > 0, rounded_means, palette).astype(pixels.dtype)
        if (moved == palette).all():
            break
        palette = moved
    return palette


def read_rgb(path):
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip instead of scaling
        image = image.convert("I").point(lambda level: level / 257)
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")


def sample_photograph():
    """The portrait of Grace Hopper that Matplotlib ships, which is in the public domain."""
    matplotlib = find_spec("matplotlib")
    return matplotlib and Path(matplotlib.origin).parent / "mpl-data" / "sample_data" / "grace_hopper.jpg"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("image", nargs="?", default=sample_photograph(), help="default: a portrait from Matplotlib")
    parser.add_argument("-o", "--output", default="sixteen_colours.png", help="default: %(default)s")
    options = parser.parse_args()
    if options.image is None:
        parser.error("name an image, or install Matplotlib for the default one")
    try:
        image = read_rgb(options.image)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        parser.error(f"cannot read {options.image} as an image: {error}")

    pixels = np.array(image, dtype=np.int32).reshape(-1, 3)
    palette = kmeans(pixels[:: len(pixels) // BATCH + 1])
    labels = np.concatenate([nearest(pixels[start : start + BATCH], palette) for start in range(0, len(pixels), BATCH)])
    reduced = palette[labels]

    try:
        Image.fromarray(reduced.astype(np.uint8).reshape(image.height, image.width, 3)).save(options.output)
    except (OSError, ValueError) as error:
        parser.error(f"cannot write {options.output}: {error}")
    squared_error = ((reduced - pixels) ** 2).sum() / pixels.size
    print(f"{image.width} x {image.height} pixels, root mean square error {squared_error**0.5:.3f} of 255")
    print("palette:", *sorted({"#{:02x}{:02x}{:02x}".format(*colour) for colour in palette.tolist()}))


if __name__ == "__main__":
    main()
