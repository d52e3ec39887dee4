"""Storages, pickles, `torch.testing` and DataParallel."""

from torch_door.oracle import ALL, COMPLEX, FLOATS, rows

ROWS = [
    *rows(
        """
        import pickle; [pickle.loads(pickle.dumps(x, p)) for x in (a, a.t(), a[1:, ::2], z, e) for p in (2, 5)]
        import io; f = io.BytesIO(); torch.save({'a': a, 'row': a[1], 'e': e}, f); f.seek(0); torch.load(f)
        s = a[1].untyped_storage(); s.nbytes(), len(s), s.element_size(), s.device == a.device, s.clone().tolist()
        s = a[1:, 2].storage(); s.size(), s.nbytes(), s.dtype, s[3], s.tolist(), s.untyped().size()
        """,
        dtypes=(*ALL, *COMPLEX),
        grad=False,
        exact=True,
    ),
    *rows(
        """
        import pickle; p = nn.Parameter(a); p.note = [1]; p = pickle.loads(pickle.dumps(p)); p, p.note, p.is_leaf
        import pickle; x = a.requires_grad_() * 2; x.note = 3; x = pickle.loads(pickle.dumps(x)); x, x.note, x.is_leaf
        import pickle; x = pickle.loads(pickle.dumps(a, 5)); x += 1; x
        import pickle; pickle.loads(pickle.dumps(a.storage())).tolist()
        import copy; copy.copy(a).zero_(); a
        y = a * 2; a.storage().fill_(3); b.storage()[1] = 7; y
        a.untyped_storage().copy_(b.untyped_storage()); a
        a[1].untyped_storage().data_ptr() == a.data_ptr(), a.untyped_storage().cpu().device
        s = torch.UntypedStorage([1, 2]); repr(s), list(s), torch.is_storage(s), s.is_cuda
        torch.UntypedStorage(5).nbytes()
        repr(torch.FloatStorage([1, 2])), torch.TypedStorage(3, dtype=torch.int16).nbytes()
        torch.TypedStorage(wrap_storage=a.untyped_storage(), dtype=torch.int32).tolist()
        """,
        grad=False,
    ),
    *rows("a.untyped_storage().copy_(v.untyped_storage())", "a.storage()[12]", raises=True, grad=False),
    *rows("""
        x = torch._utils._flatten_dense_tensors([a.t(), v]); x, torch._utils._unflatten_dense_tensors(x, [b, w])
        m = nn.DataParallel(nn.PReLU()); m(a).cpu(), list(m.state_dict()), type(m.module)
    """),
    *rows(
        """
        torch.testing.assert_close([a, {1: b}, None, 1.0, np.ones(2)], (a + 1e-7, {1: b}, None, 1.0, np.ones(2)))
        torch.testing.assert_close(a, a + 0.25, rtol=0, atol=0.3), torch.testing.assert_close(e, e)
        torch.testing.assert_close(a, a.double(), check_dtype=False)
        torch.testing.assert_close(1, 1.0, check_dtype=False)
        torch.testing.assert_close(a * math.nan, b * math.nan, equal_nan=True), torch.testing.assert_close(a / 0, a / 0)
        """,
        dtypes=FLOATS[:1] + FLOATS[2:],
    ),
    *rows(
        """
        torch.testing.assert_close(a, a + 1e-4)
        torch.testing.assert_close(z * math.nan, z * math.nan)
        torch.testing.assert_close(torch.tensor(2**60), torch.tensor(2**60 + 1))
        torch.testing.assert_close(a, a.double())
        torch.testing.assert_close(v, v[None])
        torch.testing.assert_close(q, q.t().contiguous().t(), check_stride=True)
        torch.testing.assert_close([a], [a, a])
        torch.testing.assert_close({'x': a}, {'y': a})
        torch.testing.assert_close(z, 1.0)
        torch.testing.assert_close(a, nn.Parameter(a), allow_subclasses=False)
        torch.testing.assert_close(a, a, rtol=0.1)
        """,
        raises=True,
        grad=False,
    ),
]
