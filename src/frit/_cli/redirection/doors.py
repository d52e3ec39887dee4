"""The libraries whose imports frit can take over."""

# The door of the package `name` is `frit.name`. Other libraries need the real NumPy, so it is redirected only in the
# user's own code, and PyTorch's compiler needs the real Triton. Every other door is redirected in the whole process.
NUMPY, TORCH, TRITON = "numpy", "torch", "triton"
KEEP_REAL_TRITON = frozenset({"torch", "torchgen", "functorch", TRITON})
DOORS = (NUMPY, "cupy", TORCH, "torchvision", "apex", TRITON)

# These doors stand on the PyTorch door. A program gets one by importing it in earnest, or by naming it in --redirect.
COMPANIONS = ("torchvision", "apex")

# The real ones cannot stand on the PyTorch door, so importing one that is not redirected along with it is refused.
NEED_REAL_TORCH = frozenset({*COMPANIONS, "torchaudio", "functorch"})

# Programs that use these modules have always kept the real PyTorch, and may rely on more than frit's has.
REAL_IF_INSTALLED = (
    *("torch.fft", "torch.func", "torch.futures", "torch.hub", "torch.utils.model_zoo"),
    "torch.autograd.profiler_util",
    *("torch.distributed.", "torch.multiprocessing.", "torch.nn.modules.channelshuffle", "torch.nn.modules.lazy"),
    *("torch.distributions.mixture_same_family", "torch.distributions.multivariate_normal"),
    *(f"torch.optim.{name}" for name in ("adamax", "asgd", "lbfgs", "nadam", "rprop")),
)

# Door -> other packages, or single modules of them, that are redirected along with it.
SATELLITES = {"cupy": ("cupyx",), TORCH: ("safetensors.torch",)}

# Modules that the PyTorch door has only to say that it does not offer them.
NOT_OFFERED = frozenset({"torch.jit", "torch.onnx", "torch.distributed.tensor"})

# Parts of PyTorch that scripts import at their top and often never use. An import of one gives a stand-in.
STOOD_IN_FOR = (
    *("torch.jit.", "torch.onnx.", "torch.export.", "torch.fx.", "torch.ao.", "torch.quantization."),
    *("torch.nn.quantized.", "torch.utils.cpp_extension.", "torch.utils.mobile_optimizer."),
)

# Packages that stand on parts of PyTorch that frit lacks, though their metadata calls PyTorch optional.
BUILT_ON_TORCH = frozenset({"transformers", "diffusers", "keras"})

# A program that uses one of these keeps its host data in NumPy, and so gets the real NumPy.
DEVICE_LIBRARIES = frozenset({"cupy", "cupyx", TORCH, *COMPANIONS, TRITON})
