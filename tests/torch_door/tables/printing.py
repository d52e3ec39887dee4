from torch_door.oracle import ALL, COMPLEX, rows

ROWS = [
    *rows("""
        repr(a), str(c), repr(z), repr(e), repr(t(0)), repr(a.t()), f"{z}", f"{v}", repr(t(40)), repr(t(2, 1, 2, 30))
        repr(t(2000)), repr(t(50, 50)), repr(t(7, 2, 100)), repr(t(400, 3))
        a.type() if not a.is_complex() else None, a.new(2, 3).shape, a.new([1, 0]), a.new(), a.new(b.shape).shape
    """, dtypes=ALL + COMPLEX, grad=False, cpu=True),
    *rows("""
        [repr(given(x)) for x in ([1, 2], [0, 0], [1e-5, 1], [1e9], [1, 2000], [0.5, -300], [0, 1e-7], [-0.0, 10])]
        [repr(given(x)) for x in ([math.nan, 1], [math.inf, -math.inf], [math.nan, 0.5], [1e10, math.inf, 0])]
        repr(leaf(2)), repr(leaf(8)), repr(leaf(2).double().detach().requires_grad_()), repr(nn.Parameter(v))
        x = leaf(2); repr(x + 1), repr(x * x), repr(x.sum()), repr(x.exp()), repr(x.mean()), repr(x.sigmoid())
        f"{z:.2f}", f"{ints(9):03d}", repr(a.max(1)), repr(a.aminmax())
        repr(a.as_subclass(type("Marked", (torch.Tensor,), {"__module__": "here"})))
    """, grad=False, cpu=True),
    *rows(*[f"""
        torch.set_printoptions({options})
            shown = repr(a * 50), repr(t(12, 12)), repr(given([1, 20])), repr(given([1e-6, 1])), repr(given([0]))
            torch.set_printoptions(profile="default")
            shown
    """ for options in (
        "precision=2", "threshold=5, edgeitems=1", "threshold=5, edgeitems=0", "linewidth=30", "sci_mode=True",
        "profile='short'", "profile='full'",
    )], grad=False, cpu=True),
    *rows("""
        torch.Tensor([1, 2]), torch.Tensor(2, 3).shape, torch.Tensor(), torch.Tensor(a), torch.Tensor(np.arange(3))
        torch.FloatTensor([[1, 2]]), torch.LongTensor([1.5]), torch.BoolTensor([0, 2]), torch.IntTensor(3).zero_()
        torch.DoubleTensor(range(3)), torch.ByteTensor(np.ones(2, "uint8")), torch.HalfTensor(torch.Size([2])).shape
        isinstance(a, torch.FloatTensor), isinstance(a, torch.LongTensor), isinstance(1, torch.FloatTensor)
        a.type(torch.LongTensor), a.type("torch.DoubleTensor"), a.type(torch.float16), a.type(torch.Tensor)
        torch.FloatTensor.dtype, torch.ShortTensor.is_cuda, torch.CharTensor([1]), torch.typename(a), torch.typename(1)
        torch.set_default_tensor_type(torch.DoubleTensor); x = torch.ones(1); torch.set_default_dtype(torch.float32); x
    """, cpu=True),
    *rows("""
        f"{v:.2f}"
        torch.Tensor(1.5)
        torch.Tensor(-1)
        torch.LongTensor(a)
        a.type("torch.Nothing")
    """, raises=True, cpu=True),
]  # fmt: skip
