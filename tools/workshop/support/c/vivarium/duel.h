// The world `duel`. Include this, and define next_move.
#pragma once

#include "base.h"

// UP is towards row 0, and LEFT towards column 0.
typedef uint8_t Direction;
enum { UP, RIGHT, DOWN, LEFT };

typedef struct {
    int row, column;
} Cell;

typedef struct {
    const Cell *cells; // Head first.
    int length;
    const Direction *moves; // Its moves so far, oldest first.
    int move_count;
} Snake;

typedef struct {
    int rows, columns;
    const bool *walls; // A cell is at row * columns + column. The whole edge is wall.
    int step;          // The step to play, from 1.
    bool grows;        // If not, both tails move on in this step, and their cells are safe to enter.
    Snake me, opponent;
} Board;

// Called once a step. The board lasts until it returns; static variables last for the game.
Direction next_move(const Board *board);
