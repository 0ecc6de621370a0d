"""Stands between the host and a bot, so that a failure is told in the bot's own terms.

The build puts the names of the bot's module and class in place of the placeholders below.
"""

import importlib
import traceback
from typing import Any

from wit_world.imports import host

NAME = "CLASS_NAME"
METHOD = "next_move" if NAME in ("DuelPlayer", "TextPlayer") else "decide"
Player: Any = getattr(importlib.import_module("MODULE"), NAME)


def problem_with(answer: object) -> str | None:
    if NAME == "DuelPlayer":
        is_move = getattr(answer, "value", None) in range(4)
        return None if is_move else f"it returned {answer!r}, and a move is Direction.UP, RIGHT, DOWN or LEFT"
    if NAME == "TextPlayer":
        return None if isinstance(answer, int) else f"it returned {answer!r}, and a move is 0, 1, 2 or 3"
    if not isinstance(answer, list):
        return f"it returned {answer!r}, and an answer is a list of inputs, such as []"
    for item in answer:
        if not type(item).__name__.startswith("Input_"):
            return f"it returned the input {item!r}, and an input is made with Input_Steer, Input_Act or the like"
    return None


def watched(player: object, question: object) -> object:
    # The host ends the move at a line of the log that begins with NUL.
    try:
        answer: object = getattr(super(Watched, player), METHOD)(question)
    except MemoryError:
        raise
    except Exception as error:
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        host.log(f"\0trap it raised {type(error).__name__}: {error}")
        raise
    if problem := problem_with(answer):
        host.log(f"\0bad_move {problem}")
    return answer


Watched: Any = type(NAME, (Player,), {METHOD: watched})
globals()[NAME] = Watched
