/* Grids, shared memory and warps for a user's kernel in the simulator, which runs one block at a time. */

/* The arguments follow it, with no padding. */
struct FritLaunch {
    void* function;
    void (*caller)(void* function, const char* arguments);
    unsigned grid[3], block[3];
};

static FritSimulator* frit_simulator;
static const FritLaunch* frit_launch;
alignas(128) static char frit_dynamic_shared[228 << 10];
extern "C" char __ehdr_start[] __attribute__((visibility("hidden"))), _end[] __attribute__((visibility("hidden")));
extern "C" const void* const frit_image[] = {__ehdr_start, _end};

#define FRIT_UNCHECKED __attribute__((no_sanitize_address))

FRIT_UNCHECKED static dim3 frit_extents(bool of_grid) {
    const unsigned* extents = of_grid ? frit_launch->grid : frit_launch->block;
    return dim3(extents[0], extents[1], extents[2]);
}

FRIT_UNCHECKED static uint3 frit_index(bool of_grid) {
    const unsigned* extents = of_grid ? frit_launch->grid : frit_launch->block;
    unsigned number = of_grid ? frit_simulator->block.x : frit_simulator->thread.x;
    return {number % extents[0], number / extents[0] % extents[1], number / extents[0] / extents[1]};
}

#define threadIdx (frit_index(false))
#define blockIdx (frit_index(true))
#define blockDim (frit_extents(false))
#define gridDim (frit_extents(true))
#define __shared__ static
static constexpr int warpSize = 32;

/* Barriers and warps */

FRIT_UNCHECKED static void __syncthreads() { frit_simulator->barrier(0); }
FRIT_UNCHECKED static int frit_lane() { return frit_simulator->thread.x % 32; }
FRIT_UNCHECKED static unsigned frit_shuffle(unsigned mask, unsigned value, int lane) {
    return frit_simulator->shuffle(mask, value, lane);
}

static int __syncthreads_count(int predicate) {
    static int total;
    total = 0;
    __syncthreads();
    total += predicate != 0;
    __syncthreads();
    int found = total;
    __syncthreads();
    return found;
}
static int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
static int __syncthreads_and(int predicate) { return !__syncthreads_count(!predicate); }
static void __syncwarp(unsigned mask = ~0u) { frit_shuffle(mask, 0, 0); }

template <class T> T __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (unsigned& word : words) word = frit_shuffle(mask, word, (frit_lane() & -width) | (lane & (width - 1)));
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return __shfl_sync(mask, value, frit_lane() + (frit_lane() % width + delta < width ? delta : 0), width);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return __shfl_sync(mask, value, frit_lane() - (frit_lane() % width >= delta ? delta : 0), width);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = 32) {
    int source = frit_lane() ^ lane_mask;
    return __shfl_sync(mask, value, source <= (frit_lane() | (width - 1)) ? source & 31 : frit_lane());
}

/* A lane that takes no part gives junk, which is never 1. */
static unsigned __ballot_sync(unsigned mask, int predicate) {
    unsigned votes = 0;
    for (int lane = 0; lane < 32; lane++) votes |= unsigned(frit_shuffle(mask, predicate != 0, lane) == 1) << lane;
    return votes;
}
static int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
static int __all_sync(unsigned mask, int predicate) { return !__ballot_sync(mask, !predicate); }

/* Checks on memory. The kernel's own variables are in this library's image, or on the thread's stack. */

#ifdef FRIT_CHECKED
FRIT_UNCHECKED static void frit_check(const char* at, unsigned long size) {
    unsigned long offset = at - frit_dynamic_shared;
    if (offset < sizeof frit_dynamic_shared)
        return frit_simulator->check_shared(frit_simulator->shared + offset, size, 1);
    bool is_on_stack = (unsigned long)(at - (const char*)__builtin_frame_address(0)) < 1 << 20;
    if (frit_simulator && !is_on_stack && (at < __ehdr_start || at >= _end)) frit_simulator->check_global(at, size, 1);
}
#define FRIT_HOOK(NAME, SIZE, ...) \
    extern "C" FRIT_UNCHECKED void __asan_load##NAME##_noabort(char* at, ##__VA_ARGS__) { frit_check(at, SIZE); } \
    extern "C" FRIT_UNCHECKED void __asan_store##NAME##_noabort(char* at, ##__VA_ARGS__) { frit_check(at, SIZE); }
FRIT_HOOK(1, 1) FRIT_HOOK(2, 2) FRIT_HOOK(4, 4) FRIT_HOOK(8, 8) FRIT_HOOK(16, 16) FRIT_HOOK(N, size, long size)
extern "C" void __asan_handle_no_return() {}
extern "C" void __asan_before_dynamic_init(const void*) {}
extern "C" void __asan_after_dynamic_init() {}
#endif

/* The way in */

struct FritEntryPoint {
    void* function;
    void (*caller)(void*, const char*);
    long count;
    const long* sizes;
};

template <class T> struct FritArgument {
    alignas(T) char bytes[sizeof(T)];
    FRIT_UNCHECKED __attribute__((noinline)) FritArgument(const char*& next) {
        for (char& byte : bytes) byte = *(const volatile char*)next++;
    }
};

template <class... T> struct FritCall {
    static constexpr long sizes[] = {sizeof(T)..., 0};
    FritCall(void* function, FritArgument<T>... arguments) { ((void (*)(T...))function)(*(T*)arguments.bytes...); }
    /* Braces evaluate in order. */
    static void call(void* function, const char* next) { FritCall{function, FritArgument<T>(next)...}; }
};

template <class... T> FritEntryPoint frit_entry_point(void (*kernel)(T...)) {
    return {(void*)kernel, FritCall<T...>::call, sizeof...(T), FritCall<T...>::sizes};
}

template <long Size> struct FritVariable {};
template <long Size> FritEntryPoint frit_entry_point(FritVariable<Size>) { return {0, 0, Size, 0}; }

extern "C" FRIT_UNCHECKED void frit_entry(FritSimulator* simulator, const void* packed) {
    frit_simulator = simulator;
    frit_launch = (const FritLaunch*)packed;
    frit_launch->caller(frit_launch->function, (const char*)(frit_launch + 1));
}
