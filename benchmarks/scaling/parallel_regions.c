/* Preloaded by threads.py, to time the parallel regions of GNU OpenMP while one thread runs them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <time.h>

double parallel_seconds; /* of CPU time */
double shortest_seconds; /* the same, with each region's divided by its pieces */
static long pieces;      /* that could run at once: the threads asked for, or the iterations if fewer */

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    static __typeof__(GOMP_parallel) *real;
    if (!real) real = dlsym(RTLD_NEXT, __func__);
    double start = now();
    pieces = threads ? threads : 1;
    real(body, data, threads, flags);
    double seconds = now() - start;
    parallel_seconds += seconds;
    shortest_seconds += seconds / pieces;
}

/* Our loops with a static schedule have as many iterations as threads, or far more. */
bool GOMP_loop_nonmonotonic_dynamic_start(long start, long end, long step, long chunk, long *from, long *to) {
    static __typeof__(GOMP_loop_nonmonotonic_dynamic_start) *real;
    if (!real) real = dlsym(RTLD_NEXT, __func__);
    long chunks = ((end - start) / step + chunk - 1) / chunk;
    if (0 < chunks && chunks < pieces) pieces = chunks;
    return real(start, end, step, chunk, from, to);
}
