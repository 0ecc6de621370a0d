// Plants an R-pentomino on clear ground whenever its bank allows. vivarium/room.h describes all that it is told.
// It never saves up for a better seed, moves its camera or aims at a rival. Try one of those.
#include "vivarium/room.h"

enum { SEED_CELLS = 5 };
static const BoardCell SEED[SEED_CELLS] = {{1, 0}, {2, 0}, {0, 1}, {1, 1}, {1, 2}};

// A body is one cell, or a tile whose data begins with a bit for each cell, row by row.
static bool lives(const View *view, int column, int row) {
    for (const Body *body = view->bodies; body < view->bodies + view->body_count; body++) {
        int x = column - (int)(body->x - body->size), y = row - (int)(body->y - body->size), side = 2 * body->size;
        if (x < 0 || y < 0 || x >= side || y >= side) continue;
        int at = y * side + x;
        Bytes data = body->data.value;
        return !body->data.present || (at / 8 < data.length && data.bytes[at / 8] >> at % 8 & 1);
    }
    return false;
}

void decide(const View *view) {
    int64_t bank = 0;
    for (int i = 0; i < view->value_count; i++) {
        if (strcmp(view->values[i].name.text, "bank") == 0) bank = view->values[i].value;
    }
    if (bank < SEED_CELLS) return;

    int left = view->area.left + random_below(view->area.right - view->area.left);
    int top = view->area.top + random_below(view->area.bottom - view->area.top);
    for (int y = -2; y < 5; y++) {
        for (int x = -2; x < 5; x++) {
            if (lives(view, left + x, top + y)) return; // It tries another place next time.
        }
    }
    log_line("tick %llu: planting at %d, %d", view->tick, left, top);
    BoardCell cells[SEED_CELLS];
    for (int i = 0; i < SEED_CELLS; i++) cells[i] = (BoardCell){left + SEED[i].column, top + SEED[i].row};
    send_input((Input){PAINT, .painting = {cells, SEED_CELLS, true}});
}
