"""torch.utils.data in one process. Random orders are frit's own, so rows look at what any order must satisfy."""

from torch_door.oracle import KINDS, rows


def with_data(text, **options):
    lines = [f"D = torch.utils.data; {line.strip()}" for line in text.strip().splitlines()]
    return rows("\n".join(lines), **options)


def stream_of(torch, count):
    class Stream(torch.utils.data.IterableDataset):
        def __iter__(self):
            return iter(range(count))

        def __len__(self):
            return count

    return Stream()


def streams(torch):
    D, five = torch.utils.data, stream_of(torch, 5)
    loaders = [
        D.DataLoader(five, size, drop_last=drop) for size, drop in ((2, False), (2, True), (5, True), (None, False))
    ]
    chain = five + stream_of(torch, 2)
    return [(list(loader), len(loader)) for loader in loaders], list(chain), len(D.ChainDataset([five, five]))


def containers(torch, np):
    from collections import OrderedDict, namedtuple
    from types import MappingProxyType

    Point = namedtuple("Point", "x y")
    samples = [Point(OrderedDict(k=i), MappingProxyType({"r": range(i, i + 2), "n": np.float32(i)})) for i in range(3)]
    batch = torch.utils.data.default_collate(samples)
    return type(batch), type(batch.x), type(batch.y), batch.x, dict(batch.y)


def whole_batches(torch):
    class Squares(torch.utils.data.Dataset):
        def __getitems__(self, keys):
            return [key * key + len(keys) for key in keys]

    return list(torch.utils.data.DataLoader(torch.utils.data.Subset(Squares(), [4, 2, 3]), 2))


def an_error_spoils_one_batch(torch):
    batches = iter(torch.utils.data.DataLoader({0: 1, 2: 3, 3: 4}))
    first = next(batches)
    try:
        next(batches)
    except KeyError:
        return first, list(batches)


ROWS = [
    *with_data("list(D.DataLoader(D.TensorDataset(a, b), 2)), D.default_collate([a, b])", dtypes=KINDS),
    *with_data("list(D.DataLoader(D.TensorDataset(a.t(), v), batch_sampler=[[3, 3, 0], [-1], (1, 2)]))"),
    *with_data(
        """
        d = D.TensorDataset(a, b); len(d), d[1], d[-1], d[1:], d[[2, 0]]
        d = D.StackDataset(a, b); len(d), d[1], list(D.DataLoader(d, 2))
        d = D.StackDataset(x=a, y=range(3)); d[2], list(D.DataLoader(d, 3))
        d = D.TensorDataset(a) + D.TensorDataset(e) + D.TensorDataset(q); len(d), d[2], d[3], d[-1], d.cumulative_sizes
        d = D.Subset(D.TensorDataset(a), [2, 0]); len(d), d[0], d[[1, 0]], list(D.DataLoader(d, 2))
        p = D.random_split(range(10), [3, 7]); [len(s) for s in p], sorted(p[0].indices + p[1].indices)
        [len(s) for s in D.random_split(range(11), [0.3, 0.3, 0.4])]
        len({tuple(D.random_split(range(30), [9, 21], torch.Generator().manual_seed(1))[0]) for _ in range(2)})
        list(D.SequentialSampler('abc')), len(D.SequentialSampler('abc')), sorted(D.SubsetRandomSampler([7, 3, 5]))
        s = D.RandomSampler(range(30)); len(s), sorted(s), list(s) == list(s)
        s = list(D.RandomSampler(range(4), num_samples=10)); len(s), sorted(s[:4]), sorted(s[4:8])
        s = list(D.RandomSampler(range(4), True, 5000)); len(s), set(s)
        type(next(iter(D.RandomSampler(range(4), True, 10**12))))
        set(D.WeightedRandomSampler([0, 1, 0, 3], 200)), sorted(D.WeightedRandomSampler([1, 0, 2], 2, False))
        [(list(s), len(s)) for s in (D.BatchSampler(range(n), 3, drop) for n in (0, 6, 7) for drop in (False, True))]
        [list(D.DistributedSampler(range(n), 3, r, False, 0, d)) for n in (1, 6, 7) for r in (0, 2) for d in (0, 1)]
        sorted(i for rank in range(3) for i in D.DistributedSampler(range(12), 3, rank, seed=5))
        s = D.DistributedSampler(range(40), 2, 0); x, y = list(s), list(s); s.set_epoch(1); x == y, x == list(s), len(s)
        D.default_collate([(1, 2.5, True, 'a', b'b', np.int16(3)), (2, 3.5, False, 'c', b'd', np.int16(4))])
        D.default_collate([{'x': np.ones((2, 3), 'f').T, 'y': [1, 2]}, {'x': np.zeros((3, 2), 'f'), 'y': [3, 4]}])
        D.default_collate([np.ones(2, 'f'), np.ones(2, 'd')]), D.default_collate(['a', 'b'])
        D.default_convert({'x': (np.arange(3), 1, 'a'), 'y': np.float32(2)}), D.get_worker_info()
        list(D.DataLoader([np.arange(2), 3], None)), list(D.DataLoader(range(5), 2, collate_fn=sum, drop_last=True))
        loader = D.DataLoader(range(9), batch_sampler=[[4, 1], [0]]); list(loader), len(loader), loader.batch_size
        loader = D.DataLoader(range(9), 2, sampler=[8, 1, 1], pin_memory=True); list(loader), len(iter(loader))
        x = torch.cat(list(D.DataLoader(range(50), 8, True))).tolist(); sorted(x), x == sorted(x)
        len({str([*D.DataLoader(range(50), 9, True, generator=torch.Generator().manual_seed(2))]) for _ in range(2)})
        """,
        cpu=True,
    ),
    *rows(streams, containers, whole_batches, an_error_spoils_one_batch, cpu=True),
    *with_data(
        """
        D.Dataset()[0]
        iter(D.Sampler())
        D.TensorDataset(a, q)
        list(D.DataLoader(D.TensorDataset(a), sampler=[3]))
        D.StackDataset(a, q)
        D.StackDataset(a, y=b)
        D.ConcatDataset([])
        D.ConcatDataset([range(2)])[2]
        D.ConcatDataset([range(2)])[-3]
        list(D.ChainDataset([range(2)]))
        D.random_split(range(5), [2, 2])
        D.random_split(range(5), [1.5, -0.5])
        D.RandomSampler([])
        D.RandomSampler([1], replacement=1)
        D.WeightedRandomSampler([[1.0]], 1)
        D.WeightedRandomSampler([1.0], 0)
        D.BatchSampler(range(3), 0, False)
        D.BatchSampler(range(3), 2, None)
        D.DistributedSampler(range(3), 2, 2)
        D.default_collate([None, None])
        D.default_collate([[1], [1, 2]])
        D.default_collate([a, q])
        D.default_collate([np.ones(2), np.ones(3)])
        D.default_collate([np.array(['a'])])
        D.DataLoader([1], num_workers=-1)
        D.DataLoader([1], timeout=-1)
        iter(D.DataLoader([1], timeout=1))
        D.DataLoader([1], prefetch_factor=2)
        D.DataLoader([1], persistent_workers=True)
        D.DataLoader([1], multiprocessing_context='fork')
        D.DataLoader([1], num_workers=1, multiprocessing_context='spoon')
        D.DataLoader([1], num_workers=1, multiprocessing_context=3)
        D.DataLoader([1], shuffle=True, sampler=[0])
        D.DataLoader([1], 2, batch_sampler=[[0]])
        D.DataLoader([1], None, drop_last=True)
        D.DataLoader(D.ChainDataset([]), shuffle=True)
        D.DataLoader([1]).batch_size = 2
        """,
        raises=True,
        grad=False,
        cpu=True,
    ),
]
