// Plays the policy that train_duel.py has learnt, always by its likeliest move. That script writes weights.h.
#include "vivarium/duel.h"
#include "weights.h"

enum { SIDE = 2 * REACH + 1, CELLS = SIDE * SIDE };

// Notes a cell in one of the two planes round the head, if it is within reach.
static void mark(bool *plane, Cell head, int row, int column) {
    int y = row - head.row + REACH, x = column - head.column + REACH;
    if (x >= 0 && x < SIDE && y >= 0 && y < SIDE) plane[y * SIDE + x] = true;
}

Direction next_move(const Board *board) {
    bool seen[2 * CELLS] = {0};
    Cell head = board->me.cells[0];
    for (int cell = 0; cell < board->rows * board->columns; cell++) {
        if (board->walls[cell]) mark(seen, head, cell / board->columns, cell % board->columns);
    }
    const Snake *snakes[] = {&board->me, &board->opponent};
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < snakes[side]->length; i++) mark(seen, head, snakes[side]->cells[i].row, snakes[side]->cells[i].column);
    }
    mark(seen + CELLS, head, board->opponent.cells[0].row, board->opponent.cells[0].column);

    const int beside[] = {[UP] = -SIDE, [RIGHT] = 1, [DOWN] = SIDE, [LEFT] = -1};
    float logits[4];
    for (int move = 0; move < 4; move++) logits[move] = -30 * seen[CELLS / 2 + beside[move]];
    for (int unit = 0; unit < HIDDEN; unit++) {
        float sum = BIAS[unit];
        for (int input = 0; input < 2 * CELLS; input++) sum += seen[input] * FIRST[input * HIDDEN + unit];
        for (int move = 0; move < 4 && sum > 0; move++) logits[move] += sum * SECOND[unit * 5 + move];
    }
    Direction best = UP;
    for (Direction move = RIGHT; move <= LEFT; move++) best = logits[move] > logits[best] ? move : best;
    return best;
}
