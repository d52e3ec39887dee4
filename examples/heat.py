"""Heat spreads through a square plate from its top edge, which is kept at 100 degrees while the others stay at 0."""

import argparse

import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", type=int, default=1000, help="points along each side (default: %(default)s)")
parser.add_argument("--steps", type=int, default=400, help="default: %(default)s")
options = parser.parse_args()
if options.size < 3 or options.steps < 1:
    parser.error(f"expected a size of at least 3 and at least 1 step, got {options.size} and {options.steps}")

plate = np.zeros((options.size, options.size))
plate[0] = 100

for step in range(1, options.steps + 1):
    centre = plate[1:-1, 1:-1]
    laplacian = plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:] - 4 * centre
    centre += 0.2 * laplacian
    if step % 100 == 0 or step == options.steps:
        print(f"step {step}: mean {plate.mean():.6f} degrees, {(plate > 10).sum()} points above 10")
