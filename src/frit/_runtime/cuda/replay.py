"""A fixed run of kernels, issued as one CUDA graph."""

from collections.abc import Sequence
from typing import Any

from cuda.bindings import driver

from frit._records import counts
from frit._runtime.cuda.context import Context, check
from frit._runtime.cuda.kernel import Kernel
from frit._runtime.device import Device, Launch


class _Node:
    __slots__ = ("arguments", "description", "handle", "kernel", "position")

    def __init__(self, graph: Any, after: list[Any], position: int, launch: Launch) -> None:
        kernel, programs, arguments = launch
        self.arguments: bytes | None = arguments
        self.kernel: Kernel = kernel
        self.position = position
        self.description = description = driver.CUDA_KERNEL_NODE_PARAMS()
        description.func = kernel.function
        description.gridDimX, description.gridDimY, description.gridDimZ = programs, 1, 1
        description.blockDimX, description.blockDimY, description.blockDimZ = kernel.threads, 1, 1
        description.sharedMemBytes = kernel.shared_bytes
        description.kernelParams = kernel.parameters
        kernel.arguments.value = arguments
        self.handle = check(driver.cuGraphAddKernelNode(graph, after, len(after), description))


class Replay:
    def __init__(self, context: Context, device: Device) -> None:
        self._context, self._device = context, device
        self._nodes: list[_Node] = []
        self._executable: Any = None

    def __call__(self, launches: Sequence[Launch]) -> None:
        self._context.enter()
        if self._executable is None:
            self._build(launches)
        for node in self._nodes:
            arguments = launches[node.position][2]
            if arguments != node.arguments:
                # The driver copies the bytes now, and launches that are already queued keep their own.
                node.kernel.arguments.value = arguments
                node.arguments = None  # Unknown, should the update be interrupted.
                check(driver.cuGraphExecKernelNodeSetParams(self._executable, node.handle, node.description))
                node.arguments = arguments
        self._device.launched += len(launches)
        check(driver.cuGraphLaunch(self._executable, self._context.stream))
        counts.replays += 1

    def _build(self, launches: Sequence[Launch]) -> None:
        graph = check(driver.cuGraphCreate(0))
        self._context.destroy_with(self, driver.cuGraphDestroy, graph)  # Updates name its nodes, so it has to stay.
        nodes: list[_Node] = []
        for position, launch in enumerate(launches):
            if launch[1] > 0:
                nodes.append(_Node(graph, [nodes[-1].handle] if nodes else [], position, launch))
        executable = check(driver.cuGraphInstantiate(graph, 0))
        self._context.destroy_with(self, driver.cuGraphExecDestroy, executable)
        self._nodes, self._executable = nodes, executable
