from torch_door.oracle import FLOATS, rows

LAST = ".contiguous(memory_format=torch.channels_last)"

ROWS = [
    *rows(
        """
        F.layer_norm(t(3, 20), (20,), t(20), t(20)), F.layer_norm(c, [3, 4], a), torch.layer_norm(c, (4,), w, v, 0.1)
        F.rms_norm(t(3, 20), (20,), t(20)), torch.rms_norm(c, (3, 4), eps=0.1)
        F.group_norm(t(2, 6, 5), 2, t(6), t(6)), torch.group_norm(t(2, 4, 3, 3), 4), F.group_norm(a, 1, v, w)
        F.instance_norm(t(2, 3, 9)), F.instance_norm(t(2, 4, 3, 3), weight=v, bias=w, eps=0.1)
        F.instance_norm(t(2, 4, 9), const(4), pos(4, grad=False), v, w, momentum=0.3)
        F.instance_norm(t(2, 4, 9), const(4), pos(4, grad=False), v, w, use_input_stats=False)
        F.normalize(c), F.normalize(c, 1, -1), F.normalize(c, 3, (0, 2)), F.normalize(a, math.inf, 0, 1)
        F.cosine_similarity(a, b), torch.cosine_similarity(c, v, -1), F.cosine_similarity(a, b[:, :1])
        F.pairwise_distance(a, b), torch.pairwise_distance(c, v, 2, 0.5, True), F.pairwise_distance(a, b, 3)
        F.bilinear(t(2, 3), t(2, 4), t(5, 3, 4), t(5)), torch.bilinear(v, w, t(2, 4, 4), None)
        """,
        dtypes=FLOATS,
        second=True,
    ),
    *rows("F.local_response_norm(t(2, 5, 3), 2, 0.5), F.local_response_norm(t(1, 6, 2, 2), 3, 1, 0.5, 2)", second=True),
    *rows(
        f"""
        F.layer_norm(t(9, 3).t(), (9,)), F.layer_norm(e, (3,), t(3), t(3)), F.layer_norm(v, (4,), None, w)
        F.layer_norm(t(1, 1, 4), (1, 4), t(1, 4), t(1, 4)), F.layer_norm(const(3, 4), (4,), v, w)
        F.group_norm(t(2, 4, 3, 3){LAST}, 2, v, w), F.instance_norm(t(2, 4, 3, 3){LAST})
        F.normalize(given([[0.0, 0.0], [3.0, 4.0]]), eps=0.5), F.normalize(const(3, 4), out=const(3, 4))
        F.cosine_similarity(a, b, eps=10), F.pairwise_distance(a, a, eps=0), F.pdist(q), torch.pdist(a, 1)
        """
    ),
    *rows("F.layer_norm(c.bfloat16(), (4,), v, w), F.rms_norm(given([1e-3]).half(), (1,))", precision="bfloat16"),
    *rows(
        """
        F.layer_norm(c, (3,))
        F.layer_norm(c, ())
        F.layer_norm(c, 4)
        F.layer_norm(c, (4,), t(3))
        F.layer_norm(c, (4,), v.double())
        F.layer_norm(ints(3, 2, 4), (4,))
        F.rms_norm(c, (3,))
        F.rms_norm(v, (4, 4))
        F.group_norm(c, 2)
        F.group_norm(v, 2)
        F.group_norm(c, 3, v)
        F.instance_norm(t(2, 3, 1))
        F.instance_norm(c, use_input_stats=False)
        F.local_response_norm(a, 2)
        F.normalize(v)
        F.cosine_similarity(a, t(3, 5))
        F.cosine_similarity(ints(3, 2, 2), ints(3, 2, 2))
        F.pairwise_distance(a, t(5))
        F.pdist(v)
        F.bilinear(a, b, t(2, 4, 3))
        """,
        raises=True,
    ),
]
