"""Results end up in dicts, sets, lists, JSON, files and formatted text."""

import bisect
import collections
import copy
import csv
import datetime
import fractions
import heapq
import json
import math
import numbers
import pickle
import statistics
import struct
import sys

import numpy as np

scores = np.array([3, 1, 4, 1, 5, 9, 2, 6]) * 2
weights = np.arange(8) / 4
grid = scores.reshape(4, 2)

by_score = {score: index for index, score in enumerate(scores)}
print(by_score, by_score[scores.max()], by_score[18], scores[0] in by_score, 8 in scores)
print({tuple(row): row.sum() for row in grid}, {grid.tobytes(): 1}.get(grid.copy().tobytes()))
print(set(scores % 3), collections.Counter(scores > 5), dict(zip("ab", grid.T)), {weights.mean(): scores.argmin()})
print(sorted(scores, reverse=True), max(weights), sum(scores), list(reversed(grid)), [*grid[0]], any(scores > 17))
print(list("abcdefgh")[scores.argmax()], "abcdefgh"[scores[1] : scores[0]], list(range(scores.min())), [0] * scores[1])
print(heapq.nsmallest(2, zip(scores, weights)), bisect.bisect(np.cumsum(scores), 20), statistics.mean(weights))
print(sorted(range(8), key=scores.__getitem__), min(grid, key=np.sum), [row.tolist() for row in grid if row[0] > 6])

print(
    json.dumps({"mean": weights.mean(), "total": int(scores.sum()), "top": scores.max().item(), "all": list(weights)})
)
print(json.dumps({"grid": grid.tolist(), "shape": grid.shape, "size": grid.size, "dtype": str(grid.dtype)}))
print(json.dumps({weights[1]: weights @ weights, "any": bool((scores > 3).any())}))


class Encoder(json.JSONEncoder):
    def default(self, value):
        if isinstance(value, np.ndarray):
            return value.tolist()
        if isinstance(value, np.integer | np.bool_):
            return value.item()
        return super().default(value)


text = json.dumps({"grid": grid / 4, "count": (scores > 5).sum(), "same": np.all(scores == scores)}, cls=Encoder)
print(text, np.array(json.loads(text)["grid"]).sum(axis=0))
for value in (scores.sum(), weights.astype(np.float32)[1]):
    try:
        json.dumps(value)
    except TypeError as error:
        print(error)

total = weights.sum()
print(type(total), isinstance(total, float), isinstance(scores[0], numbers.Integral), np.isscalar(total), repr(total))
print(f"{total:8.2f} {scores[0]:03d} {scores} {weights!r} {grid[0]!s:>10} {np.array(2.5) * 2:.1f}", round(total))
print(math.sqrt(total), math.fsum(weights), divmod(scores[5], 4), fractions.Fraction(weights[3]), complex(total))
print(datetime.timedelta(days=total), struct.pack("<2i", *grid[0]), bytes(scores.astype(np.uint8)))
print(isinstance(scores, collections.abc.Iterable), isinstance(scores, collections.abc.Hashable), len(grid))
csv.writer(sys.stdout, lineterminator="\n").writerows(grid / 4)

state = {"grid": grid, "view": grid[::2], "dtype": np.float32, "function": np.add}
for twin in (copy.deepcopy(state), pickle.loads(pickle.dumps(state))):
    twin["grid"][0] = -1
    print(twin["grid"][0], twin["view"][0], grid[0], twin["function"](twin["grid"], 1).astype(twin["dtype"])[1])

np.save("grid.npy", grid * 2)
np.savez("all.npz", scores=scores, weights=weights + 1)
np.savetxt("grid.txt", grid / 4, fmt="%.2f")
print(np.load("grid.npy") + 1, np.load("all.npz")["weights"], np.loadtxt("grid.txt").T, sep="\n")
