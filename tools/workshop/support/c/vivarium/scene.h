// The world `scene`. Include this, and define decide. wit/bot.wit says what each field means.
// These types are laid out as the component model lays out its records, so their order matters.
#pragma once

#include "common.h"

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
