/* Preloaded into the counted process: callgrind's client requests, for ctypes, and a front to
 * glibc's allocator whose counted cost depends on the request alone, not on the heap's history. */
#include <malloc.h>
#include <string.h>
#include <valgrind/callgrind.h>

void counter_instrument(void) { CALLGRIND_START_INSTRUMENTATION; }
void counter_zero(void) { CALLGRIND_ZERO_STATS; }
void counter_dump(const char *name) { CALLGRIND_DUMP_STATS_AT(name); }

void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

/* The search for a free block is not counted, so each call costs the same. */
void *aligned_alloc(size_t alignment, size_t size) {
    CALLGRIND_TOGGLE_COLLECT;
    void *block = __libc_memalign(alignment, size);
    CALLGRIND_TOGGLE_COLLECT;
    return block;
}

void *malloc(size_t size) { return aligned_alloc(1, size); }

void free(void *block) {
    CALLGRIND_TOGGLE_COLLECT;
    __libc_free(block);
    CALLGRIND_TOGGLE_COLLECT;
}

/* Always clears. glibc's skips that for pages that are fresh from the kernel. */
void *calloc(size_t count, size_t size) {
    size_t bytes;
    void *block = __builtin_mul_overflow(count, size, &bytes) ? NULL : aligned_alloc(1, bytes);
    return block ? memset(block, 0, bytes) : NULL;
}

/* Always copies. glibc's skips that if the next block happens to be free. */
void *realloc(void *old, size_t size) {
    void *block = malloc(size);
    if (block && old) {
        size_t held = malloc_usable_size(old);
        memcpy(block, old, held < size ? held : size);
        free(old);
    }
    return block;
}
