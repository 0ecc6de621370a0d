// The types that the worlds `room` and `scene` have in common.
// They are laid out as the component model lays out its records, so the order of their members matters.
#pragma once

#include "base.h"

typedef struct {
    const char *text; // Ends in a zero byte.
    int length;
} Text;

typedef struct {
    const uint8_t *bytes;
    int length;
} Bytes;

typedef struct {
    bool present;
    uint64_t value;
} MaybeNumber;

typedef struct {
    bool present;
    Bytes value;
} MaybeBytes;

typedef struct {
    double x, y;
} Vector;

typedef struct {
    double left, top, right, bottom;
} Area;

typedef struct {
    Text name;
    int64_t value;
} SeatValue;

typedef struct {
    uint32_t player;
    int64_t points;
} Score;

typedef struct {
    uint32_t key;
    Bytes data;
} Notice;

typedef struct {
    int column, row;
} BoardCell;

typedef struct {
    const BoardCell *cells;
    int cell_count;
    bool alive;
} Painting;
