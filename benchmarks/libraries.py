"""One small interface to frit and to each of its peers. A library is imported when its class is instantiated."""

from functools import partial

import numpy


class NumPy:
    package = "numpy"
    devices = ("cpu", "sim")

    def __init__(self, device):
        self.xp = numpy

    def array(self, host):
        return self.xp.array(host)

    def bind(self, program):
        return partial(program, self.xp)

    def wait(self, *arrays):
        """Returns once the arrays are computed."""

    def to_host(self, array):
        return numpy.asarray(array)

    def peak_bytes(self, work):
        """The most device memory that `work` had in use at once; None if the library keeps no count."""
        work()


class Frit(NumPy):
    package = "frit"
    devices = ("cpu", "cuda", "sim")
    timed_devices = ("cuda", "sim")

    def __init__(self, device):
        import frit
        from frit._runtime.choosing import default_device

        # The CuPy door's sums stay on the GPU, as CuPy's do. The NumPy door would also fetch them.
        if device == "cpu":
            import frit.numpy as xp
        else:
            import frit.cupy as xp

            self.to_host = xp.asnumpy
        self.xp, self.frit, self.device = xp, frit, default_device()

    def start(self, array):
        self.frit.eval(array)

    def wait(self, *arrays):
        self.frit.eval(*arrays)
        self.frit.synchronize()

    def timed(self, issue):
        """The seconds that the device spends on what `issue` issues."""
        return self.device.timed(issue)

    def copier(self, array):
        from frit._graph.evaluate import buffer_of

        return partial(self.device.copy, self.device.allocate(array.nbytes), buffer_of(array)[0])

    def peak_bytes(self, work):
        pool = self.device.pool
        pool.reset_peak()
        before = pool.used_bytes
        work()
        return pool.peak_bytes - before


class CuPy(NumPy):
    package = "cupy"
    devices = ("cuda",)

    def __init__(self, device):
        import cupy

        self.xp, self.to_host, self._card = cupy, cupy.asnumpy, cupy.cuda.Device()

    def wait(self, *arrays):
        self._card.synchronize()

    def peak_bytes(self, work):
        pool = self.xp.get_default_memory_pool()
        levels = [pool.used_bytes()]

        class Watcher(self.xp.cuda.MemoryHook):
            name = "Watcher"

            def malloc_postprocess(self, **_):
                levels.append(pool.used_bytes())

        with Watcher():
            work()
        return max(levels) - levels[0]


class Torch(NumPy):
    package = "torch"
    devices = ("cpu", "cuda")

    def __init__(self, device):
        import types

        import torch

        self.torch, self.device = torch, device
        self.xp = xp = types.ModuleType("torch_with_numpy_names")
        for name in ("abs", "exp", "log", "log10", "sqrt", "tanh", "where", "zeros_like"):
            setattr(xp, name, getattr(torch, name))
        xp.sum = lambda x, axis=None, keepdims=False: torch.sum(x, axis, keepdims)
        xp.mean = lambda x, axis, keepdims=False: torch.mean(x, axis, keepdims)
        xp.max = lambda x, axis, keepdims=False: torch.amax(x, axis, keepdims)
        xp.min = lambda x, axis: torch.amin(x, axis)
        xp.std = lambda x, axis: torch.std(x, axis, correction=0)
        xp.argmin = lambda x, axis: torch.argmin(x, axis)
        xp.cumsum = lambda x, axis: torch.cumsum(x, axis)

    def array(self, host):
        return self.torch.tensor(host, device=self.device)

    def wait(self, *arrays):
        if self.device == "cuda":
            self.torch.cuda.synchronize()

    def to_host(self, array):
        return array.cpu().numpy()


class TorchCompile(Torch):
    timed_devices = ("cuda",)

    def start(self, array):
        """Its work has been issued already."""

    def timed(self, issue):
        start, end = (self.torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        issue()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1000

    def copier(self, array):
        return partial(self.torch.empty_like(array).copy_, array)

    def bind(self, program):
        return partial(self.torch.compile(program), self.xp)


class Jax(NumPy):
    """Each program is under `jax.jit`."""

    package = "jax"
    devices = ("cpu", "cuda")

    def __init__(self, device):
        import jax
        import jax.numpy

        jax.config.update("jax_platforms", device)
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax, self.xp = jax, jax.numpy

    def bind(self, program):
        return self.jax.jit(partial(program, self.xp))

    def wait(self, *arrays):
        for array in arrays:
            array.block_until_ready()


PEERS = {"cupy": CuPy, "numpy": NumPy, "torch": Torch, "torch.compile": TorchCompile, "jax": Jax}
LIBRARIES = {"frit": Frit, **PEERS}
