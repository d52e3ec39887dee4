from torch_door.oracle import ALL, COMPLEX, FLOATS, INTS, KINDS, NUMBERS, WIDE, rows

SOME = ("float32", "float64", "bfloat16", "int32")
EDGES = "given([0.0, -0.0, 1, -1, 0.5, -2.5, 100, -100, math.inf, -math.inf, math.nan])"


def each(names, argument):
    """A row that calls each function and its method."""
    return f"x = {argument}; [(getattr(torch, f)(x), getattr(x, f)()) for f in {names.split()}]"


def in_place(names, argument):
    return f"[getattr({argument}, f + '_')() for f in {names.split()}]"


ANYWHERE = "exp exp2 expm1 sin cos tan sinh cosh tanh atan arctan sigmoid sinc square neg negative"
POSITIVE = "log log2 log10 log1p sqrt rsqrt reciprocal abs absolute"
UNIT = "asinh arcsinh asin arcsin acos arccos atanh arctanh"
REAL = "erf erfc deg2rad rad2deg sign"
ROUNDING = "floor ceil trunc fix round"

ROWS = [
    *rows(each(ANYWHERE, "unit(5) - 0.5"), each(f"{POSITIVE} sgn", "pos(5)"), each(UNIT, "unit(5)"),
          each("acosh arccosh", "pos(5) + 1"), dtypes=("float32", "float64", "bfloat16", "complex128"), second=True),
    *rows(each(REAL, "t(5)"), each("erfinv logit", "unit(5)"), each(f"{ROUNDING} frac", "t(5) * 3"),
          dtypes=FLOATS, second=True),
    *rows(each("lgamma", "t(9) * 3"), each("digamma", "const(9) * 3"), dtypes=WIDE),
    # PyTorch's trigamma has only nine digits, so test_special_functions.py holds float64 to known values.
    *rows("torch.polygamma(1, const(5)), pos(3).polygamma(0), (t(9) * 3).digamma()"),
    *rows(each(f"{ANYWHERE} {POSITIVE} {REAL} {ROUNDING}", "pos(5) + 1"), dtypes=("int64", "uint8")),
    *rows(in_place(f"{ANYWHERE} {POSITIVE} {REAL} {ROUNDING} frac erfinv logit lgamma", "unit(3)")),
    *rows(in_place(f"{UNIT} sgn", "unit(3)"), "a.cfloat().nan_to_num(), 7 % pos(3), 7 % (ints(5, 3) + 1)", grad=False),
    *rows(each(f"{POSITIVE} {UNIT} {REAL} {ROUNDING} exp tanh sigmoid frac erfinv logit lgamma digamma", EDGES),
          each("isnan isinf isfinite isposinf isneginf signbit isreal logical_not angle nan_to_num", EDGES),
          dtypes=WIDE, grad=False),
    *rows(each("isnan isinf isfinite isposinf signbit isreal logical_not sign conj", "t(5)"), dtypes=KINDS),
    *rows("""
        -a, +a, abs(a) * a, torch.positive(a), a.conj(), a.real, a.resolve_conj(), a.resolve_neg(), torch.real(a)
        a ** 2, a ** 3, a ** 0, a ** 1, pos(3) ** 0.5, pos(3) ** 2.7, 2 ** pos(3), torch.pow(pos(4), pos(3, 4))
        b.pow_(2), q.clamp_(0, 1), torch.square_(v)
        a % 3, torch.remainder(a, -pos(4) - 1), a.fmod(2), torch.fmod(a, pos(4) + 1), b.remainder_(2)
        torch.maximum(a, v), a.minimum(b), torch.fmax(a, b), a.fmin(v), torch.max(a, b), a.min(other=b)
        a.clamp(-1, 1), a.clamp(min=0), torch.clip(a, max=v), a.clamp(v, w), a.clamp_min(b), a.clamp_max(0)
        torch.where(mask(4), a, b), torch.where(a > 0, a, 2), torch.where(a > 0, 1.5, v), a.where(mask(3, 1), z)
        a.masked_fill(mask(4), 2), v.masked_fill(mask(3, 4), z), a.t().masked_fill(mask(3), 0), b.masked_fill_(a > 0, 1)
        torch.addcmul(a, b, v, value=2), a.addcmul(z, v), q.addcmul_(v, w, value=-1)
        torch.atan2(a, pos(4)), a.arctan2(pos(4)), torch.copysign(pos(4), a), pos(3).copysign(-1)
        torch.xlogy(a, pos(4)), torch.xlogy(2, pos(3)), a.xlogy(3), torch.special.xlog1py(a, pos(4))
    """, dtypes=SOME, second=True),
    *rows("""
        [pos(3) ** n for n in (4, -1, -2, 1.5, -0.5, -1.5, -3, 5)], pos(3).float_power(2), a ** torch.tensor(2)
        torch.hypot(a, v), torch.logaddexp(a, b), a.logaddexp2(v), torch.ldexp(a, ints(3, 4))
        torch.lerp(a, b, 0.3), a.lerp(v, unit(4)), a.lerp(b, 1), q.lerp_(v, 0.9)
        x, y = t(4, 3).t(), b; x + y, y + x, x.lerp(y, 0.3), x.lerp(v, y), x.addcmul(y, y), x.add(y, alpha=2), x < y
        x, y = pos(4, 3).t(), pos(3, 4); x.xlogy(y), y.where(x > 1, y), x.maximum(y), (x * y).t().view(-1)
        torch.addcdiv(a, b, pos(4), value=0.5), q.addcdiv_(v, pos(4)), torch.logit(unit(9), eps=0.2)
        [getattr(torch.special, f)(a) for f in ("expit", "erf", "erfc", "erfcx", "ndtr", "exp2", "expm1")]
        torch.special.entr(pos(4)), torch.special.log_ndtr(a * 3), torch.special.logit(unit(3))
    """, dtypes=WIDE, second=True),
    *rows("""
        torch.lerp(a, b, 0.3), torch.addcdiv(a, b, pos(4)), a.masked_fill(mask(4), -math.inf), a * 2 == 0.1
        torch.nextafter(const(5), const(5)), torch.heaviside(given([-1, 0, 2], grad=False), const(3))
    """, dtypes=FLOATS),
    *rows("""
        a.round(decimals=1), (a * 100).round(decimals=-1), given([0.5, 1.5, 2.5]).round()
        given([0, 1, 2]).clamp(0, 2), given([0, 1]).clamp_min(0), torch.maximum(given([1, 2]), given([1, 3]))
        given([0, 1, -1]).abs(), given([0, 2]) ** 2, given([0, 2]) ** 0, given([0, 2]) ** given([2, 0]), 0 ** pos(2)
        a.clamp(1, -1), given([math.nan, 2]).clamp(0, 1), torch.fmax(given([math.nan, 1]), given([1, math.nan]))
        torch.xlogy(given([0, 0, 1]), given([1, 2, 3])), torch.xlogy(const(3) * 0, given([0, -1, math.nan], grad=False))
        given([math.nan, math.inf, -math.inf, 1]).nan_to_num(2, 3, -4), torch.nan_to_num(a), b.nan_to_num_()
        ints(5, 3).clamp(0.5, 2), ints(5, 3) ** 0.5, 2.0 ** ints(5, 3), mask(3) ** 2, mask(3) ** True
        ints(3, 9, low=-2) ** ints(3, 9, low=-3), torch.where(mask(3), 1, 0), torch.where(mask(3), 1.0, 0)
        torch.where(a > 0), torch.where(mask(4), a, ints(5, 4)), torch.where(mask(4), v.half(), z.double())
        a == None, a != "x", {a: 1}[a], a in [a], 1 < a, np.float32(0.5) < a, ints(3, 4, dtype="uint8") > -1
        torch.isclose(a, a + 1e-6), a.isclose(b, atol=1), torch.allclose(a, b), a.allclose(a), a.equal(a), a.equal(v)
        x = given([math.nan, math.inf, 1]); x.isclose(x), x.isclose(x, equal_nan=True), x.isclose(-x), torch.equal(x, x)
        torch.special.sinc(a), torch.special.gammaln(pos(3))
        torch.special.psi(pos(3)), torch.special.logsumexp(a, 1), e.exp(), z.sin()
        torch.exp(const(3), out=const(3)), torch.exp_(v), torch.clamp_(w, 0)
    """),
    *rows("""
        a == b, a != v, a < b, a <= 1, a > z, a >= b, torch.eq(a, 1), a.ne(b), a.lt(0.5), a.le(b), a.gt(b), a.ge(v)
        a.not_equal(b), a.less(b), a.less_equal(b), a.greater(b), a.greater_equal(b), const(4).lt_(v.detach())
        torch.logical_and(a, b), a.logical_or(v), a.logical_xor(mask(4)), const(4).logical_not_(), a.isclose(b)
    """, dtypes=ALL, grad=False),
    *rows("x = a & b, a | v, a ^ True, ~a, True & a, a.bitwise_and(b), a.bitwise_or(b), a.bitwise_xor(b); b |= a; x",
          dtypes=(*INTS, "bool")),
    *rows("a << 1, a >> pos(4), 1 << pos(3), a.bitwise_left_shift(2), a.bitwise_right_shift(1), a.gcd(b), a.lcm(b)",
          dtypes=INTS),
    *rows("""
        a.real, a.imag, a.conj(), a.angle(), torch.view_as_real(a), a.conj_physical(), a.isreal(), a.isnan()
        a ** 2, a ** b, a == b, torch.where(mask(4), a, 1j), a.lerp(b, 0.3), a.isclose(b)
        a.real.mul_(2); a.imag = const(4).real; a
    """, dtypes=COMPLEX),
    *rows("torch.complex(a, v), torch.polar(pos(4), a), torch.view_as_complex(t(3, 2)) * 1j", dtypes=WIDE, second=True),
    *rows("""
        i = torch.finfo(dtype); i.bits, i.eps, i.max, i.min, i.tiny, i.smallest_normal, i.resolution, i.dtype, repr(i)
    """, dtypes=FLOATS + COMPLEX, grad=False, exact=True),
    *rows("i = torch.iinfo(dtype); i.bits, i.max, i.min, i.dtype, repr(i)", dtypes=INTS),
    *rows("torch.result_type(a, 1.0), torch.promote_types(dtype, torch.int8), torch.can_cast(dtype, torch.int32)",
          dtypes=NUMBERS, grad=False),
    *rows("""
        torch._foreach_add([a, v], [b, w], alpha=2), torch._foreach_mul([a, v], 2), torch._foreach_div([a, v], [2, 3])
        torch._foreach_sub_([a, v], 1); torch._foreach_mul_([a, v], z); torch._foreach_zero_([b])
        torch._foreach_neg([a]), torch._foreach_pow([a], 2)
        torch._foreach_addcmul_([a], [b], [b], 0.5); torch._foreach_addcdiv([v], [w], [pos(4)], [2])
        torch._foreach_lerp_([a], [b], 0.1); torch._foreach_copy_([v], [w]); torch._foreach_sqrt([pos(3)])
        torch._foreach_norm([a, v]), torch._foreach_maximum([a], [b]), torch._foreach_max([a])
    """),
    *rows("""
        torch.exp(1.0)
        ints(5, 3).exp_()
        -mask(3)
        +mask(3)
        ~a
        a & b
        a << 1
        mask(3).floor()
        ints(5, 3).frac()
        ints(5, 3) ** -1
        ints(5, 3) % 0
        torch.maximum(a, 1)
        torch.atan2(a, t(5))
        a < t(5)
        a.cfloat() < 1
        a.cfloat().sign()
        a.clamp()
        ints(5, 3).clamp_(0.5)
        torch.where(a, a, b)
        torch.where(a > 0, a)
        a.masked_fill(b, 1)
        a.masked_fill(a > 0, v)
        v.masked_fill_(a > 0, 1)
        a.half().masked_fill(a > 0, -1e9)
        a.lerp(b.double(), 0.5)
        torch.addcdiv(a, ints(5, 4), ints(5, 4))
        a.isclose(b.double())
        a.isclose(b, rtol=-1)
        a.imag
        torch.complex(a, b.double())
        torch.view_as_real(a)
        torch.view_as_complex(a)
        torch.finfo(torch.int32)
        torch.iinfo(torch.float32)
        torch._foreach_add([a], [a, b])
        torch._foreach_neg([])
    """, raises=True, grad=False),
]  # fmt: skip
