/* Spare memory blocks for frames, by size. A read makes hundreds of messages that are freed
 * moments later, which is the worst case for a general allocator. The caller locks. */
#ifndef OW_POOL_H
#define OW_POOL_H

#include <stddef.h>

#include "ow_cursor.h"

#define OW_POOL_STEP 64
#define OW_POOL_CLASSES 32
#define OW_POOL_BYTES (1 << 20)

typedef struct {
    void *spare[OW_POOL_CLASSES]; /* each block starts with the address of the next */
    size_t bytes;
} ow_pool;

/* What to allocate for `size` bytes, so that the block can serve its whole class later. */
OW_INLINE size_t ow_pool_size(size_t size) { return (size / OW_POOL_STEP + 1) * OW_POOL_STEP; }

/* A spare block for `size` bytes, or NULL. */
OW_INLINE void *ow_pool_take(ow_pool *pool, size_t size) {
    size_t index = size / OW_POOL_STEP;
    void *block = index < OW_POOL_CLASSES ? pool->spare[index] : NULL;
    if (block != NULL) {
        pool->spare[index] = *(void **)block;
        pool->bytes -= ow_pool_size(size);
    }
    return block;
}

/* False if the pool has no use for the block, which the caller then frees. */
OW_INLINE int ow_pool_give(ow_pool *pool, void *block, size_t size) {
    size_t index = size / OW_POOL_STEP;
    if (index >= OW_POOL_CLASSES || pool->bytes >= OW_POOL_BYTES) return 0;
    *(void **)block = pool->spare[index];
    pool->spare[index] = block;
    pool->bytes += ow_pool_size(size);
    return 1;
}

#endif
