/* CPU detection and the few OpenMP calls, with stand-ins for a build without OpenMP. */
#ifndef TEXTMODELS_RUNTIME_H
#define TEXTMODELS_RUNTIME_H

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
static inline int tm_has_avx2(void) {
    const int fma_osxsave_avx = 1 << 12 | 1 << 27 | 1 << 28;
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    return (basic[2] & fma_osxsave_avx) == fma_osxsave_avx && (_xgetbv(0) & 6) == 6 && (extended[1] & 1 << 5);
}
static inline int tm_has_avx512(void) {
    const unsigned f_dq_cd_bw_vl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31, saved_registers = 0xE6;
    int extended[4];
    __cpuidex(extended, 7, 0);
    return tm_has_avx2() && (extended[1] & f_dq_cd_bw_vl) == f_dq_cd_bw_vl &&
           (_xgetbv(0) & saved_registers) == saved_registers;
}
#elif defined(__x86_64__)
static inline int tm_has_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
/* The builtin also asks whether the operating system saves the wide registers. */
static inline int tm_has_avx512(void) {
    return tm_has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
}
#else
static inline int tm_has_avx2(void) { return 0; }
static inline int tm_has_avx512(void) { return 0; }
#endif

#if defined(__aarch64__) || defined(_M_ARM64)
static inline int tm_has_neon(void) { return 1; }
#else
static inline int tm_has_neon(void) { return 0; }
#endif

#ifdef _OPENMP
#include <omp.h>
#define TM_OPENMP _OPENMP
static inline int tm_default_threads(void) { return omp_get_max_threads(); }
static inline int tm_processors(void) { return omp_get_num_procs(); }
static inline int tm_team_size(void) { return omp_get_num_threads(); }
#else
#define TM_OPENMP 0
static inline int tm_default_threads(void) { return 1; }
static inline int tm_processors(void) { return 1; }
static inline int tm_team_size(void) { return 1; }
#endif

/* Only GNU OpenMP needs this before a fork; LLVM's has fork handlers of its own. */
static inline void tm_release_threads(void) {
#if defined(_OPENMP) && !defined(__clang__) && !defined(_WIN32) && __GNUC__ >= 9
    omp_pause_resource_all(omp_pause_soft);
#endif
}

#endif
