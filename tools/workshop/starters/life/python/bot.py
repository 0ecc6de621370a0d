"""Plants an R-pentomino on clear ground whenever its bank allows. wit/v2/bot.wit describes all that it is told.

It never saves up for a better seed, moves its camera or aims at a rival. Try one of those.
"""

import random

from wit_world import exports
from wit_world.exports.room_player import BoardCell, Input, Input_Paint, Painting, View

SEED = [(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)]


def live_cells(view: View) -> set[tuple[int, int]]:
    """A body is one cell, or a tile whose data begins with a bit for each cell, row by row."""
    cells = set()
    for body in view.bodies:
        left, top, side = round(body.x - body.size), round(body.y - body.size), round(2 * body.size)
        for place, byte in enumerate((body.data or b"\1")[: (side * side + 7) // 8]):
            for at in range(8 * place, 8 * place + byte.bit_length()):
                if byte >> at % 8 & 1:
                    cells.add((left + at % side, top + at // side))
    return cells


class RoomPlayer(exports.RoomPlayer):
    def decide(self, view: View) -> list[Input]:
        if not any(it.name == "bank" and it.value >= len(SEED) for it in view.values):
            return []
        live = live_cells(view)
        left = random.randint(int(view.area.left), int(view.area.right))
        top = random.randint(int(view.area.top), int(view.area.bottom))
        if any((left + x, top + y) in live for x in range(-2, 5) for y in range(-2, 5)):
            return []  # It tries another place next time.
        print(f"tick {view.tick}: planting at {left}, {top}")
        return [Input_Paint(Painting([BoardCell(left + x, top + y) for x, y in SEED], alive=True))]
