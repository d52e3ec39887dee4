"""The matrix product for GPUs that have no vendor library. float32 is multiplied in full precision."""

from collections.abc import Callable
from typing import Any, NamedTuple

from frit._compiler.language import core as tl
from frit._launch.jit import jit
from frit._launch.options import Options
from frit._launch.routine import Address, Invocation, routine
from frit._runtime.device import Device, Product, Target

STAGES = 3
_POSITIONS = {False: (0, 1, None, 2), True: (0, 1, 2, 3)}  # of the addresses, without and with a bias


class Tile(NamedTuple):
    rows: int
    columns: int
    depth: int
    warps: int


# By the size of an element, largest first.
_TILES = {
    2: (Tile(128, 256, 64, 8), Tile(128, 128, 64, 8), Tile(64, 64, 32, 4)),
    4: (Tile(128, 128, 16, 8), Tile(64, 64, 16, 4), Tile(32, 32, 16, 4)),
    8: (Tile(64, 64, 16, 8), Tile(32, 32, 16, 4)),
}


@jit(do_not_specialize=["tiles_down", "tiles_across"])
def matmul(
    left: Any, right: Any, bias: Any, result: Any,
    m: Any, n: Any, k: Any, tiles_down: Any, tiles_across: Any,
    left_batch: Any, left_row: Any, left_column: Any,
    right_batch: Any, right_row: Any, right_column: Any,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr, INDEX: tl.constexpr, SUM: tl.constexpr,
) -> None:  # fmt: skip
    tiles = tiles_down * tiles_across
    batch, tile = tl.cast(tl.program_id(0) // tiles, tl.int64), tl.program_id(0) % tiles
    # Programs go down bands of eight rows of tiles, so those that run together share their operands in the cache.
    band, within = tile // (8 * tiles_across), tile % (8 * tiles_across)
    height = tl.minimum(tiles_down - 8 * band, 8)
    rows = ((8 * band + within % height).to(INDEX) * ROWS + tl.arange(0, ROWS))[:, None]
    columns = ((within // height).to(INDEX) * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    depths = tl.cast(tl.arange(0, DEPTH), INDEX)

    a = left + batch * left_batch + (rows * left_row + depths[None, :] * left_column)
    b = right + batch * right_batch + (depths[:, None] * right_row + columns * right_column)
    total = tl.zeros((ROWS, COLUMNS), SUM)
    for done in range(0, k, DEPTH):
        x = tl.load(a, mask=(rows < m) & (depths[None, :] < k - done), other=0)
        y = tl.load(b, mask=(depths[:, None] < k - done) & (columns < n), other=0)
        total = tl.dot(x, y, total, input_precision="ieee", out_dtype=SUM)
        a += tl.cast(left_column, INDEX) * DEPTH
        b += tl.cast(right_row, INDEX) * DEPTH
    if bias is not None:
        total += tl.cast(tl.load(bias + columns, mask=columns < n), SUM)
    tl.store(result + batch * m * n + (rows * n + columns), total, mask=(rows < m) & (columns < n))


def _tile_counts(product: Product, tile: Tile) -> tuple[int, int]:
    return -(-product.m // tile.rows), -(-product.n // tile.columns)


def _tile(product: Product, target: Target) -> Tile:
    """The largest that fits in shared memory and in the product, and gives most processors a program."""
    itemsize = product.dtype.itemsize
    for tile in _TILES[itemsize]:
        down, across = _tile_counts(product, tile)
        fits = STAGES * tile.depth * (tile.rows + tile.columns) * itemsize < target.shared_bytes
        is_filled = product.m >= tile.rows and product.n >= tile.columns
        if fits and is_filled and 4 * product.batch * down * across >= 3 * target.processors:
            break
    return tile


def matmul_routine(device: Device, product: Product) -> Callable[..., None]:
    """As `Device.matmul`, for any float type and any strides."""
    dtype, batch, m, n, k, left, right, bias, _ = product
    tile = _tile(product, device.target)
    down, across = _tile_counts(product, tile)
    rows, columns, depth = m + tile.rows, n + tile.columns, k + tile.depth  # with what masks leave out
    reach = max(
        rows * columns,
        rows * abs(left.row_stride) + depth * abs(left.column_stride),
        depth * abs(right.row_stride) + columns * abs(right.column_stride),
    )
    types = tl.int32 if reach < 2**31 else tl.int64, tl.float64 if dtype.itemsize == 8 else tl.float32
    pointers = [None if position is None else Address(dtype.name, position) for position in _POSITIONS[bias]]
    arguments = (*pointers, m, n, k, down, across, *left, *right, *tile[:3], *types)
    return routine(device, Invocation(matmul, batch * down * across, Options(tile.warps, STAGES), arguments))
