/* A checked cursor over OpenWire bytes.
 *
 * A read past the end gives zero and sets `overrun`, which stays set. Callers therefore read a run
 * of fields and test once. Positions are offsets, so they outlive a copy of the frame. */
#ifndef OW_CURSOR_H
#define OW_CURSOR_H

#include <stdint.h>

#if defined(__GNUC__)
#define OW_INLINE static inline __attribute__((always_inline))
#define OW_OUTLINE __attribute__((noinline, unused))
#define OW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#else
#define OW_INLINE static inline
#define OW_OUTLINE
#define OW_UNLIKELY(condition) (condition)
#endif

#define OW_NO_FLAGS 1
#define OW_FLAG_BYTES 7 /* as many as fit in a word, with the mark */

/* Offsets and lengths stay below 2^32 and are added in 64 bits, so no sum wraps. */
typedef struct {
    const uint8_t *data;
    uint64_t at, end;
    /* Tight encoding keeps its booleans apart. The next few wait in `flags`, lowest first, below a
     * one that marks their end; the others are the bytes from `flags_at` to `flags_end`. */
    uint64_t flags;
    uint32_t flags_at, flags_end;
    int overrun;
} ow_cursor;

/* A run of bytes. No value starts a frame, so offset zero stands for null. */
typedef struct {
    uint32_t at, size;
} ow_span;

OW_INLINE ow_cursor ow_open(const uint8_t *data, uint64_t size) {
    ow_cursor c = {data, 0, size, OW_NO_FLAGS, 0, 0, 0};
    return c;
}

OW_INLINE int ow_has(ow_cursor *c, uint64_t size) {
    if (OW_UNLIKELY(c->at + size > c->end)) {
        c->at = c->end;
        c->overrun = 1;
        return 0;
    }
    return 1;
}

OW_INLINE uint32_t ow_load32(const uint8_t *p) {
    return (uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | (uint32_t)p[2] << 8 | p[3];
}

OW_INLINE uint8_t ow_u8(ow_cursor *c) { return ow_has(c, 1) ? c->data[c->at++] : 0; }

OW_INLINE uint16_t ow_u16(ow_cursor *c) {
    if (!ow_has(c, 2)) return 0;
    const uint8_t *p = c->data + c->at;
    c->at += 2;
    return (uint16_t)(p[0] << 8 | p[1]);
}

OW_INLINE uint32_t ow_u32(ow_cursor *c) {
    if (!ow_has(c, 4)) return 0;
    c->at += 4;
    return ow_load32(c->data + c->at - 4);
}

OW_INLINE uint64_t ow_u64(ow_cursor *c) {
    if (!ow_has(c, 8)) return 0;
    const uint8_t *p = c->data + c->at;
    c->at += 8;
    return (uint64_t)ow_load32(p) << 32 | ow_load32(p + 4);
}

OW_INLINE ow_span ow_take(ow_cursor *c, uint32_t size) {
    ow_span span = {0, 0};
    if (ow_has(c, size)) {
        span.at = (uint32_t)c->at;
        span.size = size;
        c->at += size;
    }
    return span;
}

/* Step over the booleans that open a tight frame, and note where they are. */
OW_INLINE void ow_open_flags(ow_cursor *c) {
    uint32_t size = ow_u8(c);
    if (size == 0xC0) size = ow_u8(c);
    else if (size == 0x80) size = ow_u16(c);
    ow_span flags = ow_take(c, size);
    c->flags_at = flags.at;
    c->flags_end = flags.at + flags.size;
}

/* Takes values, not the cursor, so that a caller's cursor can stay in registers. */
static OW_OUTLINE uint64_t ow_load_flags(const uint8_t *p, uint32_t count) {
    uint64_t flags = OW_NO_FLAGS;
    if (count >= OW_FLAG_BYTES) {
        uint64_t low = p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24;
        uint64_t high = p[3] | p[4] << 8 | p[5] << 16 | (uint32_t)p[6] << 24;
        return flags << 56 | high << 24 | low;
    }
    while (count) flags = flags << 8 | p[--count];
    return flags;
}

OW_INLINE int ow_flag(ow_cursor *c, int tight) {
    if (!tight) return ow_u8(c) != 0;
    if (OW_UNLIKELY(c->flags == OW_NO_FLAGS)) {
        if (c->flags_at >= c->flags_end) {
            c->overrun = 1;
            return 0;
        }
        c->flags = ow_load_flags(c->data + c->flags_at, c->flags_end - c->flags_at);
        c->flags_at += OW_FLAG_BYTES;
    }
    int flag = c->flags & 1;
    c->flags >>= 1;
    return flag;
}

OW_INLINE int64_t ow_long(ow_cursor *c, int tight) {
    if (!tight) return (int64_t)ow_u64(c);
    if (ow_flag(c, 1)) return ow_flag(c, 1) ? (int64_t)ow_u64(c) : (int64_t)ow_u32(c);
    return ow_flag(c, 1) ? ow_u16(c) : 0;
}

OW_INLINE ow_span ow_string(ow_cursor *c, int tight) {
    ow_span null = {0, 0};
    if (!ow_flag(c, tight)) return null;
    if (tight) ow_flag(c, 1); /* "all ASCII": a hint that decoding can't trust */
    return ow_take(c, ow_u16(c));
}

OW_INLINE ow_span ow_bytes(ow_cursor *c, int tight) {
    ow_span null = {0, 0};
    return ow_flag(c, tight) ? ow_take(c, ow_u32(c)) : null;
}

#endif
