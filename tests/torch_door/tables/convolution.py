from torch_door.oracle import FLOATS, WIDE, rows


def under_autocast(torch, F, t, device):
    with torch.autocast(device, torch.bfloat16):
        return F.conv2d(t(2, 3, 4, 4), t(4, 3, 2, 2) / 4, t(4)), F.conv_transpose1d(t(2, 3, 4), t(3, 2, 2) / 4)


# Filters are small, so that results are about as large as the inputs, which is what tolerances assume.
ROWS = [
    *rows(
        """
        F.conv1d(t(2, 3, 9), t(4, 3, 3) / 4, t(4), stride=2, padding=1)
        F.conv2d(t(2, 3, 5, 4), t(4, 3, 3, 2) / 4, t(4), padding=(1, 0))
        F.conv2d(t(2, 4, 5, 4), t(4, 1, 3, 3) / 4, t(4), padding=1, groups=4)
        F.conv_transpose2d(t(2, 4, 3, 2), t(4, 3, 3, 2) / 4, t(3), stride=2, padding=1, output_padding=(1, 0))
        """,
        dtypes=FLOATS,
        second=True,
    ),
    *rows(
        """
        F.conv1d(t(3, 8), t(2, 3, 4), padding="same", dilation=3)
        F.conv1d(t(2, 7, 3).transpose(1, 2), t(2, 3, 2), padding="valid")
        F.conv2d(t(1, 2, 9, 8), t(3, 2, 2, 3), None, (3, 2), (2, 3), (2, 1))
        F.conv2d(t(2, 6, 5, 5), t(8, 3, 2, 2), groups=2, stride=[2])
        F.conv2d(t(2, 3, 5, 5), t(6, 1, 3, 3), t(6), groups=3, dilation=2, padding="same")
        F.conv2d(t(2, 4, 5, 5), t(3, 4, 1, 1), stride=2)
        F.conv2d(t(2, 1, 4, 4), t(1, 1, 2, 2), padding="same")
        F.conv2d(t(2, 3, 3, 3), t(4, 3, 3, 3))
        F.conv2d(t(3, 4, 4), t(2, 3, 3, 3), t(4)[::2])
        F.conv2d(t(2, 3, 6, 6)[:, 1:, ::2].transpose(2, 3), t(2, 1, 1, 1).expand(2, 2, 2, 2))
        F.conv3d(t(2, 2, 4, 3, 5), t(3, 2, 2, 1, 3), t(3), stride=(1, 2, 2), padding=1)
        F.conv_transpose1d(t(2, 4, 5), t(4, 2, 3), t(4), stride=4, groups=2, dilation=2, output_padding=3)
        F.conv_transpose1d(t(3, 5), t(3, 2, 2), dilation=3, output_padding=2, padding=1)
        F.conv_transpose2d(t(1, 3, 3, 3), t(3, 1, 2, 2), t(3), stride=3, groups=3)
        F.conv_transpose3d(t(1, 2, 2, 3, 2), t(2, 3, 2, 2, 3), stride=(2, 1, 2), padding=(0, 1, 1))
        torch.conv2d(t(1, 2, 3, 3), t(2, 2, 2, 2)), torch.conv_transpose1d(t(1, 2, 3), t(2, 2, 2))
        F.conv2d(t(2, 5, 4, 3).permute(0, 3, 1, 2), t(4, 3, 2, 2))
        F.conv2d(t(2, 3, 5, 4), t(4, 2, 2, 3).permute(0, 3, 1, 2))
        F.conv_transpose2d(t(2, 5, 4, 3).permute(0, 3, 1, 2), t(3, 2, 2, 2), stride=2)
        """,
        dtypes=WIDE,
        second=True,
    ),
    *rows("""
        F.conv2d(t(0, 3, 5, 5), t(4, 3, 3, 3), t(4))
        y = F.conv2d(t(2, 3, 4, 4), t(4, 3, 2, 2)); flat = y.view(2, -1); flat[:, ::2] *= 2; y, flat, y.stride()
        y = F.conv2d(t(2, 3, 4, 4), t(4, 3, 2, 2)); y.mul_(2); F.conv2d(y, t(2, 4, 2, 2) / 4).view(-1), y
        module(nn.Conv2d(4, 6, 3, stride=2, padding=1, groups=2), t(2, 4, 5, 5))
        module(nn.ConvTranspose2d(3, 2, 4, 2, 1), t(2, 3, 3, 3))
    """),
    *rows(
        under_autocast,
        precision="bfloat16",
    ),
    *rows(
        """
        F.conv2d(t(5, 5), t(4, 3, 3, 3))
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3))
        F.conv2d(t(2, 2, 5, 5), t(4, 3, 3, 3))
        F.conv2d(t(2, 6, 5, 5), t(4, 2, 3, 3), groups=3)
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3), groups=0)
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3), t(3))
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3, dtype="float64"))
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3), t(4, dtype="float64"))
        F.conv2d(t(2, 3, 5, 2), t(4, 3, 3, 3))
        F.conv2d(t(2, 3, 0, 5), t(4, 3, 3, 3), padding=2)
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3), stride=0)
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3), stride=1.0)
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3), stride=(1, 1, 1))
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3), padding=-1)
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3), padding="full")
        F.conv2d(t(2, 3, 5, 5), t(4, 3, 3, 3), padding="same", stride=2)
        F.conv2d(mask(2, 3, 5, 5), mask(4, 3, 3, 3))
        F.conv2d(np.ones((2, 3, 5, 5)), t(4, 3, 3, 3))
        F.conv_transpose2d(t(2, 3, 5, 5), t(4, 3, 3, 3))
        F.conv_transpose2d(t(2, 3, 5, 5), t(3, 3, 3, 3), output_padding=1)
        F.conv_transpose2d(t(2, 3, 5, 5), t(3, 3, 3, 3), padding=5)
        F.conv_transpose2d(t(2, 3, 5, 5), t(3, 3, 3, 3), padding="same")
        x = t(1, 1, 3); y = F.conv1d(x, leaf(1, 1, 2)); x += 1; y.sum().backward()
        F.unfold(t(2, 3, 4, 4), 5)
        F.unfold(t(2, 3, 4, 4), 2, stride=0)
        F.unfold(ints(5, 2, 3, 4, 4), 2)
        F.fold(t(2, 8, 5), 3, 2)
        F.fold(t(2, 7, 4), 3, 2)
        """,
        raises=True,
    ),
    *rows(
        """
        F.unfold(t(2, 3, 5, 4), (2, 3), padding=1, stride=2)
        F.fold(t(2, 12, 6), (5, 4), (2, 3), padding=1, stride=2)
        """,
        dtypes=FLOATS,
        second=True,
    ),
    *rows("""
        F.unfold(t(3, 6, 7), 2, dilation=(2, 3), stride=(1, 2))
        F.unfold(t(2, 5, 4, 3).permute(0, 3, 1, 2), 3)
        F.unfold(t(0, 3, 4, 4), 2)
        F.fold(t(8, 8), (6, 7), 2, dilation=(2, 3), stride=(1, 2))
        F.fold(t(2, 4, 8).transpose(1, 2), 5, 2, stride=3)
    """),
]
