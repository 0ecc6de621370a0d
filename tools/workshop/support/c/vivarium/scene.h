// The world `scene`. Include this, and define decide. wit/bot.wit says what each field means.
// These types are laid out as the component model lays out its records, so their order matters.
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
    double width, height;
    uint32_t ticks_per_second;
    double cell_size;
    const Text *kinds;
    int kind_count;
    const Text *actions;
    int action_count;
} Game;

typedef struct {
    uint64_t id;
    uint32_t kind, owner;
    double x, y, vx, vy, size;
    MaybeNumber link;
    MaybeBytes data;
} Body;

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
    Game game;
    uint64_t tick;
    uint32_t me;
    double top_speed;
    MaybeNumber turn;
    const SeatValue *values;
    int value_count;
    Area area;
    const Body *bodies;
    int body_count;
    const Score *scores;
    int score_count;
    const Notice *notices;
    int notice_count;
} View;

typedef struct {
    int column, row;
} BoardCell;

typedef struct {
    const BoardCell *cells;
    int cell_count;
    bool alive;
} Painting;

enum { STEER, ACT, PAINT, LOOK, CUSTOM };

typedef struct {
    uint8_t tag;
    union {
        Vector vector;     // STEER, LOOK
        uint32_t action;   // ACT
        Painting painting; // PAINT
        Bytes custom;      // CUSTOM
    };
} Input;

// Adds an input to the answer, with a copy of what it points to.
void send_input(Input input);

// Called several times a second. The view lasts until it returns; static variables last for the game.
void decide(const View *view);
