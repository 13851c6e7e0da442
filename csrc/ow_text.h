/* Java's modified UTF-8, which writes NUL as C0 80 and an astral character as two surrogates.
 * Text is an array of code points, each `width` (1, 2 or 4) bytes wide, as Python keeps it. */
#ifndef OW_TEXT_H
#define OW_TEXT_H

#include <string.h>

#include "ow_cursor.h"

OW_INLINE uint64_t ow_word(const uint8_t *p) {
    uint64_t word;
    memcpy(&word, p, 8);
    return word;
}

OW_INLINE uint64_t ow_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 32;
}

/* A quick hash for tables in which a collision costs only a miss. */
OW_INLINE uint64_t ow_hash(const uint8_t *p, size_t size) {
    uint64_t hash = size;
    if (size < 8) {
        for (size_t i = 0; i < size; i++) hash = hash << 8 | p[i];
        return ow_mix(0, hash);
    }
    for (size_t i = 0; i + 8 < size; i += 8) hash = (hash << 9 | hash >> 55) + ow_word(p + i);
    return ow_mix(ow_mix(0, hash), ow_word(p + size - 8));
}

OW_INLINE int ow_is_ascii(const uint8_t *p, size_t size) {
    uint64_t seen = 0;
    if (size < 8) {
        for (size_t i = 0; i < size; i++) seen |= p[i];
    } else {
        for (size_t i = 0; i + 8 < size; i += 8) seen |= ow_word(p + i);
        seen |= ow_word(p + size - 8);
    }
    return !(seen & 0x8080808080808080u);
}

static inline uint8_t *ow_put_point(uint8_t *out, uint32_t point) {
    if (point < 0x800) {
        *out++ = (uint8_t)(0xC0 | point >> 6);
    } else {
        if (point < 0x10000) {
            *out++ = (uint8_t)(0xE0 | point >> 12);
        } else {
            *out++ = (uint8_t)(0xF0 | point >> 18);
            *out++ = (uint8_t)(0x80 | (point >> 12 & 0x3F));
        }
        *out++ = (uint8_t)(0x80 | (point >> 6 & 0x3F));
    }
    *out++ = (uint8_t)(0x80 | (point & 0x3F));
    return out;
}

OW_INLINE int ow_is_surrogate(const uint8_t *p, int half) {
    return p[0] == 0xED && (p[1] & 0xF0) == half && (p[2] & 0xC0) == 0x80;
}

/* Rewrite Java's two special forms as standard UTF-8, which is never longer. Returns its size. */
static inline size_t ow_standardize(const uint8_t *p, size_t size, uint8_t *start) {
    const uint8_t *end = p + size;
    uint8_t *out = start;
    while (p < end) {
        if (p[0] != 0xC0 && p[0] != 0xED) {
            *out++ = *p++;
        } else if (p[0] == 0xC0 && end - p >= 2 && p[1] == 0x80) {
            *out++ = 0;
            p += 2;
        } else if (end - p >= 6 && ow_is_surrogate(p, 0xA0) && ow_is_surrogate(p + 3, 0xB0)) {
            uint32_t high = (p[1] & 0x0Fu) << 6 | (p[2] & 0x3Fu);
            uint32_t low = (p[4] & 0x0Fu) << 6 | (p[5] & 0x3Fu);
            out = ow_put_point(out, 0x10000 + (high << 10 | low));
            p += 6;
        } else {
            *out++ = *p++;
        }
    }
    return (size_t)(out - start);
}

OW_INLINE uint32_t ow_point(const void *text, int width, size_t i) {
    if (width == 1) return ((const uint8_t *)text)[i];
    return width == 2 ? ((const uint16_t *)text)[i] : ((const uint32_t *)text)[i];
}

OW_INLINE size_t ow_measure(const void *text, int width, size_t length, int modified) {
    size_t size = length;
    for (size_t i = 0; i < length; i++) {
        uint32_t point = ow_point(text, width, i);
        size += (unsigned)((point >= 0x80) + (point >= 0x800) + (point >= 0x10000) +
                           modified * ((point == 0) + 2 * (point >= 0x10000)));
    }
    return size;
}

/* How many bytes `ow_encode_text` will write. `modified` is 0 or 1. */
static inline size_t ow_text_size(const void *text, int width, size_t length, int modified) {
    if (width == 2) return ow_measure(text, 2, length, modified);
    if (width == 4) return ow_measure(text, 4, length, modified);
    if (ow_is_ascii((const uint8_t *)text, length) && !(modified && memchr(text, 0, length)))
        return length;
    return ow_measure(text, 1, length, modified);
}

static inline void ow_encode_text(const void *text, int width, size_t length, int modified,
                                  uint8_t *out, size_t size) {
    if (width == 1 && size == length) {
        memcpy(out, text, size);
        return;
    }
    for (size_t i = 0; i < length; i++) {
        uint32_t point = ow_point(text, width, i);
        if (point < 0x80 && (point || !modified)) {
            *out++ = (uint8_t)point;
        } else if (point >= 0x10000 && modified) {
            out = ow_put_point(out, 0xD800 + ((point - 0x10000) >> 10));
            out = ow_put_point(out, 0xDC00 + (point & 0x3FF));
        } else {
            out = ow_put_point(out, point);
        }
    }
}

#endif
