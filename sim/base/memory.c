#include <ebbsim/error.h>
#include <ebbsim/memory.h>

#include <stdckdint.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Under AddressSanitizer each allocation gets its own block, so that overruns are detected. */
#ifdef __SANITIZE_ADDRESS__
constexpr bool SHARE_BLOCKS = false;
#else
constexpr bool SHARE_BLOCKS = true;
#endif

constexpr size_t CACHE_LINE_BYTES = 64;
constexpr size_t INITIAL_BLOCK_BYTES = 2048;
constexpr size_t MAX_BLOCK_BYTES = 1 << 20;
constexpr size_t HUGE_PAGE_BYTES = 2 << 20;

struct block {
    struct block *next;
    size_t mapped_bytes; /* bytes to unmap, or 0 for a block from the heap */
};

struct ebb_arena {
    struct block *blocks;
    char *cursor;
    size_t remaining_bytes;
    size_t next_block_bytes;
};

[[noreturn]] static void exit_out_of_memory(size_t count, size_t size) {
    fprintf(stderr, "ebbsim: out of memory: %.0f bytes more were needed\n",
            (double)count * (double)size);
    _exit(EBB_FAILED);
}

static size_t multiply_or_exit(size_t count, size_t size) {
    size_t bytes = 0;
    if (ckd_mul(&bytes, count, size) || bytes > PTRDIFF_MAX / 2) {
        exit_out_of_memory(count, size);
    }
    return bytes;
}

static void *check_allocation(void *memory, size_t bytes) {
    if (memory == NULL) {
        exit_out_of_memory(1, bytes);
    }
    return memory;
}

static size_t get_padding(const char *address, size_t alignment) {
    return -(uintptr_t)address & (alignment - 1);
}

static char *add_block(struct ebb_arena *arena, size_t bytes) {
    size_t total = bytes + sizeof(struct block) + CACHE_LINE_BYTES;
    struct block *block = NULL;
    if (SHARE_BLOCKS && bytes >= HUGE_PAGE_BYTES) {
        /* Linux aligns a mapping to a huge page if its length is a multiple of one. */
        total = (total + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
        void *pages = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        block = check_allocation(pages == MAP_FAILED ? NULL : pages, bytes);
        madvise(pages, total, MADV_HUGEPAGE);
        block->mapped_bytes = total;
    } else {
        block = check_allocation(calloc(1, total), bytes);
    }
    block->next = arena->blocks;
    arena->blocks = block;
    char *start = (char *)(block + 1);
    return start + get_padding(start, CACHE_LINE_BYTES);
}

struct ebb_arena *ebb_arena_create(void) {
    struct ebb_arena *arena = check_allocation(calloc(1, sizeof *arena), sizeof *arena);
    arena->next_block_bytes = INITIAL_BLOCK_BYTES;
    return arena;
}

void ebb_arena_destroy(struct ebb_arena *arena) {
    while (arena != NULL && arena->blocks != NULL) {
        struct block *block = arena->blocks;
        arena->blocks = block->next;
        if (block->mapped_bytes > 0) {
            munmap(block, block->mapped_bytes);
        } else {
            free(block);
        }
    }
    free(arena);
}

void *ebb_allocate(struct ebb_arena *arena, size_t count, size_t size) {
    const size_t bytes = EBB_MAX(multiply_or_exit(count, size), 1);
    if (arena == NULL) {
        return check_allocation(calloc(1, bytes), bytes);
    }
    size_t padding = get_padding(
        arena->cursor, size % CACHE_LINE_BYTES == 0 ? CACHE_LINE_BYTES : alignof(max_align_t));
    if (padding + bytes > arena->remaining_bytes) {
        if (!SHARE_BLOCKS || bytes > arena->next_block_bytes / 4) {
            arena->next_block_bytes = EBB_MIN(arena->next_block_bytes * 2, MAX_BLOCK_BYTES);
            return add_block(arena, bytes);
        }
        arena->cursor = add_block(arena, arena->next_block_bytes);
        arena->remaining_bytes = arena->next_block_bytes;
        arena->next_block_bytes = EBB_MIN(arena->next_block_bytes * 2, MAX_BLOCK_BYTES);
        padding = 0;
    }
    char *memory = arena->cursor + padding;
    arena->cursor = memory + bytes;
    arena->remaining_bytes -= padding + bytes;
    return memory;
}

void *ebb_copy(struct ebb_arena *arena, const void *data, size_t size) {
    void *copy = ebb_allocate(arena, size, 1);
    return size > 0 ? memcpy(copy, data, size) : copy;
}

void *ebb_grow(struct ebb_arena *arena, void *items, size_t *capacity, size_t needed, size_t size) {
    const size_t old_capacity = *capacity;
    *capacity = EBB_MAX(EBB_MAX(needed, 4), old_capacity * 2);
    if (arena == NULL) {
        const size_t bytes = multiply_or_exit(*capacity, size);
        return check_allocation(realloc(items, bytes), bytes);
    }
    void *grown = ebb_allocate(arena, *capacity, size);
    return items != NULL ? memcpy(grown, items, old_capacity * size) : grown;
}
