// A snake that heads for elbow room. vivarium/duel.h describes all that it is told.
#include "vivarium/duel.h"

// The cell beside `cell` in a direction. A cell is row * columns + column.
static int beside(int cell, Direction direction, int columns) {
    const int offsets[] = {[UP] = -columns, [RIGHT] = 1, [DOWN] = columns, [LEFT] = -1};
    return cell + offsets[direction];
}

// How good it is to move to `cell`. This looks only one step ahead: try counting every cell within reach.
static int room(int cell, const bool *blocked, int columns) {
    int count = 0;
    for (Direction direction = UP; direction <= LEFT; direction++) count += !blocked[beside(cell, direction, columns)];
    return count;
}

static void block(const Snake *snake, bool *blocked, int columns) {
    for (int i = 0; i < snake->length; i++) blocked[snake->cells[i].row * columns + snake->cells[i].column] = true;
}

Direction next_move(const Board *board) {
    int columns = board->columns;
    bool blocked[board->rows * columns];
    memcpy(blocked, board->walls, sizeof blocked);
    block(&board->me, blocked, columns);
    block(&board->opponent, blocked, columns);

    Cell head = board->me.cells[0];
    Direction best = UP;
    int best_score = -1;
    for (Direction direction = UP; direction <= LEFT; direction++) {
        int cell = beside(head.row * columns + head.column, direction, columns);
        if (blocked[cell]) continue;
        // Chance settles a tie.
        int score = room(cell, blocked, columns) * 100 + (int)random_below(100);
        if (score > best_score) {
            best = direction;
            best_score = score;
        }
    }
    log_line("going in direction %d", best);
    return best;
}
