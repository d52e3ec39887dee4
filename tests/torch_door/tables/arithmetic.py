"""The four operations, promotion, conversion and the affine map."""

from torch_door.oracle import ALL, COMPLEX, FLOATS, INTS, NUMBERS, WIDE, rows

ROWS = [
    *rows("a + b, a * b, a * v, c + z, a / (b + 9)", dtypes=ALL + COMPLEX, second=True),
    *rows("a + 2, 2.5 * a, a / 3, 3 / pos(3), a + True, a * 1j", dtypes=(*WIDE, "int64", "uint8"), second=True),
    *rows("a - b, 3 - a, a - 1.5, torch.rsub(a, b, alpha=2), torch.sub(a, v, alpha=3)", dtypes=NUMBERS),
    *rows("torch.add(a, b, alpha=0.5), a.add(2, alpha=0.25), torch.add(2, a, alpha=3)", dtypes=FLOATS, second=True),
    *rows("a + 300, a * -1", dtypes=INTS, exact=True),
    *rows(
        """
        x = pos(3, 4); a // x, a // 2, 7 // x, torch.div(a, x, rounding_mode="floor"), a.floor_divide(x)
        x = pos(3, 4); torch.div(a, x, rounding_mode="trunc"), a.div(-2, rounding_mode="trunc"), a.true_divide(2)
        """,
        dtypes=(*WIDE, "int64", "int16"),
        grad=False,
    ),
    *rows("""
        a.add_(b).mul_(v).sub_(1, alpha=2).div_(pos(4))
        a += b; a *= 2; a -= v; a /= 3; a
        out = const(0); torch.mul(a.detach(), 2, out=out); out
        torch.add(2, 3), torch.mul(2.0, 3), torch.multiply(a, b), torch.divide(a, b), torch.subtract(a, b)
        a * np.float64(2), np.float32(2) * a, np.int64(3) + a
        a * torch.tensor(2.0, device="cpu", dtype=torch.float64), ints(5, 3) * z.double(), a + z.double()
        a.half() + b.bfloat16(), ints(5, 3).byte() + ints(5, 3).char(), a + ints(5, 4), a.double() * b.cfloat()
        """),
    *rows(
        """
        a + t(5)
        a + "text"
        a - mask(4)
        v.add_(a)
        ints(5, 3).add_(1.5)
        ints(5, 3).add(ints(5, 3), alpha=0.5)
        ints(5, 3) // 0
        torch.div(a, b, rounding_mode="up")
        leaf(3).add_(1)
        torch.add(leaf(3), 1, out=const(3))
        a.item()
        float(a)
        bool(e)
        a.to("abacus")
        a.to(dtype=3)
        a.copy_(t(5))
        a.size(2)
        len(z)
        torch.tensor([[1], [2, 3]])
        torch.tensor("a")
        torch.tensor(None)
        torch.tensor([300], dtype=torch.int8)
        torch.tensor([1], requires_grad=True)
        F.linear(a, t(2, 5))
        F.linear(a, t(2, 4).double())
        """,
        raises=True,
    ),
    *rows("""
        a.to(torch.float64), a.long(), a.bool(), a.to(b.half()), a.type_as(ints(3, 2)), a.to(device, torch.int32)
        a.to(a.dtype) is a, a.to(a.device, copy=True) is a, a.contiguous() is a, a.clone(), a.detach()
        t(2, 3, 4, 5).contiguous(memory_format=torch.channels_last).stride()
        a.copy_(v), b.copy_(ints(4, 3, 1)), c.copy_(2)
        a.shape, a.size(-1), a.stride(), a.dim(), a.numel(), len(a), a.element_size(), a.nbytes, a.is_floating_point()
        repr(c.shape[1:]), repr((1,) + a.shape), a.shape.numel(), repr(a.dtype), str(torch.device("cuda", 1))
        z.item(), a.tolist(), float(z), int(z), bool(z), [7, 8][ints(2, 1)]
        torch.tensor([1, 2.5]), torch.tensor([[True]]), torch.tensor(3), torch.tensor([]), torch.tensor([1j])
        torch.tensor([const(), const()]), torch.tensor(np.arange(3.0)), torch.tensor(range(3)), torch.as_tensor([1])
        import copy; x = const(3); y = copy.deepcopy([x, x.detach()]); y[0].add_(1); x, y
        """),
    *rows(
        """
        x = np.zeros(3); y = torch.from_numpy(x); before = y + 1; x[0] = 5; y.mul_(2); before, y, x.tolist()
        x = const(3); n = x.numpy(); x.add_(1); n[0] = 7; x, n.tolist()
        """,
        cpu=True,
    ),
    *rows(
        """
        F.linear(c, t(5, 4), t(5)), F.linear(a, t(2, 4))
        F.linear(v, t(5, 4), t(5)), F.linear(a, v), F.linear(t(0, 4), t(2, 4), t(2)), F.linear(t(2, 0), t(3, 0), t(3))
        """,
        dtypes=(*FLOATS, "complex64"),
        second=True,
    ),
]
