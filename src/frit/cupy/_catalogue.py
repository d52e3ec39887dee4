"""CuPy's public names, by module: those that it shares with NumPy, its own, and those that frit lacks."""

_TOP = """
    abs absolute acos acosh add all allclose amax amin angle any append apply_along_axis apply_over_axes arange
    arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin argpartition argsort argwhere around array
    array2string array_equal array_equiv array_repr array_split array_str asanyarray asarray asarray_chkfinite
    ascontiguousarray asfortranarray asin asinh astype atan atan2 atanh atleast_1d atleast_2d atleast_3d average
    bartlett base_repr binary_repr bincount bitwise_and bitwise_count bitwise_invert bitwise_left_shift bitwise_not
    bitwise_or bitwise_right_shift bitwise_xor blackman bool bool_ broadcast broadcast_arrays broadcast_shapes
    broadcast_to byte c_ can_cast cbrt cdouble ceil choose clip column_stack common_type complex128 complex64
    complexfloating compress concat concatenate conj conjugate convolve copy copysign copyto corrcoef correlate cos
    cosh count_nonzero cov cross csingle cumprod cumsum cumulative_prod cumulative_sum deg2rad degrees delete diag
    diag_indices diag_indices_from diagflat diagonal diff digitize divide divmod dot double dsplit dstack dtype e
    ediff1d einsum empty empty_like equal euler_gamma exceptions exp exp2 expand_dims expm1 extract eye fabs fft
    fill_diagonal finfo fix flatiter flatnonzero flip fliplr flipud float16 float32 float64 float_power floating
    floor floor_divide fmax fmin fmod format_float_positional format_float_scientific frexp from_dlpack frombuffer
    fromfile fromfunction fromiter fromstring full full_like gcd generic genfromtxt get_printoptions gradient
    greater greater_equal half hamming hanning heaviside histogram histogram2d histogramdd hsplit hstack hypot i0
    identity iinfo imag index_exp indices inexact inf inner int16 int32 int64 int8 int_ intc integer interp
    intersect1d intp invert isclose iscomplex iscomplexobj isdtype isfinite isfortran isin isinf isnan isneginf
    isposinf isreal isrealobj isscalar issubdtype iterable ix_ kaiser kron lcm ldexp left_shift less less_equal
    lexsort linalg linspace load loadtxt log log10 log1p log2 logaddexp logaddexp2 logical_and logical_not
    logical_or logical_xor logspace long longlong mask_indices matmul matrix_transpose max maximum may_share_memory
    mean median meshgrid mgrid min min_scalar_type minimum mintypecode mod modf moveaxis multiply nan nan_to_num
    nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod nanstd nansum nanvar ndarray
    ndim ndindex negative newaxis nextafter nonzero not_equal number ogrid ones ones_like outer packbits pad
    partition percentile permute_dims pi piecewise place poly poly1d polyadd polyfit polymul polynomial polysub
    polyval positive pow power printoptions prod promote_types ptp put put_along_axis putmask quantile r_ rad2deg
    radians random ravel ravel_multi_index real real_if_close reciprocal remainder repeat require reshape resize
    result_type right_shift rint roll rollaxis roots rot90 round row_stack s_ save savetxt savez savez_compressed
    searchsorted select set_printoptions setdiff1d setxor1d shape shares_memory short show_config sign signbit
    signedinteger sin sinc single sinh size sort sort_complex split sqrt square squeeze stack std subtract sum
    swapaxes take take_along_axis tan tanh tensordot testing tile trace transpose trapezoid tri tril tril_indices
    tril_indices_from trim_zeros triu triu_indices triu_indices_from true_divide trunc typename ubyte ufunc uint
    uint16 uint32 uint64 uint8 uintc uintp ulong ulonglong union1d unique unique_all unique_counts unique_inverse
    unique_values unpackbits unravel_index unsignedinteger unstack unwrap ushort vander var vdot vectorize vsplit
    vstack where zeros zeros_like
"""
_LINALG = """
    LinAlgError cholesky cond cross det eig eigh eigvals eigvalsh inv lstsq matmul matrix_power matrix_rank
    matrix_transpose norm pinv qr slogdet solve svd tensorinv tensorsolve
    diagonal matrix_norm outer svdvals tensordot trace vecdot vector_norm
"""
_FFT = """
    fft fft2 fftfreq fftn fftshift hfft ifft ifft2 ifftn ifftshift ihfft irfft irfft2 irfftn rfft rfft2 rfftfreq
    rfftn
"""
_TESTING = """
    assert_allclose assert_array_almost_equal assert_array_almost_equal_nulp assert_array_equal assert_array_less
    assert_array_max_ulp
"""
SHARED = {
    "": [*_TOP.split(), "lib", "vecdot"],
    "exceptions.": ["AxisError", "ComplexWarning", "RankWarning", "TooHardError", "VisibleDeprecationWarning"],
    "fft.": _FFT.split(),
    "lib.": ["stride_tricks"],
    "lib.stride_tricks.": ["as_strided", "sliding_window_view"],
    "linalg.": _LINALG.split(),
    "polynomial.": ["polynomial", "polyutils"],
    "polynomial.polynomial.": ["polycompanion", "polyval", "polyvalfromroots", "polyvander"],
    "polynomial.polyutils.": ["as_series", "trimcoef", "trimseq"],
    "random.": [],
    "testing.": _TESTING.split(),
}


def _under(paths: str, names: str) -> list[str]:
    """Each of the names in each of the modules. A lone dot is the top."""
    return [f"{path}.{name}".lstrip(".") for path in paths.split() for name in names.split()]


_PINNED = "PinnedMemoryPointer PinnedMemoryPool alloc_pinned_memory set_pinned_memory_allocator"
_LEGACY_RANDOM = """
    RandomState beta binomial bytes chisquare choice dirichlet exponential f gamma geometric get_random_state gumbel
    hypergeometric laplace logistic lognormal logseries multinomial multivariate_normal negative_binomial
    noncentral_chisquare noncentral_f normal pareto permutation poisson power rand randint randn random random_integers
    random_sample ranf rayleigh reset_states sample seed set_random_state shuffle standard_cauchy standard_exponential
    standard_gamma standard_normal standard_t triangular uniform vonmises wald weibull zipf
"""
_OWN_TESTING = """
    assert_array_list_equal for_CF_orders for_all_dtypes for_complex_dtypes for_dtypes for_float_dtypes for_int_dtypes
    for_orders for_signed_dtypes for_unsigned_dtypes numpy_cupy_allclose numpy_cupy_array_almost_equal
    numpy_cupy_array_equal numpy_cupy_array_less numpy_cupy_array_max_ulp numpy_cupy_equal shaped_arange
    shaped_linspace shaped_random shaped_reverse_arange
"""
# By the module of frit.cupy that has them.
OWN = {
    "_cuda.compiler": ["cuda.compiler.CompileException"],
    "_cuda.device": [
        *_under(". cuda", "is_available"),
        *_under("cuda cuda.device", "Device get_device_id"),
        *_under("cuda.runtime", "deviceSynchronize getDevice getDeviceCount getDeviceProperties memGetInfo setDevice"),
    ],
    "_cuda.memory": _under("cuda cuda.memory", "BaseMemory Memory MemoryPointer UnownedMemory alloc"),
    "_cuda.pinned": ["get_default_pinned_memory_pool", *_under("cuda cuda.pinned_memory", _PINNED)],
    "_cuda.pools": ["get_default_memory_pool", *_under("cuda cuda.memory", "MemoryPool get_allocator set_allocator")],
    "_cuda.streams": _under("cuda cuda.stream", "Event Stream get_current_stream get_elapsed_time"),
    "_decorators": ["clear_memo", "fuse", "memoize"],
    "_kernels.elementwise": ["ElementwiseKernel"],
    "_kernels.raw": ["RawKernel", "RawModule"],
    "_kernels.reduction": ["ReductionKernel"],
    "_random.generator": _under("random", "BitGenerator Generator MRG32k3a Philox4x3210 XORWOW default_rng"),
    "_random.legacy": _under("random", _LEGACY_RANDOM),
    "_testing": _under("testing", _OWN_TESTING),
}

_LACKING_CUDA = """
    ExternalStream Graph MemoryAsyncPool MemoryHook PinnedMemory cub cublas cufft driver get_cuda_path malloc_async
    malloc_managed nccl nvrtc nvtx profiler using_allocator
"""
_LACKING_RUNTIME = """
    deviceGetAttribute driverGetVersion free malloc memcpy memcpyAsync memset runtimeGetVersion streamSynchronize
"""
LACKING = {
    "cuda.": _LACKING_CUDA.split(),
    "cuda.runtime.": _LACKING_RUNTIME.split(),
    "fft.": ["config"],
}
