"""Promise 6, through a door: imports, forks, missing compilers, and a cache in any state."""

import pytest
from engine.support import output_of, run_python, start_python
from engines import GPU

SQUARES = """
    import frit.numpy as np
    from frit._records import counts
    print((np.arange(1000) ** 2).sum(), counts.launches > 0, counts.compiles > 0)
"""
COMPILED, CACHED, THROUGH_NUMPY = (f"332833500 {tail}" for tail in ("True True", "True False", "False False"))


@pytest.mark.parametrize("door", ["numpy", "cupy"])
def test_importing_touches_no_device(door):
    script = f"""
        import sys
        import frit.{door} as xp
        from frit._runtime.devices import opened_devices
        from frit._runtime.choosing import gpu_count
        xp.add, xp.sum, xp.ndarray, xp.float32
        print(opened_devices(), gpu_count.cache_info().misses, "cuda.bindings" in sys.modules)
    """
    assert run_python(script, "auto", FRIT_DEVICE="") == "[] 0 False"


@pytest.mark.parametrize("jit", ["always", "never"])
def test_a_forked_child_computes_on_the_cpu_and_finishes_what_was_pending(jit):
    script = """
        import multiprocessing
        import frit.numpy as np
        from frit._runtime.choosing import gpu_count

        def total(factor):
            return int((pending * factor).sum())

        gpu_count()
        pending = np.arange(1_000_000) + 1
        before = total(1)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print([result // before for result in pool.map(total, [2, 3, 4])], total(5) // before)
    """
    assert run_python(script, jit, FRIT_THREADS=2) == "[2, 3, 4] 5"


@pytest.mark.gpu
def test_a_fork_after_using_a_card_gives_a_clear_error():
    script = """
        import os
        import frit.cupy as cp
        a = cp.arange(10) + 1
        print(a.sum(), flush=True)
        if not os.fork():
            try:
                print((a * 2).sum())
            except RuntimeError as error:
                print("fork" in str(error), flush=True)
            os._exit(0)
        os.wait()
        print((a * 2).sum())
    """
    assert run_python(script, "cuda").split() == ["55", "True", "110"]


def test_without_a_c_compiler_the_cpu_uses_numpy(tmp_path):
    script = """
        import frit.numpy as np
        from frit._records import counts
        a = np.zeros(1 << 20)
        for _ in range(30):
            a[1:] += 1
        print(a.max(), counts.launches)
    """
    assert run_python(script, "auto", PATH=tmp_path, CC="", FRIT_CACHE_DIR=tmp_path) == "30.0 0"


def test_insisting_on_a_missing_c_compiler_is_a_clear_error(tmp_path):
    with pytest.raises(AssertionError, match="found no C compiler"):
        run_python(SQUARES, "always", PATH=tmp_path, CC="", FRIT_CACHE_DIR=tmp_path)


def test_never_means_that_nothing_is_compiled():
    assert run_python(SQUARES, "never") == THROUGH_NUMPY


@pytest.mark.gpu
def test_a_card_needs_no_other_compiler(tmp_path):
    assert run_python(SQUARES, "cuda", PATH=tmp_path, CC="", CXX="", FRIT_CACHE_DIR=tmp_path) == COMPILED


@pytest.mark.parametrize("engine", ["always", GPU])
def test_truncated_binaries_are_built_again(engine, tmp_path):
    assert run_python(SQUARES, engine, FRIT_CACHE_DIR=tmp_path) == COMPILED
    for entry in tmp_path.iterdir():
        entry.write_bytes(entry.read_bytes()[: entry.stat().st_size // 2])
    assert run_python(SQUARES, engine, FRIT_CACHE_DIR=tmp_path) == COMPILED
    assert run_python(SQUARES, engine, FRIT_CACHE_DIR=tmp_path) == CACHED


def test_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert run_python(SQUARES, "always", FRIT_CACHE_DIR=tmp_path / "file" / "cache") == COMPILED


def test_eight_processes_compile_one_kernel_at_once(tmp_path):
    processes = [start_python(SQUARES, "always", FRIT_CACHE_DIR=tmp_path) for _ in range(8)]
    assert {output_of(process) for process in processes} <= {COMPILED, CACHED}
    assert run_python(SQUARES, "always", FRIT_CACHE_DIR=tmp_path) == CACHED
