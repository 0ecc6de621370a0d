"""Replays as NumPy arrays."""

import json
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from .scenes import News

Table = dict[str, NDArray[Any]]

_WHOLE = {"tick", "id", "kind", "owner", "player", "input"}


@dataclass
class Replay:
    """Each table is its columns by name, as `pandas.DataFrame` takes them. Secret fields are there too."""

    game: str
    room: str
    tick_rate: int
    players: dict[int, str]
    kinds: list[str]
    """What the column `kind` counts through."""
    input_names: list[str]
    """What the column `input` counts through: "steer", or the name of an action or a command."""
    bodies: Table
    """A row for each body in each tick. An `owner` of 0 is nobody."""
    seats: Table
    """A row for each player in each tick. A `score` is NaN for a player who is not among the best ten."""
    rooms: Table
    """A row for each tick."""
    inputs: Table
    """A row for each input, with the tick that it went into. `x` and `y` are NaN unless it has a point or a cell."""
    events: list[News]
    result: dict[str, Any] | None


def _table(numbers: NDArray[np.float64], columns: list[str], fields: list[str]) -> Table:
    names = columns + [f"fields.{name}" for name in fields]
    rows = numbers.reshape(-1, len(names))
    return {
        name: column.astype(np.int64) if name in _WHOLE else column for name, column in zip(names, rows.T, strict=True)
    }


def read_replay(path: str | os.PathLike[str], *, start: int = 0, stop: int | None = None, every: int = 1) -> Replay:
    """Plays a replay from the tick `start` up to `stop`, and keeps the state of each `every`th tick.

    It takes the built-in games, and any game in Luau. A file that is damaged, or does not repeat, raises ValueError.
    """
    text, (bodies, seats, rooms, inputs) = _native.read_replay(path, start, 2**64 - 1 if stop is None else stop, every)
    about = json.loads(text)
    body_fields, seat_fields, room_fields = about.pop("fields")
    about["players"] = dict(about["players"])
    about["events"] = [News(**event) for event in about["events"]]
    return Replay(
        bodies=_table(bodies, ["tick", "id", "kind", "owner", "x", "y", "vx", "vy", "size"], body_fields),
        seats=_table(seats, ["tick", "player", "score"], seat_fields),
        rooms=_table(rooms, ["tick"], room_fields),
        inputs=_table(inputs, ["tick", "player", "input", "x", "y"], []),
        **about,
    )
