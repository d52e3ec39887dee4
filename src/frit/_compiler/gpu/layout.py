"""Linear layouts: which thread holds which element of a tile.

Number a tile's elements in C order. Each bit of a register's number, and each bit of a thread's, has a basis: a
number that is XORed into the element's when that bit is set. A basis of 0 means that both sides hold the same elements.
A view only rearranges or drops the bits of an element's number, so it turns one layout into another and moves no data.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from frit._compiler import ir

Bases = tuple[int, ...]


class Layout(NamedTuple):
    registers: Bases
    threads: Bases  # the lanes of a warp, then the warps

    def without(self, mask: int) -> "Layout":
        """The layout once the bits in `mask` no longer tell elements apart."""
        return Layout(tuple(b for b in self.registers if not b & mask), tuple(b & ~mask for b in self.threads))


def bits_of(mask: int) -> list[int]:
    return [1 << place for place in range(mask.bit_length()) if mask >> place & 1]


def axis_masks(shape: ir.Shape) -> list[int]:
    """For each axis, the bits of an element's number that give its coordinate."""
    masks, step = [], 1
    for extent in reversed(shape):
        masks.append((extent - 1) * step)
        step *= extent
    return masks[::-1]


def combinations(bases: Iterable[int]) -> list[int]:
    """What each register, in order, adds to its thread's element."""
    found = [0]
    for basis in bases:
        found += [number ^ basis for number in found]
    return found


def mapped(number: int, images: dict[int, int]) -> int:
    """A linear map of bits; those without an image are dropped."""
    result = 0
    for bit, image in images.items():
        if number & bit:
            result ^= image
    return result


def view_images(op: ir.Op) -> dict[int, int]:
    """Maps the number of an element of a view to that of the element it shows."""
    source, result = axis_masks(op.operands[0].shape), axis_masks(op.result.shape)
    if op.name == "reshape":
        return {bit: bit for bit in bits_of(op.result.size - 1)}
    if op.name == "permute":
        source = [source[axis] for axis in op.attribute]
    return {bit: image for mine, theirs in zip(result, source) for bit, image in zip(bits_of(mine), bits_of(theirs))}


def reduction_images(op: ir.Op) -> dict[int, int]:
    """Maps the number of an element to that of the result it is folded into."""
    return view_images(ir.Op("broadcast", op.results[:1], results=op.operands[:1]))


def projected(layout: Layout, images: dict[int, int]) -> Layout:
    registers = (mapped(basis, images) for basis in layout.registers)
    return Layout(tuple(filter(None, registers)), tuple(mapped(basis, images) for basis in layout.threads))


def blocked(shape: ir.Shape, fastest: int, width: int, lane_bits: int, warp_bits: int, copies: bool = False) -> Layout:
    """`width` neighbours along the fastest axis share a thread, and the next ones a warp. Warps lie furthest apart.

    A layout that only `copies` to shared memory keeps its width even if some threads go idle, and its warps lie side by
    side, which made a matmul 2% faster.
    """
    masks = axis_masks(shape)
    order = (
        [masks[fastest], *(mask for axis, mask in reversed(list(enumerate(masks))) if axis != fastest)] if masks else []
    )
    bits = [bit for mask in order for bit in bits_of(mask)]
    spare = max(len(bits) - lane_bits - warp_bits, 0)
    vector = width.bit_length() - 1 if copies else min(width.bit_length() - 1, spare)
    lanes_end = vector + lane_bits
    warps_start = lanes_end if copies else lanes_end + spare - vector
    threads = bits[vector:lanes_end] + bits[warps_start : warps_start + warp_bits]
    registers = [bit for bit in bits if bit not in threads]
    return Layout(tuple(registers), (*threads, *[0] * (lane_bits + warp_bits - len(threads))))


def thread_expression(bases: Sequence[int]) -> str:
    """C for the XOR of the bases of the bits set in `thread`."""
    masks: dict[int, int] = {}  # Bits that move by the same distance move together.
    for place, basis in enumerate(bases):
        for bit in bits_of(basis):
            distance = bit.bit_length() - 1 - place
            masks[distance] = masks.get(distance, 0) | 1 << place
    shifts = {distance: f" << {distance}" if distance > 0 else f" >> {-distance}" for distance in masks if distance}
    return " ^ ".join(f"((thread & {mask}){shifts.get(distance, '')})" for distance, mask in masks.items()) or "0"


def shared_images(first: Bases, second: Bases, used: int, vector: Bases = ()) -> dict[int, int]:
    """Places in shared memory for elements with the `used` bits, such that neither side's lanes share a bank.

    Each side is the bases of the lanes that are served together. The first accesses the `vector` bits at once.
    """
    order = list(dict.fromkeys(bit for bit in (*vector, *first, *second, *bits_of(used)) if bit))
    images = {bit: 1 << place for place, bit in enumerate(order)}
    banks = order[len(vector) : len(vector) + len(first)]
    outside = [bit for bit in order[len(vector) + len(first) :] if bit in second]
    for bit, bank in zip(outside, [bit for bit in banks if bit not in second]):
        images[bit] ^= images[bank]
    return images
