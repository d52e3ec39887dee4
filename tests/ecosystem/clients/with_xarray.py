import numpy
import xarray
from common import cp, rng, same

data = rng.normal(size=(6, 4))
data[1, 2] = numpy.nan
coordinates = {"time": range(6), "place": list("abcd"), "season": ("time", [0, 0, 1, 1, 0, 1])}
theirs, ours = (xarray.DataArray(each, coordinates, ("time", "place")) for each in (data, cp.asarray(data)))
for call in (
    lambda a: a - a.mean("time"),
    lambda a: numpy.exp(a).std("place"),
    lambda a: a.sel(place=["d", "a"]).isel(time=slice(1, 4)).T,
    lambda a: a.where(a > 0).fillna(1).cumsum("time"),
    lambda a: a.groupby("season").sum(),
    lambda a: xarray.concat([a, a.shift(time=1)], "time"),
    lambda a: a.coarsen(time=2).max(),
    lambda a: a.fillna(0).dot(a.fillna(1), dim="time"),
    lambda a: a.data[0] * a,
):
    same(call(ours).data, call(theirs).data)
xarray.testing.assert_identical(ours.as_numpy(), theirs)
assert "time: 6" in repr(ours)
