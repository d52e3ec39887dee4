"""The hip device, on a made-up runtime. `test_interface.py` holds it to what every device promises, too."""

import ctypes
import gc
import subprocess
from importlib.metadata import distribution

import numpy
import pytest

from frit._runtime import facts
from frit._runtime.device import Source, Target
from frit._runtime.devices import get_device
from frit._runtime.hip import api
from frit._runtime.hip.device import HipDevice
from frit._runtime.marks import mark
from frit._runtime.targets import compiler_for, target_named
from frit._toolchain import hip
from frit._toolchain.build import CompileError
from frit._toolchain.host import find_command
from frit._toolchain.system import Finding, Found

IDLE = 'extern "C" __attribute__((global)) void idle() {}'


@pytest.fixture
def card(fake_hip):
    return HipDevice(0)


@pytest.fixture
def on_amd(python, fake_hip_path):
    return lambda script, **more: python(
        script, **{"FRIT_HIP_PATH": fake_hip_path, "FRIT_DEVICE": "", "CUDA_VISIBLE_DEVICES": "", **more}
    )


def counter(library, name):
    return ctypes.c_int.in_dll(library, f"fake_{name}").value


@pytest.mark.parametrize("source", ["system", "triton"])
def test_bindings_agree_with_the_header(source):
    """Debian's may be as old as ROCm 5. Triton's wheel has a recent one."""

    def kind(parameter):
        is_pointer = parameter in (ctypes.c_void_p, ctypes.c_char_p)
        if isinstance(parameter._type_, type):
            return -ctypes.sizeof(parameter._type_)
        return 0 if is_pointer else ctypes.sizeof(parameter)

    lines = [
        "#include <hip/hip_runtime_api.h>",
        "#include <cstddef>",
        "#include <type_traits>",
        "template <class T> constexpr bool is(int kind) {",  # a pointer, a pointer to so many bytes, or so many bytes
        "  if constexpr (std::is_pointer_v<T>) return !kind; else return kind == sizeof(T); }",
        *(
            f"template <> constexpr bool is<{each}*>(int kind) {{ return !kind || -kind == sizeof({each}); }}"
            for each in ("int", "float", "size_t", "void*", "hipStream_t", "hipEvent_t", "hipModule_t", "hipFunction_t")
        ),
        "template <int... K, class... P> constexpr bool takes(hipError_t (*)(P...)) { return (is<P>(K) && ...); }",
        *(f"static_assert({name} == {value});" for name, value in api.CONSTANTS.items()),
        *(
            f"static_assert(takes<{', '.join(str(kind(each)) for each in parameters)}>({name}));"
            for name, parameters in api.SIGNATURES.items()
        ),
    ]
    for name, (size, start) in api.PROPERTIES.items():
        lines += [
            f"#if {'' if name.endswith('R0600') else '!'}defined(hipGetDeviceProperties)",
            f"static_assert(sizeof(hipDeviceProp_t) == {size} && offsetof(hipDeviceProp_t, gcnArchName) == {start});",
            "#endif",
        ]
    command = [*find_command("c++"), "-std=c++17", "-D__HIP_PLATFORM_AMD__", "-D__HIP_DISABLE_CPP_FUNCTIONS__"]
    if source == "triton":
        command.append(f"-I{distribution('triton').locate_file('triton/backends/amd/include')}")
    done = subprocess.run(
        [*command, "-fsyntax-only", "-xc++", "-"], input="\n".join(lines), capture_output=True, text=True
    )
    assert not done.returncode, done.stderr


def test_each_card_has_its_own_target_and_code(card, fake_hip):
    other = HipDevice(1)
    assert card.target == Target("hip", 228, 64, 0, 65536, "gfx942")
    assert other.target == Target("hip", 228, 32, 0, 65536, "gfx1100")
    kernels = [(device, *device.load([Source("idle", IDLE)])) for device in (card, other)]
    before = counter(fake_hip, "launches")
    for device, kernel in 2 * kernels:
        device.launch(kernel, 1, b"")
    assert counter(fake_hip, "launches") == before + 4
    assert facts.model_name(card) == "Made-up card" and facts.free_and_total_bytes(card)[1] == 256 << 20
    with pytest.raises(ValueError, match=r"below 2.*hip:2"):
        get_device("hip:2")


def test_a_dropped_kernel_is_unloaded_once_it_has_run(card, fake_hip):
    gc.collect()
    before = counter(fake_hip, "modules")
    (kernel,) = card.load([Source("idle", IDLE)])
    card.launch(kernel, 1, b"")
    assert counter(fake_hip, "modules") == before + 1
    del kernel
    assert counter(fake_hip, "modules") == before


def test_errors(card):
    with pytest.raises(RuntimeError, match="hipErrorNotFound: it failed"):
        card.load([Source("absent", IDLE)])
    with pytest.raises(CompileError, match=r"(?s)could not compile broken.*nonsense"):
        card.load([Source("broken", "nonsense")])
    with pytest.raises(ValueError, match="at most 65536 bytes of shared memory"):
        card.load([Source("idle", IDLE, 64, 65537)])
    wide, too_wide = card.load([Source("idle", IDLE, 1024), Source("idle", IDLE, 2048)])
    with pytest.raises(ValueError, match="at most 4194303 programs of idle"):
        card.launch(wide, 1 << 22, b"")
    with pytest.raises(RuntimeError, match="while launching idle on 3 blocks of 2048 threads"):
        card.launch(too_wide, 3, b"")


def test_the_pool_gives_memory_back_when_the_card_is_full(card):
    card.upload(card.allocate(130 << 20), 0, numpy.ones(8, numpy.uint8))
    kept = card.allocate(170 << 20)
    with pytest.raises(MemoryError, match="hip:0"):
        card.allocate(100 << 20)
    del kept
    card.pool.release()


def test_marks(card):
    (kernel,), start = card.load([Source("idle", IDLE)]), mark(card)
    for _ in range(3):
        card.launch(kernel, 1, b"")
    end = mark(card)
    assert not end.is_reached()
    end.wait()
    assert end.is_reached() and start.seconds_until(end) == pytest.approx(0.003)


def test_shared_memory_is_kept_in_step(card, fake_hip):
    before, start = counter(fake_hip, "device_waits"), mark(card)
    with card.in_step():
        assert start.is_reached()
        end = mark(card)
    assert end.is_reached() and counter(fake_hip, "device_waits") == before + 1


def test_fork(on_amd):
    script = """
        import os
        from frit._runtime.devices import get_device, opened_devices
        from frit._runtime.choosing import default_device, default_name

        def in_child(work):
            if not os.fork():
                try:
                    print(work(), flush=True)
                except RuntimeError as error:
                    print(error, flush=True)
                os._exit(0)
            os.wait()

        assert default_name() == "hip"
        in_child(default_device)
        card = default_device()
        in_child(card.synchronize)
        in_child(lambda: get_device("hip:1"))
        in_child(lambda: (opened_devices(), card.fault_cell.any().item()))
    """
    opened, used, another, rest = on_amd(script).splitlines()
    assert (opened, rest) == ("<frit device hip:0>", "([], False)")
    assert used == another and used.startswith("HIP cannot be used in a process that was forked")


def test_the_doors_see_it_as_cuda(on_amd):
    script = """
        import ctypes, pytest
        from frit import cupy, torch, triton
        from frit._runtime.hip.api import runtime

        assert (torch.version.hip, torch.version.cuda, torch.cuda.device_count()) == ("6.3.1", None, 2)
        x = torch.arange(6.0).reshape(2, 3).to("cuda:1")
        assert x.device == torch.device("cuda:1") and x.cpu().tolist() == [[0, 1, 2], [3, 4, 5]]
        assert x.__dlpack_device__() == (10, 1) and not hasattr(x, "__cuda_array_interface__")
        assert torch.from_dlpack(x.__dlpack__()).device == x.device
        properties = torch.cuda.get_device_properties(0)
        assert (properties.gcnArchName, properties.warp_size) == ("gfx942", 64)
        assert [torch.cuda.get_device_capability(card) for card in (0, 1)] == [(9, 4), (11, 0)]

        a = torch.ones(64, 64, device="cuda", dtype=torch.float16)
        y = (a @ a).softmax(1)
        torch.cuda.synchronize()
        assert ctypes.c_int.in_dll(runtime(), "fake_launches").value >= 2

        assert cupy.asarray([1, 2]).get().tolist() == [1, 2] and cupy.cuda.runtime.getDeviceCount() == 2
        with pytest.raises(NotImplementedError, match="CUDA source on hip:0"):
            cupy.RawKernel('extern "C" __global__ void f() {}', "f")((1,), (1,), ())
        print(triton.runtime.driver.active.get_current_target())
    """
    assert on_amd(script) == "GPUTarget(backend='hip', arch='gfx942', warp_size=64)"


def test_a_missing_runtime_or_compiler(on_amd, tmp_path):
    script = """
        import pytest
        from frit._runtime.devices import get_device
        from frit._runtime.choosing import default_name
    """
    missing = str(tmp_path / "missing")
    opening = f"""{script}
        with pytest.raises(RuntimeError, match="cannot open hip:0: found no HIP runtime"):
            get_device("hip")
        print(default_name())
    """
    assert on_amd(opening, FRIT_HIP_PATH=missing) == "cpu"
    choosing = f"""{script}
        with pytest.warns(UserWarning, match="has an AMD GPU, but found no hipRTC"):
            print(default_name(), get_device("hip").name)
    """
    assert on_amd(choosing, FRIT_HIPRTC_PATH=missing) == "cpu hip:0"


def test_the_real_runtime_with_its_cards_hidden(python):
    script = """
        import pytest
        from frit._runtime.devices import get_device
        with pytest.raises(RuntimeError, match="found no AMD card .the HIP runtime reported hipError"):
            get_device("hip")
    """
    python(script, HIP_VISIBLE_DEVICES="-1")


@pytest.mark.parametrize(
    ("hiprtc", "clang", "expected"),
    [
        ((6, 2, 1), (19,), hip.Hiprtc),
        ((7,), None, hip.Hiprtc),
        ((6, 1), (18, 1), hip.AmdClang),
        ((5, 2), None, None),
    ],
)
def test_choice_of_compiler(monkeypatch, hiprtc, clang, expected):
    def finding(version):
        return lambda *_: Finding("it", "IT", version and Found("/it", "", version), [])

    monkeypatch.setattr(hip, "find_library", finding(hiprtc))
    monkeypatch.setattr(hip, "find_amd_clang", finding(clang))
    if expected:
        assert hip.find_hip_compiler.__wrapped__()[0] is expected
    else:
        with pytest.raises(CompileError, match=r"ROCm 6.2 or newer, or clang 18 .* version 5.2; found no it"):
            hip.find_hip_compiler.__wrapped__()


def test_targets_by_name():
    assert target_named("9.0+PTX") == target_named("sm_90a") == Target("cuda", 132, 32, 90, 232448, "sm_90")
    assert target_named("gfx90a:xnack-") == Target("hip", 110, 64, 0, 65536, "gfx90a")
    assert [target_named(name).lanes for name in ("gfx906", "gfx1030", "gfx1201")] == [64, 32, 32]
    assert "sm_90a" in compiler_for(target_named("sm_90")).identity
    for name in ("cpu", "sm_80 sm_90", "gfx803", "h100"):
        with pytest.raises(ValueError, match="expected"):
            target_named(name)
