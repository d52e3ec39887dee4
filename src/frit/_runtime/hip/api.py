"""The calls and constants of `hip_runtime_api.h` that frit uses, which are the same in ROCm 5 to 7."""

from collections.abc import Callable
from ctypes import CDLL, POINTER, c_char_p, c_float, c_int, c_size_t, c_uint, c_void_p
from functools import cache
from typing import Any

from frit._toolchain.vendor import open_library

_HANDLE = _ADDRESS = c_void_p
_COPY = (_ADDRESS, _ADDRESS, c_size_t, _HANDLE)
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "hipInit": (c_uint,),
    "hipGetLastError": (),
    "hipGetDeviceCount": (POINTER(c_int),),
    "hipSetDevice": (c_int,),
    "hipDeviceGetName": (c_char_p, c_int, c_int),
    "hipDeviceGetAttribute": (POINTER(c_int), c_int, c_int),
    "hipDeviceSynchronize": (),
    "hipMemGetInfo": (POINTER(c_size_t), POINTER(c_size_t)),
    "hipMalloc": (POINTER(_ADDRESS), c_size_t),
    "hipFree": (_ADDRESS,),
    "hipHostMalloc": (POINTER(_ADDRESS), c_size_t, c_uint),
    "hipHostGetDevicePointer": (POINTER(_ADDRESS), _ADDRESS, c_uint),
    "hipMemcpyHtoDAsync": _COPY,
    "hipMemcpyDtoHAsync": _COPY,
    "hipMemcpyDtoDAsync": _COPY,
    "hipStreamCreateWithFlags": (POINTER(_HANDLE), c_uint),
    "hipStreamSynchronize": (_HANDLE,),
    "hipEventCreateWithFlags": (POINTER(_HANDLE), c_uint),
    "hipEventDestroy": (_HANDLE,),
    "hipEventRecord": (_HANDLE, _HANDLE),
    "hipEventQuery": (_HANDLE,),
    "hipEventSynchronize": (_HANDLE,),
    "hipEventElapsedTime": (POINTER(c_float), _HANDLE, _HANDLE),
    "hipModuleLoadData": (POINTER(_HANDLE), c_char_p),
    "hipModuleUnload": (_HANDLE,),
    "hipModuleGetFunction": (POINTER(_HANDLE), _HANDLE, c_char_p),
    "hipModuleLaunchKernel": (_HANDLE, *[c_uint] * 7, _HANDLE, _ADDRESS, _ADDRESS),
}
CONSTANTS = {
    "hipErrorOutOfMemory": 2,
    "hipErrorNotReady": 600,
    "hipStreamNonBlocking": 1,
    "hipEventDisableTiming": 2,
    "hipHostMallocPortable": 1,
    "hipHostMallocMapped": 2,
    "hipHostMallocCoherent": 0x40000000,
    "hipDeviceAttributeMultiprocessorCount": 63,
    "hipDeviceAttributeMaxSharedMemoryPerBlock": 74,
    "hipDeviceAttributeWarpSize": 87,
}
# ROCm 6 rearranged `hipDeviceProp_t`. For each function that fills one: its size, and where `gcnArchName` lies in it.
PROPERTIES = {"hipGetDevicePropertiesR0600": (1472, 1160), "hipGetDeviceProperties": (792, 396)}


@cache
def runtime() -> CDLL:
    """Raises OSError if it is missing."""
    library = open_library("hip")
    for name, parameters in SIGNATURES.items():
        getattr(library, name).argtypes = parameters
    library.hipGetErrorName.restype = library.hipGetErrorString.restype = c_char_p
    return library


def check(status: int) -> None:
    if not status:
        return
    hip = runtime()
    hip.hipGetLastError()  # Clears it, or another library would take it for its own.
    name, meaning = hip.hipGetErrorName(status).decode(), hip.hipGetErrorString(status).decode()
    message = f"the HIP runtime reported {name}" + f": {meaning}" * (meaning != name)
    raise (MemoryError if status == CONSTANTS["hipErrorOutOfMemory"] else RuntimeError)(message)


def output_of(function: Callable[..., int], *arguments: Any) -> Any:
    """For a function whose first parameter points to its result."""
    result = function.argtypes[0]._type_()  # type: ignore[attr-defined]
    check(function(result, *arguments))
    return result.value
