"""A snake that heads for elbow room. The rules describe all that it is told."""

import random

from wit_world import exports
from wit_world.exports.duel_player import Board, Direction

DIRECTIONS = [Direction.UP, Direction.RIGHT, Direction.DOWN, Direction.LEFT]


def beside(cell: int, columns: int) -> list[int]:
    """The cells beside `cell`, in the order of DIRECTIONS. A cell is row * columns + column."""
    return [cell - columns, cell + 1, cell + columns, cell - 1]


def room(cell: int, blocked: list[bool], columns: int) -> int:
    """How good it is to move to `cell`. This looks only one step ahead: try counting every cell within reach."""
    return sum(not blocked[near] for near in beside(cell, columns))


class DuelPlayer(exports.DuelPlayer):
    def next_move(self, board: Board) -> Direction:
        columns = board.columns
        blocked = list(board.walls)
        for part in board.me.cells + board.opponent.cells:
            blocked[part.row * columns + part.column] = True

        head = board.me.cells[0]
        options = zip(DIRECTIONS, beside(head.row * columns + head.column, columns), strict=True)
        scores = {direction: room(cell, blocked, columns) for direction, cell in options if not blocked[cell]}
        # Chance settles a tie. The game's seed fixes `random`.
        best = max(scores, key=lambda direction: (scores[direction], random.random()), default=Direction.UP)
        print(f"going {best.name.lower()}")
        return best
