from torch_door.oracle import ALL, COMPLEX, FLOATS, KINDS, NUMBERS, rows

ROWS = [
    *rows("""
        torch.zeros(2, 3, dtype=dtype), torch.ones((2, 3), dtype=dtype), torch.zeros(size=[2], dtype=dtype)
        torch.zeros_like(a), torch.ones_like(a.t()), torch.full_like(a, 3), torch.empty_like(a).zero_()
        a.new_zeros(2), a.new_ones((1, 2)), a.new_full((2,), 1.5), a.new_empty(2, 2).fill_(1), a.new_tensor([1, 0])
        torch.full((2,), 2.5, dtype=dtype), torch.scalar_tensor(3, dtype=dtype), torch.empty((), dtype=dtype).zero_()
        a.fill_(2), b.fill_(z), c[0].zero_(), torch.fill(v, 1), torch.zero_(w), a.new_tensor(q)
        torch.eye(3, dtype=dtype), torch.eye(2, 4, dtype=dtype), torch.eye(0, dtype=dtype)
    """, dtypes=(*KINDS, "complex64")),
    *rows("""
        torch.full((2,), 1), torch.full((2,), 1.0), torch.full((), True), torch.full([1], 1j)
        torch.full((1,), z.detach()), torch.zeros(a.shape), torch.empty((), dtype=torch.int64).random_().ge(0)
        torch.zeros(2, requires_grad=True), torch.ones_like(a, dtype=torch.int32), torch.zeros(0, 2)
        torch.zeros(np.int64(2), torch.tensor(3)), torch.full((1,), -1, dtype=torch.uint8), torch.ones(1, dtype=int)
        torch.zeros_like(a.t(), memory_format=torch.contiguous_format), torch.zeros_like(v.expand(2, 4))
        x = torch.empty(2, 3, 4, 5, memory_format=torch.channels_last); x.stride(), torch.ones_like(x).stride()
        torch.empty_strided((2, 3), (1, 4)).fill_(1).stride(), a.new_empty_strided((2,), (3,)).zero_()
        out = const(5); torch.zeros(2, 2, out=out), torch.arange(3, out=const(3)), out
        torch.full((1,), -math.inf, dtype=torch.float16), const(1).expand(3).fill_(2)
        torch.arange(5), torch.arange(2, 9, 3), torch.arange(5, 0, -2), torch.arange(0), torch.arange(2.0)
        torch.arange(0, 1, 0.1), torch.arange(1, end=4), torch.arange(start=1, end=4, step=2)
        torch.arange(torch.tensor(3)), torch.arange(np.int32(2), 4), torch.arange(2**40, 2**40 + 2)
        torch.hann_window(8), torch.hamming_window(5, False), torch.blackman_window(6), torch.hann_window(1)
        torch.linspace(0, 1, 1), torch.linspace(0, 1, 0), torch.linspace(1j, 2, 4), torch.logspace(0, 3, 4, base=2)
    """),
    *rows("torch.arange(1, 20, 3, dtype=dtype), torch.linspace(0, 10, 6, dtype=dtype)", dtypes=NUMBERS, exact=True),
    *rows("torch.linspace(-1, 2, 11, dtype=dtype), torch.logspace(-1, 1, 5, dtype=dtype)", dtypes=FLOATS),
    *rows("""
        x = torch.rand(2, 3, dtype=dtype), torch.randn(2, dtype=dtype), torch.rand_like(a.t()), torch.randn_like(a)
            [(each.shape, each.dtype, each.stride()) for each in x]
        (a * 1).uniform_() * 0, (a * 1).normal_(1, 2) * 0
    """, dtypes=FLOATS + COMPLEX),
    *rows("""
        torch.randint(1, 2, (3,), dtype=dtype), torch.randint_like(a, 1), const(2).random_(1, 2), const(2).random_(1)
        const(3).bernoulli_(1), const(3).bernoulli_(0), const(2).bernoulli_(torch.tensor([0.0, 1.0]))
    """, dtypes=ALL, grad=False),
    *rows("""
        torch.randint(low=3, high=4, size=(2,)), torch.randint(1, size=[2]), torch.randint(-3, high=-2, size=())
        torch.bernoulli(given([0, 1, 1])), const(2).bernoulli(1.0), const(2).uniform_(2, 2), const(2).uniform_(to=0)
        torch.normal(a, 0.0), torch.normal(v, torch.zeros(3, 4)), torch.normal(2.0, a * 0), torch.normal(3, 0, (2,))
        torch.randperm(9).sort().values, torch.randperm(0), torch.randperm(1, dtype=torch.int32)
        torch.multinomial(given([0, 2, 0]), 1), given([[0, 2], [3, 0]]).multinomial(3, replacement=True)
        torch.multinomial(given([0, 1, 0, 5]), 2).sort().values
        [each.gt(0) for each in ((v * 1).exponential_(2), (v * 1).log_normal_(), (v * 1).geometric_(0.3))]
        torch.empty(3).cauchy_().isfinite(), torch.manual_seed(5).initial_seed(), torch.initial_seed()
        torch.Generator().manual_seed(-1).initial_seed(), torch.Generator().initial_seed(), torch.Generator().device
    """),
    *rows("""
        torch.zeros(-1)
        torch.zeros()
        torch.zeros(2.0)
        torch.zeros(2, colour=1)
        torch.zeros(2, dtype=torch.int64, requires_grad=True)
        torch.zeros_like([1])
        torch.full(2, 1)
        torch.full((2,), "a")
        torch.full((2,), 300, dtype=torch.uint8)
        torch.full((2,), 1e6, dtype=torch.float16)
        a.fill_(v)
        leaf(2).zero_()
        torch.empty_strided((2, 2), (1,))
        torch.arange(0, 1, 0)
        torch.arange(3, 1)
        torch.arange(math.inf)
        torch.arange()
        torch.linspace(0, 1, -1)
        torch.eye(-1)
        torch.rand(2, dtype=torch.int64)
        torch.randn(2, dtype=torch.int64)
        torch.rand(2, generator=1)
        torch.randint(3, 3, (1,))
        torch.randint(0, 300, (1,), dtype=torch.uint8)
        torch.randint(5, 2)
        torch.randperm(-1)
        a.uniform_(2, 1)
        a.normal_(0, -1)
        a.bernoulli_(2)
        a.exponential_(0)
        a.geometric_(1)
        a.cauchy_(0, 0)
        a.log_normal_(0, 0)
        leaf(2).normal_()
        torch.bernoulli(given([2.0]))
        torch.normal(a, -1.0)
        torch.normal(a, -pos(4))
        torch.multinomial(pos(3), 4)
        torch.multinomial(pos(3), 0)
        torch.multinomial(pos(2, 2, 2), 1)
        torch.multinomial(ints(5, 3), 1)
        torch.multinomial(given([1, -1]), 1)
        torch.multinomial(given([1, math.nan]), 1)
        torch.multinomial(given([0, 0]), 2, True)
        torch.Generator().manual_seed(1.5)
        torch.set_rng_state(torch.zeros(3))
        torch.set_rng_state(torch.zeros(3, dtype=torch.uint8, device="cpu"))
    """, raises=True, grad=False),
]  # fmt: skip
