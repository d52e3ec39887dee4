/* The CPU's thread pool. `frit_run` runs a kernel's programs on the calling thread and on persistent workers.

   Each thread starts on its own share of the programs, so that it meets the same data in kernel after kernel, and
   then helps with the other shares. The caller never waits for a worker that has not joined in. */

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#define MAX_THREADS 1024
#define CHUNKS_PER_SHARE 16
#define SPIN_NANOSECONDS 100000
#define STACK_BYTES (8 << 20)
#define OWN_CACHE_LINE __attribute__((aligned(128)))

#ifdef __GLIBC__
/* `pthread_atfork` wants this from the start files, which are left out. Null says the library is never unloaded. */
__attribute__((visibility("hidden"))) void* __dso_handle;
#endif

typedef void (*Kernel)(const void* arguments, long long first, long long last);

static struct OWN_CACHE_LINE {
    _Atomic long long next;
    long long end;
} shares[MAX_THREADS];

static struct {
    Kernel kernel;
    const void* arguments;
    long long chunk;
    int shares;
} job;

static OWN_CACHE_LINE _Atomic unsigned long long epoch; /* odd while a job is open */
static OWN_CACHE_LINE _Atomic int busy;                 /* workers that may be reading the job */
static OWN_CACHE_LINE _Atomic int sleepers;
static int workers, fork_handled;
static pthread_mutex_t caller_lock = PTHREAD_MUTEX_INITIALIZER, sleep_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void work(int thread) {
    for (int turn = 0; turn < job.shares; turn++) {
        int share = (thread + turn) % job.shares;
        long long end = shares[share].end;
        while (shares[share].next < end) {
            long long last = shares[share].next += job.chunk, first = last - job.chunk;
            if (first < end) job.kernel(job.arguments, first, last < end ? last : end);
        }
    }
}

static void await_change(unsigned long long seen) {
    for (long long deadline = now() + SPIN_NANOSECONDS; now() < deadline; relax())
        if (epoch != seen) return;
    pthread_mutex_lock(&sleep_lock);
    sleepers++;
    while (epoch == seen) pthread_cond_wait(&wake, &sleep_lock);
    sleepers--;
    pthread_mutex_unlock(&sleep_lock);
}

static void* worker(void* thread) {
    for (;;) {
        unsigned long long seen = epoch;
        if (seen & 1) {
            busy++;
            if (epoch == seen) work((int)(long)thread);
            busy--;
        }
        await_change(seen);
    }
    return 0;
}

/* A forked child has none of the workers, and starts its own when it needs them. */
static void forget_workers(void) {
    epoch = busy = sleepers = workers = 0;
    pthread_mutex_init(&caller_lock, 0);
    pthread_mutex_init(&sleep_lock, 0);
    pthread_cond_init(&wake, 0);
}

/* Settles for fewer if the system refuses. Workers block all signals, which are Python's to handle. */
static void hire(int wanted) {
    if (!fork_handled) fork_handled = !pthread_atfork(0, 0, forget_workers);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    while (workers < wanted && !pthread_create(&thread, &attributes, worker, (void*)(long)(workers + 1))) workers++;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, 0);
}

static void rouse(int wanted) {
    pthread_mutex_lock(&sleep_lock);
    if (wanted >= workers) pthread_cond_broadcast(&wake);
    else
        for (int awake = workers - sleepers; awake < wanted; awake++) pthread_cond_signal(&wake);
    pthread_mutex_unlock(&sleep_lock);
}

void frit_run(Kernel kernel, const void* arguments, long long programs, int threads) {
    if (threads > MAX_THREADS) threads = MAX_THREADS;
    if (threads > programs) threads = (int)programs;
    pthread_mutex_lock(&caller_lock);
    if (workers < threads - 1) hire(threads - 1);

    long long each = programs / threads, extra = programs % threads, start = 0;
    for (int share = 0; share < threads; share++) {
        shares[share].next = start;
        shares[share].end = start += each + (share < extra);
    }
    job.kernel = kernel;
    job.arguments = arguments;
    job.chunk = (each + CHUNKS_PER_SHARE - 1) / CHUNKS_PER_SHARE;
    job.shares = threads;

    epoch++;
    if (sleepers) rouse(threads - 1);
    work(0);
    epoch++;
    for (long long deadline = now() + SPIN_NANOSECONDS; busy; relax())
        if (now() > deadline) sched_yield(); /* The last worker may need this core. */
    pthread_mutex_unlock(&caller_lock);
}
