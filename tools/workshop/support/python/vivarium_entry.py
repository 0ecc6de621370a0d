"""Stands between the host and a duel bot, so that a failure is told in the bot's own terms.

The build puts the name of the bot's module in place of the placeholder below.
"""

import importlib
import traceback
from typing import Any

from wit_world.exports.duel_player import Board, Direction
from wit_world.imports import host

Player: Any = importlib.import_module("MODULE").DuelPlayer


class DuelPlayer(Player):  # type: ignore[misc]
    def next_move(self, board: Board) -> Direction:
        # The host ends the move at a line of the log that begins with NUL.
        try:
            move: Direction = super().next_move(board)
        except MemoryError:
            raise
        except Exception as error:
            traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
            host.log(f"\0trap it raised {type(error).__name__}: {error}")
            raise
        if getattr(move, "value", None) not in range(4):
            host.log(f"\0bad_move it returned {move!r}, and a move is Direction.UP, RIGHT, DOWN or LEFT")
        return move
