/* A growing output buffer. If memory runs out, writes are dropped and `failed` stays set. */
#ifndef OW_OUTPUT_H
#define OW_OUTPUT_H

#include <stdlib.h>
#include <string.h>

#include "ow_cursor.h"

typedef struct {
    uint8_t *data;
    size_t size, capacity;
    int failed;
} ow_output;

static inline void ow_release(ow_output *o) {
    free(o->data);
    memset(o, 0, sizeof *o);
}

static inline int ow_grow(ow_output *o, size_t more) {
    size_t capacity = o->size + more + o->size / 2 + 512;
    uint8_t *data = capacity > more ? (uint8_t *)realloc(o->data, capacity) : NULL;
    if (!data) {
        o->failed = 1;
        return 0;
    }
    o->data = data;
    o->capacity = capacity;
    return 1;
}

/* Append `size` bytes for the caller to fill. NULL if there is no memory for them. */
OW_INLINE uint8_t *ow_extend(ow_output *o, size_t size) {
    if (OW_UNLIKELY(size >= o->capacity - o->size) && !ow_grow(o, size)) return NULL;
    o->size += size;
    return o->data + o->size - size;
}

OW_INLINE void ow_store(uint8_t *p, uint64_t value, int width) {
    uint8_t big_endian[8] = {
        (uint8_t)(value >> 56), (uint8_t)(value >> 48), (uint8_t)(value >> 40),
        (uint8_t)(value >> 32), (uint8_t)(value >> 24), (uint8_t)(value >> 16),
        (uint8_t)(value >> 8),  (uint8_t)value};
    memcpy(p, big_endian + 8 - width, (size_t)width);
}

OW_INLINE void ow_put(ow_output *o, uint64_t value, int width) {
    uint8_t *p = ow_extend(o, (size_t)width);
    if (p) ow_store(p, value, width);
}

OW_INLINE void ow_put_raw(ow_output *o, const void *data, size_t size) {
    uint8_t *p = ow_extend(o, size);
    if (p) memcpy(p, data, size);
}

/* Append boolean number `index` of a tight frame. */
OW_INLINE void ow_put_bit(ow_output *o, size_t index, int value) {
    if (!(index & 7)) ow_put(o, value != 0, 1);
    else if (value && !o->failed) o->data[index >> 3] |= (uint8_t)(1 << (index & 7));
}

#endif
