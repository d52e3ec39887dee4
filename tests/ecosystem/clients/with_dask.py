import dask.array as da
import numpy
from common import cp, rng, same
from distributed import Client, LocalCluster

CALLS = (
    lambda a: (a - a.mean(axis=0)) / a.std(axis=0),
    lambda a: a.T @ a,
    lambda a: numpy.exp(a).sum(axis=1),
    lambda a: da.where(a > 0, a, 0).rechunk((10, 8))[::3, 1:].cumsum(axis=0),
    lambda a: da.concatenate([a, a * 2]).max(axis=0),
    lambda a: a.argmax(axis=0) + da.nanmean(a[[7, 20, 3]]) + a.var(),
    lambda a: da.einsum("ij,ik->jk", a, a) + da.tensordot(a, a, ((0,), (0,))),
    lambda a: da.take(a, [3, 1], axis=1),
)

if __name__ == "__main__":
    data = rng.normal(size=(30, 8))
    chunked = da.from_array(cp.asarray(data), chunks=(15, 4), asarray=False)
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster, Client(cluster) as client:
        for result, call in zip(da.compute(*(call(chunked) for call in CALLS)), CALLS):
            same(result, call(data))
        same(client.submit(cp.negative, client.scatter(cp.asarray(data))).result(), -data)
    same((cp.asarray(data) + chunked).compute(scheduler="threads"), 2 * data)
