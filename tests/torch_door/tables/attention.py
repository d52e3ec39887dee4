"""`scaled_dot_product_attention` and the choice of its backend."""

from torch_door.oracle import FLOATS, WIDE, rows


def attention(text):
    return text.replace("attend(", "F.scaled_dot_product_attention(")


def under_autocast(torch, F, t, mask, device):
    with torch.autocast(device, torch.bfloat16):
        q, k, v = t(3, 5, 8), t(3, 7, 8, dtype="bfloat16"), t(3, 7, 8)
        return F.scaled_dot_product_attention(q, k, v, t(5, 7)), F.scaled_dot_product_attention(q, k, v, mask(5, 7))


def choosing_backends(torch, F, c):
    backend, cuda = torch.nn.attention.SDPBackend, torch.backends.cuda

    def enabled():
        flags = cuda.math_sdp_enabled, cuda.flash_sdp_enabled, cuda.mem_efficient_sdp_enabled, cuda.cudnn_sdp_enabled
        return [flag() for flag in flags]

    seen = [(name, int(member)) for name, member in backend.__members__.items()]
    with torch.nn.attention.sdpa_kernel(backend.MATH):
        seen += enabled(), F.scaled_dot_product_attention(c, c, c)
        with torch.nn.attention.sdpa_kernel([backend.CUDNN_ATTENTION, backend.FLASH_ATTENTION], set_priority=True):
            seen.append(enabled())
        for enable in cuda.enable_math_sdp, cuda.enable_flash_sdp, cuda.enable_mem_efficient_sdp, cuda.enable_cudnn_sdp:
            enable(enable is not cuda.enable_math_sdp)
            seen.append(enabled())
    with cuda.sdp_kernel(enable_flash=False):
        seen.append(enabled())
    return seen, enabled()


ROWS = [
    *rows(
        attention("""
        attend(t(2, 3, 5, 8), t(2, 3, 7, 8), t(2, 3, 7, 8))
        attend(t(2, 3, 5, 8), t(2, 3, 5, 8), t(2, 3, 5, 8), is_causal=True)
        attend(t(2, 4, 5, 8), t(2, 2, 7, 8), t(2, 2, 7, 3), t(4, 5, 7), enable_gqa=True)
        attend(t(2, 3, 5, 8), t(2, 3, 7, 8), t(2, 3, 7, 8), mask(2, 1, 5, 7))
        """),
        dtypes=FLOATS,
    ),
    # PyTorch has second derivatives only on its plain route, which these shapes take.
    *rows(
        attention("""
        attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 4))
        attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 4), is_causal=True, scale=0.5)
        attend(t(2, 4, 5, 8), t(2, 2, 7, 8), t(2, 2, 7, 3), t(4, 1, 7), enable_gqa=True)
        m = mask(3, 5, 7); m[:, 2] = False; attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 4), m)
        """),
        dtypes=WIDE,
        second=True,
    ),
    *rows(
        attention("""
        # Lengths and sizes
        attend(t(1, 2, 70, 8), t(1, 2, 135, 8), t(1, 2, 135, 8), is_causal=True)
        attend(t(1, 2, 135, 8), t(1, 2, 70, 8), t(1, 2, 70, 8), is_causal=True)
        attend(t(2, 3, 1, 8), t(2, 3, 70, 8), t(2, 3, 70, 8))
        attend(t(1, 1, 1, 1), t(1, 1, 1, 1), t(1, 1, 1, 1), is_causal=True)
        attend(t(2, 5, 21), t(2, 7, 21), t(2, 7, 3))
        attend(t(2, 3, 1100), t(2, 4, 1100), t(2, 4, 5), is_causal=True)
        attend(t(2, 3, 0, 8), t(2, 3, 7, 8), t(2, 3, 7, 8)).detach()
        attend(t(2, 3, 5, 8), t(2, 3, 0, 8), t(2, 3, 0, 8)).detach()
        attend(t(0, 3, 5, 8), t(0, 3, 7, 8), t(0, 3, 7, 8)).detach()
        attend(t(3, 5, 0), t(3, 7, 0), t(3, 7, 4))
        attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 0)).detach()
        # Ranks, broadcasting and groups
        attend(t(5, 8), t(7, 8), t(7, 8))
        attend(t(2, 3, 2, 5, 8), t(2, 3, 2, 7, 8), t(2, 3, 2, 7, 8), t(3, 1, 5, 7))
        attend(t(2, 3, 2, 5, 8), t(3, 1, 7, 8), t(2, 1, 2, 7, 8), mask(7))
        attend(t(2, 3, 5, 8), t(7, 8), t(7, 8))
        attend(t(5, 8), t(2, 3, 7, 8), t(2, 3, 7, 8))
        attend(t(2, 3, 5, 8), t(2, 1, 7, 8), t(2, 1, 7, 8), is_causal=True)
        attend(t(2, 3, 5, 8), t(2, 1, 7, 8), t(2, 3, 7, 8))
        attend(t(2, 6, 5, 8), t(2, 3, 7, 8), t(2, 2, 7, 8), enable_gqa=True)
        attend(t(4, 5, 8), t(2, 7, 8), t(2, 7, 8), is_causal=True, enable_gqa=True)
        x = t(2, 3, 5, 8); attend(x, x, x)
        # Strides
        attend(*t(2, 5, 3, 3, 8).permute(2, 0, 3, 1, 4), is_causal=True)
        attend(*(x.view(2, 5, 3, 8).transpose(1, 2) for x in t(2, 5, 72).split(24, 2)), is_causal=True)
        attend(*t(2, 5, 3, 24).transpose(1, 2).chunk(3, -1))
        attend(*t(2, 5, 8, 8).transpose(1, 2).split([4, 2, 2], 1), enable_gqa=True)
        x = t(3, 2, 3, 5, 8); attend(x[2], x[0], x[1]), x * 2
        x = t(4, 2, 3, 5, 8); attend(x[0], x[1], x[2])
        x = t(2, 3, 15, 8); attend(x[:, :, :5], x[:, :, 4:9], x[:, :, 10:])
        attend(*(t(5, 2, 3, 8).permute(1, 2, 0, 3) for _ in range(3)))
        attend(t(2, 3, 8, 5).mT, t(2, 3, 7, 16)[..., ::2], t(2, 3, 7, 9)[..., 1:])
        attend(t(1, 3, 5, 8).expand(2, 3, 5, 8), t(2, 3, 7, 8), t(2, 3, 1, 8).expand(2, 3, 7, 8))
        attend(t(2, 3, 5, 8), t(2, 3, 7, 8), t(2, 3, 7, 8)).sum()
        attend(t(2, 3, 5, 8), const(2, 3, 7, 8), t(2, 3, 7, 8), const(7, 5).T)
        # Masks
        attend(t(2, 3, 5, 8), t(2, 3, 7, 8), t(2, 3, 7, 8), mask(2, 1, 1, 7))
        attend(t(2, 3, 5, 8), t(2, 3, 7, 8), t(2, 3, 7, 8), mask(5, 1))
        attend(const(2, 3, 5, 8), const(2, 3, 7, 8), const(2, 3, 7, 8), t(2, 1, 1, 7))
        attend(t(2, 3, 5, 8), t(2, 3, 7, 8), t(2, 3, 7, 8), const(5, 7), is_causal=True)
        m = const(5, 7); m[1] = -math.inf; m[3, :4] = -math.inf; attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 8), m)
        m = const(5, 7); m[1] = torch.finfo().min; attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 8), m)
        # Other arguments
        attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 8), scale=-0.7, is_causal=True)
        attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 8), scale=0)
        attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 8), scale=torch.tensor(0.25))
        attend(query=t(3, 5, 8), key=t(3, 7, 8), value=t(3, 7, 8), attn_mask=None, dropout_p=1.0)
        attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 8)).mul_(2)
        """)
    ),
    *rows(
        attention("attend(t(3, 5, 8), t(3, 7, 8), t(3, 7, 8), t(5, 7, dtype='float32'))"),
        dtypes=("float64", "bfloat16"),
    ),
    *rows(under_autocast, precision="bfloat16"),
    *rows(choosing_backends),
    *rows(
        attention("""
        attend(v, a, a)
        attend(a, t(5, 3), t(5, 3))
        attend(a, t(5, 4), t(6, 4))
        attend(a, a.double(), a)
        attend(a.long(), a.long(), a.long())
        attend(a, a, None)
        attend(a, a, a, 1.0)
        attend(a, a, a, ints(2, 3, 3))
        attend(a, a, a, t(3, 3).double())
        attend(a, a, a, t(3, 2))
        attend(a, a, a, t(2, 3, 3))
        attend(a, a, c, t(2, 3, 3))
        attend(a, a, a, t(3, 3), is_causal=True)
        attend(a, a, a, is_causal=1)
        attend(a, a, a, dropout_p=1.5)
        attend(c[None], c[None], c[None], dropout_p=-0.5)
        attend(a, a, a, dropout_p="0")
        attend(a, a, a, scale="1")
        attend(a, a, a, None, 0.0, False, 1.0)
        attend(a, a, a, enable_gqa=True)
        attend(t(4, 3, 4), c, c)
        attend(t(3, 3, 4), c, c, enable_gqa=True)
        x = leaf(1, 2, 3, 4) * 1; out = attend(x, x, x); x.add_(1); out.sum().backward()
        torch.nn.attention.sdpa_kernel(3).__enter__()
        with torch.nn.attention.sdpa_kernel([]): attend(a, a, a)
        """),
        raises=True,
    ),
]
