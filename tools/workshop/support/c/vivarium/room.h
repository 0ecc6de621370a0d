// The world `room`. Include this, and define decide. wit/v2/bot.wit says what each member means.
// These types are laid out as the component model lays out its records, so the order of their members matters.
#pragma once

#include "common.h"

typedef struct {
    int64_t least, most;
} Bounds;

enum {
    HOLDS_NUMBER,
    HOLDS_FLAG,
    HOLDS_CHOICE,
    HOLDS_TEXT,
    HOLDS_POINT,
    HOLDS_BODY,
    HOLDS_PLAYER,
    HOLDS_ITEMS,
    HOLDS_PARTS
};

typedef struct {
    uint8_t tag;
    union {
        Bounds bounds; // HOLDS_NUMBER, HOLDS_TEXT, HOLDS_ITEMS
        struct {
            const Text *names;
            int count;
        } choice; // HOLDS_CHOICE
    };
} ValueType;

typedef struct {
    Text name;
    ValueType holds;
    bool is_optional;
} Declaration;

typedef struct {
    Text name;
    const Declaration *parameters;
    int parameter_count;
    bool is_for_panels;
} CommandType;

typedef struct {
    double tile_width, tile_height;
    int columns, rows;
    Bytes solid;
} Walls;

typedef struct {
    Text name;
    double width, height;
    uint32_t ticks_per_second;
    double cell_size;
    const Text *kinds;
    int kind_count;
    const Text *actions;
    int action_count;
    const CommandType *commands;
    int command_count;
    const Declaration *body_fields;
    int body_field_count;
    const Declaration *seat_fields;
    int seat_field_count;
    const Declaration *room_fields;
    int room_field_count;
    struct {
        bool present;
        Walls value;
    } walls;
} Game;

enum { NUMBER, FLAG, TEXT, POINT, BODY, PLAYER };

typedef struct {
    uint8_t tag;
    union {
        int64_t number;
        bool flag;
        Text text;
        Vector point;
        uint64_t body;
        uint32_t player;
    };
} Value;

typedef struct {
    Text name;
    Value value;
} Field;

typedef struct {
    const Field *items;
    int count;
} Fields;

typedef struct {
    uint64_t id;
    uint32_t kind, owner;
    double x, y, vx, vy, size;
    MaybeNumber link;
    MaybeBytes data;
    Fields fields;
} Body;

typedef struct {
    uint32_t player;
    Fields fields;
} Seat;

typedef struct {
    uint32_t number;
    Text label;
    struct {
        bool present;
        Text value;
    } command;
} Button;

typedef struct {
    Text label;
    struct {
        bool present;
        int64_t value;
    } number;
    const Button *buttons;
    int button_count;
} Row;

typedef struct {
    Text title, text;
    const Row *rows;
    int row_count;
    const Button *buttons;
    int button_count;
} Panel;

typedef struct {
    uint64_t tick;
    uint32_t me;
    struct {
        bool present;
        uint32_t value;
    } team;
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
    Fields seat_fields, room_fields;
    const Seat *other_seats;
    int other_seat_count;
    struct {
        bool present;
        Panel value;
    } panel;
    bool lacks_fields;
} View;

typedef struct {
    Text name;
    Fields arguments;
} Command;

enum { STEER, ACT, PAINT, LOOK, CUSTOM, COMMAND, LINE, PRESS };

typedef struct {
    uint8_t tag;
    union {
        Vector vector;     // STEER, LOOK
        uint32_t action;   // ACT
        Painting painting; // PAINT
        Bytes custom;      // CUSTOM
        Command command;   // COMMAND
        Text line;         // LINE
        uint32_t button;   // PRESS
    };
} Input;

static inline Text text_of(const char *text) { return (Text){text, (int)strlen(text)}; }

// Describes the game. Only the first call costs much fuel, and the result lasts for the game.
const Game *get_game(void);

// The value at a path such as "health.now", or NULL if there is none.
const Value *find_field(Fields fields, const char *name);

// Adds an input to the answer, with a copy of what it points to.
void send_input(Input input);

// Called several times a second. The view lasts until it returns; static variables last for the game.
void decide(const View *view);
