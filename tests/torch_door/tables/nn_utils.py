"""`nn.init` and `nn.utils`."""

from torch_door.oracle import FLOATS, rows

GRADIENTS = """ps = [leaf(3, 4), leaf(5), leaf(), leaf(2)]
    ps[0].grad, ps[1].grad, ps[2].grad = const(3, 4), const(5), const()
    {}, [p.grad for p in ps]"""
# The two libraries draw different numbers, so what is compared is a summary, to a precision far above its noise.
SUMMARY = """x = nn.init.{}; x = x.detach() * {}
    [round(value.item()) for value in (x.mean(), x.std(), (x.abs() > 1.8 * x.std()).any() * 1.0)]"""
BIG = "torch.empty(200, 50, 2, requires_grad=True)"

ROWS = [
    *rows(
        """
        [nn.init.calculate_gain(name) for name in ("linear", "conv2d", "sigmoid", "tanh", "relu", "selu", "leaky_relu")]
        nn.init.calculate_gain("leaky_relu", 0.2), nn.init._calculate_fan_in_and_fan_out(c)
        nn.init.constant_(leaf(2, 3), 1.5), nn.init.ones_(leaf(2)), nn.init.zeros_(leaf(2)), nn.init.constant(v, 2)
        nn.init.eye_(leaf(3, 4)), nn.init.dirac_(leaf(4, 3, 3, 2), 2), nn.init.dirac_(c)
        x = nn.init.orthogonal_(torch.empty(3, 2, 4, requires_grad=True), 2).detach().flatten(1); x @ x.T
        x = nn.init.orthogonal_(torch.empty(5, 3)); x.T @ x
        (nn.init.sparse_(torch.empty(10, 4), 0.25) == 0).sum(0)
        x = nn.init.trunc_normal_(torch.empty(5000), 1, 2, 0, 1.5); round(x.min().item(), 1), round(x.max().item(), 1)
        nn.init.trunc_normal_(torch.empty(5000, dtype=torch.bfloat16), std=0.02).abs().median() < 0.015
        nn.init.kaiming_uniform_(e).shape
        draw = lambda: nn.init.xavier_normal_(torch.empty(3, 4), generator=torch.Generator(device).manual_seed(1))
            torch.equal(draw(), draw())
    """,
        grad=False,
        layout=False,
    ),
    *rows(
        SUMMARY.format(f"uniform_({BIG}, -1, 3)", 7),
        SUMMARY.format(f"normal_({BIG}, 2, 3)", 2),
        SUMMARY.format(f"trunc_normal_({BIG})", 9),
        SUMMARY.format(f"xavier_uniform_({BIG}, 2)", 79),
        SUMMARY.format(f"xavier_normal_({BIG})", 158),
        SUMMARY.format(f"kaiming_uniform_({BIG}, 1)", 100),
        SUMMARY.format(f"kaiming_normal_({BIG}, mode='fan_out', nonlinearity='relu')", 141),
        grad=False,
    ),
    *rows(GRADIENTS.format("nn.utils.clip_grad_norm_(ps, 1.0)"), dtypes=FLOATS, grad=False),
    *rows(
        *(
            GRADIENTS.format(call)
            for call in (
                "nn.utils.clip_grad_norm_(iter(ps), 100)",
                "nn.utils.clip_grad_norm_(ps[0], 0.5, error_if_nonfinite=True, foreach=False)",
                "nn.utils.clip_grad_norm_(ps, 0.5, 1)",
                "nn.utils.clip_grad_norm_(ps, 0.5, 3.5)",
                "nn.utils.clip_grad_norm_(ps, 0.5, 'inf')",
                "nn.utils.clip_grad_norm_(ps[3:], 1)",
                "ps[1].grad[0] = math.inf; nn.utils.clip_grad_norm_(ps, 1)",
                "ps[1].grad[0] = math.nan; nn.utils.clip_grad_norm_(ps, 1)",
                "ps[0].grad = const(4, 3).T; nn.utils.clip_grad_norm_(ps, 1)",
                "ps[1].grad = const(9)[2:7]; nn.utils.clip_grad_norm_(ps, 1)",
                "nn.utils.clip_grads_with_norm_(ps, 2, torch.tensor(8.0))",
                "nn.utils.clip_grad_value_(ps, 0.3)",
            )
        ),
        grad=False,
    ),
    *rows("""
        nn.utils.get_total_norm([a, e, t(2, dtype="float64")]), nn.utils.get_total_norm(v, 0)
        nn.utils.get_total_norm([])
        nn.utils.parameters_to_vector([a, v])
        ps, x = [leaf(2, 2), leaf(3)], const(7); nn.utils.vector_to_parameters(x, ps); x.add_(1); ps
        nn.utils.rnn.pad_sequence([a, q, t(1, 4)]), nn.utils.rnn.pad_sequence([v, t(2)], True, -1, "left")
        nn.utils.rnn.pad_sequence([ints(5, 3), ints(5, 1)], batch_first=True, padding_value=9)
        nn.utils.rnn.unpad_sequence(c, torch.tensor([3, 1]), True)
        nn.utils.rnn.unpad_sequence(a, torch.tensor([3, 1, 2, 2]))
    """),
    *rows(
        """
        p = nn.utils.rnn.pack_padded_sequence(c, [2, 2, 1]); tuple(p), nn.utils.rnn.pad_packed_sequence(p, True, -1, 4)
        p = nn.utils.rnn.pack_padded_sequence(a, [1, 4, 2], True, False); tuple(p), nn.utils.rnn.pad_packed_sequence(p)
        nn.utils.rnn.unpack_sequence(nn.utils.rnn.pack_sequence([a, q, t(1, 4)], False).to(torch.float64))
        m = shared(nn.LSTM(4, 3, 2, bidirectional=True, proj_size=2)); state = t(4, 3, 2), t(4, 3, 3)
            p, last = m(nn.utils.rnn.pack_sequence([a, q, t(1, 4)], False), state); tuple(p), last
        p, last = shared(nn.GRU(4, 3, batch_first=True))(nn.utils.rnn.pack_sequence([q, a])); tuple(p), last
        module(nn.utils.weight_norm(nn.Conv1d(3, 2, 2)), c)
        module(nn.utils.parametrizations.weight_norm(nn.Conv1d(3, 2, 2), dim=2), c)
        m = nn.utils.parametrizations.weight_norm(nn.Linear(4, 3, bias=False))
            m.load_state_dict({"weight_g": const(3, 1), "weight_v": const(3, 4)})
            nn.utils.parametrize.remove_parametrizations(m, "weight"); m.state_dict(), repr(m)
        norm = nn.utils.parametrizations.spectral_norm; module(norm(norm(nn.Linear(4, 2)), "bias"), a)
        m = nn.utils.parametrizations.weight_norm(nn.Linear(4, 3, bias=False)); m.weight = const(3, 4); m.state_dict()
        P, m = nn.utils.parametrize, shared(nn.Linear(4, 2))
            P.register_parametrization(P.register_parametrization(m, "bias", nn.Tanh()), "bias", nn.Softplus())
            with P.cached(): seen = m.bias is m.bias, m(a), repr(m), P.is_parametrized(m, "weight")
            seen, m.bias is m.bias, P.remove_parametrizations(m, "bias", False).state_dict(), P.is_parametrized(m)
        module(nn.utils.weight_norm(nn.utils.weight_norm(nn.Linear(4, 2), dim=None), "bias"), a)
        m = nn.utils.weight_norm(shared(nn.Linear(4, 2)), dim=1)
            m.state_dict(), nn.utils.remove_weight_norm(m).state_dict()
        module(nn.utils.spectral_norm(nn.ConvTranspose1d(3, 2, 2), n_power_iterations=2), c)
        m = shared(nn.utils.spectral_norm(nn.Linear(4, 2))); m(a) * m(b), dict(m.state_dict()._metadata)
        nn.utils.remove_spectral_norm(shared(nn.utils.spectral_norm(nn.Linear(4, 2)))).state_dict()
        """,
        layout=False,
    ),
    *rows(
        """
        nn.init.calculate_gain("swish")
        nn.init.calculate_gain("leaky_relu", "steep")
        nn.init.xavier_uniform_(v)
        nn.init.kaiming_normal_(a, mode="fan")
        nn.init.eye_(c)
        nn.init.dirac_(a)
        nn.init.dirac_(c, 3)
        nn.init.orthogonal_(v)
        nn.init.sparse_(c, 0.5)
        p = leaf(2); p.grad = torch.tensor([1, math.inf]); nn.utils.clip_grad_norm_(p, 1, error_if_nonfinite=True)
        nn.utils.vector_to_parameters([1.0], [leaf(1)])
        nn.utils.rnn.pack_padded_sequence(c, [1, 2, 1])
        nn.utils.rnn.pack_padded_sequence(c, [2, 1, 0])
        nn.utils.rnn.pad_packed_sequence(nn.utils.rnn.pack_sequence([a]), total_length=2)
        nn.utils.weight_norm(nn.utils.weight_norm(nn.Linear(2, 2)))
        nn.utils.remove_weight_norm(nn.Linear(2, 2))
        nn.utils.parametrize.register_parametrization(nn.Linear(2, 2), "weight", nn.Flatten(0))
        nn.utils.parametrize.register_parametrization(nn.Linear(2, 2), "absent", nn.Tanh())
        nn.utils.parametrize.register_parametrization(nn.Linear(4, 4), "weight", nn.Tanh()).weight = q
        nn.utils.parametrize.remove_parametrizations(nn.Linear(2, 2), "weight")
        nn.utils.spectral_norm(nn.Linear(2, 2), n_power_iterations=0)
        nn.utils.rnn.pad_sequence([])
        nn.utils.rnn.pad_sequence([a], padding_side="middle")
        nn.utils.rnn.pad_sequence([a, t(2, 3)])
    """,
        raises=True,
        grad=False,
    ),
]
