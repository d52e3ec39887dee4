"""A cloud of stars falls together under its own gravity. The leapfrog steps keep the total energy nearly constant."""

import argparse

import numpy as np

SOFTENING = 0.1
TIME_STEP = 0.02


def separations(position):
    """The vector from each star to each other, and its softened length."""
    offset = position[None, :, :] - position[:, None, :]
    return offset, np.sqrt((offset**2).sum(axis=2) + SOFTENING**2)


def acceleration(position, mass):
    offset, distance = separations(position)
    return (offset * (mass / (distance * distance * distance))[:, :, None]).sum(axis=1)


def energies(position, velocity, mass):
    _, distance = separations(position)
    kinetic = 0.5 * (mass * (velocity**2).sum(axis=1)).sum()
    self_attraction = (mass**2).sum() / SOFTENING
    return kinetic, 0.5 * (self_attraction - (mass[:, None] * mass / distance).sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stars", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--steps", type=int, default=60, help="default: %(default)s")
    options = parser.parse_args()
    if options.stars < 2 or options.steps < 1:
        parser.error(f"expected at least 2 stars and 1 step, got {options.stars} and {options.steps}")

    random = np.random.default_rng(0)
    position = random.standard_normal((options.stars, 3))
    velocity = 0.1 * random.standard_normal((options.stars, 3))
    mass = random.uniform(0.5, 1.5, options.stars) / options.stars

    for step in range(1, options.steps + 1):
        position += 0.5 * TIME_STEP * velocity
        velocity += TIME_STEP * acceleration(position, mass)
        position += 0.5 * TIME_STEP * velocity
        if step % 20 == 0 or step == options.steps:
            kinetic, potential = energies(position, velocity, mass)
            print(f"step {step}: kinetic {kinetic:.6f}, potential {potential:.6f}, total {kinetic + potential:.6f}")


if __name__ == "__main__":
    main()
