from torch_door.oracle import KINDS, rows


def strides(text):
    """Each row also gives the strides and the offset of each of its views."""
    lines = [line.strip() for line in text.strip().splitlines()]
    return "\n".join(f"[(x, x.stride(), x.storage_offset()) for x in [{line}]]" for line in lines)


ROWS = [
    *rows(
        strides("""
        c.view(6, 4), c.view(-1), c.view((4, -1, 1)), c.view(size=(24,)), z.view(1, 1), v[:1].view(()), c.view_as(c)
        c[:, :, ::2].view(6, 2), c.transpose(0, 1).view(3, 2, 2, 2), c[:, 1].view(2, 2, 2), a.view(torch.tensor(12))
        c.reshape(4, 6), a.t().reshape(-1), torch.reshape(c, (2, -1)), c.reshape(shape=[24]), a.t().reshape_as(a)
        c.flatten(), c.flatten(1), torch.flatten(c, 0, 1), z.flatten(), c.mT.flatten(start_dim=1), a.t().ravel()
        c.unflatten(2, (2, -1)), torch.unflatten(a.t(), 0, [2, 2]), v[::2].ravel(), torch.ravel(z)
        t(1, 3, 1).squeeze(), t(1, 3, 1).squeeze(-1), a.squeeze(0), torch.squeeze(t(1, 3, 1), (0, 1)), z.squeeze(0)
        a.unsqueeze(0), a.unsqueeze(-1), torch.unsqueeze(a.t(), 1), z.unsqueeze(0), a.unsqueeze(axis=1)
        c.permute(2, 0, 1), torch.permute(c, (-1, 1, 0)), c.permute(dims=[1, 0, 2]), z.permute(())
        c.transpose(0, -1), c.swapaxes(0, 1), torch.swapdims(c, 1, 1), a.t(), torch.t(v), z.t(), z.transpose(0, -1)
        a.T, c.T, c.mT, a.H, c.mH, c.adjoint(), c.movedim(0, -1), torch.moveaxis(c, (0, 1), (2, 0))
        v.expand(3, 4), t(3, 1).expand(2, -1, 5), v.expand_as(c), torch.broadcast_to(z, (2, 2)), v.expand(1, 1, 4)
        *torch.broadcast_tensors(v, t(3, 1)), v.broadcast_to((2, 4))
        v.expand(3, 4)[1:].t(), v.expand(2, 4).view(2, 2, 2)
        a.narrow(1, 1, 2), torch.narrow(a, 0, -2, 1), a.select(1, -1), torch.select(c, 0, 1), v.select(0, 2)
        *a.split(3, 1), *torch.split(a, [1, 2]), *a.split_with_sizes((3, 1), dim=1), *a.split(split_size=9)
        *c.chunk(3, -1), *torch.chunk(a, 2), *c.unbind(1), *torch.unbind(v), *a, *reversed(a)
        *a.tensor_split(3, 1), *torch.tensor_split(c, [1, 3], 2), *v.tensor_split(torch.tensor([1, 2]))
        *a.hsplit(2), *v.hsplit([1]), *torch.vsplit(a, 3), *c.dsplit([1, -1])
        a.diagonal(), a.diagonal(2), torch.diagonal(c, -1, 2, 1), c.diagonal(dim1=0, dim2=-1)
        v.unfold(0, 2, 1), c.unfold(1, 2, 2), z.unfold(0, 1, 1), t(7).unfold(0, 3, 2).t()[1:]
        a.as_strided((2, 2), (1, 2)), torch.as_strided(a, (3, 3), (1, 1), 2)
        a[1:].as_strided([2], [3]), a.t().as_strided([5], [2])
        torch.atleast_1d(z), *torch.atleast_2d(z, v, c), *torch.atleast_3d([z, v, a, c])
        a.unsqueeze_(1), b.t_(), c.transpose_(0, 2).swapaxes_(0, 1).swapdims_(1, 2), t(1, 2, 1).squeeze_(0)
        """),
        second=True,
    ),
    *rows("""
        e.view(3, 0), e.reshape(-1, 3), e.flatten(), e.chunk(2), e.split(2), e.unbind(), e.t(), a.narrow(0, 3, 0)
        a.diagonal(7), v.tensor_split([3, 1, 9]), v.split([0, 4]), t(1).expand(0)
        torch.broadcast_shapes((3, 1), (4,), 1), torch.broadcast_shapes(), a.flatten(1) is a
        a.view(-1)[::2].mul_(2); a.t()[0].zero_(); a.diagonal().add_(v[:3]); a
        x = a[1:]; a.t_(); x.mul_(b[1:]); a, x
        x = torch.zeros(3, 4); y = x.t()[1:]; x[0] = v; x[1].add_(w); y
        x = a[1]; x.unsqueeze_(0); a.mul_(b); x
        a.t().reshape(-1).zero_(); a.reshape(-1)[0].zero_(); a
        1.0 in given([1, 2]), 3 in given([1, 2]), v in v
    """),
    *rows(
        """
        a.view(torch.int32), a.view(torch.uint8), a.view(dtype=torch.float64), a.t().view(torch.int32)
        x = a.view(torch.int32); x &= 0x7FFFFFFF; a
        a.resize_(2, 3), b.t().resize_(5)
        c.resize_as_(v), t(2, 2, 2, 2).resize_(1, 2, 2, 2, memory_format=torch.channels_last)
        x = v[1:]; v.resize_(9); v[4:] = 1; x[0] = 7; v, x
        x = torch.empty(0).set_(a.t()); x[0] = 1; x, x.is_set_to(a.t()), x.is_set_to(a), torch.ones(2).set_()
        torch.empty(0).set_(a.untyped_storage(), 1, (2, 2), (4, 1)), torch.empty(0).set_(a.untyped_storage())
        a.as_strided_((2, 2), (1, 2), 3)
        """,
        grad=False,
    ),
    *rows("a.H, c.mH, a.t().reshape(-1)", dtypes=("complex64",)),
    *rows("a.t().reshape(-1), c.unbind(1), v.expand(2, 4).flatten()", dtypes=KINDS),
    *rows(
        """
        a.view(5)
        a.view(-1, -1)
        a.view(-2, -6)
        a.t().view(-1)
        e.view(-1, 0)
        a.view(2.0, 6)
        a.view()
        a.t().view(torch.uint8)
        const(3).view(torch.float64)
        v[1:3].view(torch.float64)
        c.flatten(2, 1)
        c.unflatten(1, (2, 2))
        a.squeeze(2)
        a.unsqueeze(3)
        c.permute(0, 1)
        c.permute(0, 1, 1)
        c.permute(0, 1, 3)
        c.movedim((0, 1), (0,))
        c.t()
        v.mT
        c.H
        a.expand(4)
        a.expand(3, 5)
        a.expand(-1, 3, 4)
        v.expand(2, 4).add_(1)
        torch.broadcast_tensors(a, t(3))
        torch.broadcast_shapes((2,), (3,))
        a.narrow(0, 2, 2)
        a.narrow(0, 4, 0)
        a.narrow(0, 0, -1)
        z.narrow(0, 0, 1)
        a.select(0, 3)
        z.select(0, 0)
        z.unbind()
        iter(z)
        a.split([1, 1])
        a.split(0)
        a.chunk(0)
        a.tensor_split(0)
        a.hsplit(3)
        v.vsplit(2)
        a.diagonal(0, 1, 1)
        v.unfold(0, 5, 1)
        v.unfold(0, 1, 0)
        a.as_strided((4, 4), (4, 1))
        a.as_strided((2,), (-1,), 3)
        a.as_strided((2, 2), (1,))
        leaf(2, 2).t_()
        leaf(2, 2).resize_(4)
        x = np.ones(2); torch.from_numpy(x).resize_(9)
        torch.empty(0).set_(ints(3, 2))
        "a" in v
        """,
        raises=True,
    ),
]
