"""What `torch.backends` and its like switch."""


class Flags:
    cudnn_enabled = True
    cudnn_deterministic = False
    cudnn_tf32 = True
    matmul_tf32 = False
    deterministic = False


flags = Flags()
