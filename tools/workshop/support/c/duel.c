#include "vivarium/duel.h"
#include "abi.h"

// A record of up to 16 numbers arrives as one argument for each.
EXPORT("vivarium:bot/duel-player@1.0.0#next-move")
int vivarium_next_move(int rows, int columns, const bool *walls, int wall_count, int step, int grows,
                       const Cell *my_cells, int my_length, const Direction *my_moves, int my_move_count,
                       const Cell *cells, int length, const Direction *moves, int move_count) {
    (void)wall_count;
    Snake me = {my_cells, my_length, my_moves, my_move_count}, opponent = {cells, length, moves, move_count};
    Direction direction = next_move(&(Board){rows, columns, walls, step, grows, me, opponent});
    vivarium_end_call();
    return direction;
}
