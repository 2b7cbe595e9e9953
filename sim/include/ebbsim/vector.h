/* Function multiversioning: one binary runs on every x86-64 CPU and uses its widest vectors. */
#ifndef EBBSIM_VECTOR_H
#define EBBSIM_VECTOR_H

/* The widest vector for which a clone is compiled. Set by the CMake option EBBSIM_MAX_VECTOR_BITS;
 * plug-ins get the default. */
#ifndef EBB_MAX_VECTOR_BITS
#define EBB_MAX_VECTOR_BITS 512
#endif

/* Inlines all callees into a function and compiles it once for each vector width: x86-64-v4
 * (AVX-512), x86-64-v3 (AVX2) and the baseline (SSE2). The dynamic loader selects the clone.
 *
 * Write kernels as loops with a constant trip count, which GCC vectorises for each clone. Generic
 * vectors that are wider than a clone's registers spill to the stack.
 *
 * ThreadSanitizer instruments the clone resolvers, which run before it is initialised. */
#if !defined(__x86_64__) || defined(__clang__) || defined(__SANITIZE_THREAD__)
#define EBB_VECTORISED
#elif EBB_MAX_VECTOR_BITS >= 512
#define EBB_VECTORISED                                                                             \
    __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif EBB_MAX_VECTOR_BITS >= 256
#define EBB_VECTORISED __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define EBB_VECTORISED __attribute__((flatten))
#endif

/* Forces inlining, for small functions on hot paths. */
#define EBB_INLINED static inline __attribute__((always_inline))

#endif
