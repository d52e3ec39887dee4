from torch_door.oracle import rows

BAGS = "i = given([1, 2, 4, 5, 4, 3, 2, 0], 'int64'); o = given([0, 3, 3, 7], 'int64')"

ROWS = [
    *rows(
        """
        F.embedding(ints(5, 2, 6), t(5, 3)), F.embedding(ints(3, dtype="int32"), a), torch.embedding(q, ints(4, 9), 1)
        F.embedding(ints(4, 12), q, padding_idx=-1) ** 2, F.embedding(ints(4, 3, 4), q, scale_grad_by_freq=True)
        """,
        dtypes=("float32", "float64", "bfloat16"),
    ),
    *rows("F.embedding(ints(4, 12), q, padding_idx=1) ** 2", second=True),
    *rows(
        f"""
        F.embedding(ints(4, 0, 2), q), F.embedding(ints(4, 3, 2).t(), a.t()), F.embedding(ints(3, 5), ints(9, 3, 2))
        F.embedding(ints(6, 5), t(6, 3), max_norm=1), F.embedding(ints(4, 5), q, max_norm=3.0, norm_type=1)
        {BAGS}; [F.embedding_bag(i, t(6, 3), o, mode=mode) for mode in ("sum", "mean", "max")]
        {BAGS}; [F.embedding_bag(i, t(6, 3), o, mode=mode, padding_idx=4) for mode in ("sum", "mean", "max")]
        {BAGS}; F.embedding_bag(i, t(6, 3), o, mode="sum", per_sample_weights=t(8), max_norm=1.0)
        {BAGS}; F.embedding_bag(i[:7], t(6, 3), o, include_last_offset=True), F.embedding_bag(i.view(2, 4), t(6, 3))
        F.one_hot(ints(5, 2, 3)), F.one_hot(ints(5, 3, 2).t(), 7), F.one_hot(ints(3), 3), F.one_hot(ints(3, 0), 2)
        """
    ),
    *rows(
        f"""
        F.embedding(given([4], "int64"), q)
        F.embedding(given([-1], "int64"), q)
        F.embedding(v, q)
        F.embedding(ints(4, 2), v)
        F.embedding(ints(4, 2), q, padding_idx=4)
        F.embedding(ints(4, 2), e)
        F.embedding_bag(ints(4, 3), q)
        {BAGS}; F.embedding_bag(i, t(6, 3), o + 1)
        {BAGS}; F.embedding_bag(i, t(6, 3), o * 2)
        {BAGS}; F.embedding_bag(i, t(5, 3), o, mode="sum")
        {BAGS}; F.embedding_bag(i, t(6, 3), o, mode="min")
        {BAGS}; F.embedding_bag(i, t(6, 3), o, per_sample_weights=t(8))
        F.one_hot(given([3], "int64"), 3)
        F.one_hot(given([1, -1], "int64"))
        F.one_hot(v)
        F.one_hot(ints(3, 0))
        """,
        raises=True,
    ),
]
