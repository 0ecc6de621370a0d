"""The native batch of games, with the arrays that it writes into and the spaces that describe them."""

import json
import math
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from . import _native

PathLike = str | os.PathLike[str]
Observation = dict[str, NDArray[Any]]
Action = Any

PICTURE_SIDE = 512
_LARGEST = float(np.finfo(np.float32).max)


class Options(TypedDict, total=False):
    """What every environment takes."""

    max_bodies: int
    """How many bodies an agent is shown: its own, and then the nearest. It is 32 unless you say."""
    ticks_per_step: int
    """In a game without turns. Unless you say, an agent acts ten times a second, as a bot does."""
    render_mode: str | None


def load_rules(game: PathLike, rules: Mapping[str, object] | None) -> _native.Rules:
    return _native.Rules(os.fspath(game), json.dumps(dict(rules or {})))


def _action_space(part: dict[str, Any]) -> spaces.Space[Any]:
    if "count" in part:
        return spaces.Discrete(part["count"], start=part["start"])
    return spaces.Box(np.float32(part["low"]), np.float32(part["high"]), (part["size"],), np.float32)


class Batch:
    """Each array has a row for each agent, game by game."""

    def __init__(
        self,
        rules: _native.Rules,
        games: int,
        bots: Sequence[PathLike | None],
        options: Options,
        *,
        rotates: bool = False,
        threads: int = 1,
    ) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"there is no option {min(unknown)!r}; a game's rules go in `rules`")
        if options.get("render_mode") not in (None, "rgb_array"):
            raise ValueError('the only render_mode is "rgb_array"')
        seats = [None if bot is None else os.fspath(bot) for bot in bots]
        max_bodies, ticks_per_step = options.get("max_bodies", 32), options.get("ticks_per_step")
        self.native = _native.Batch(rules, games, seats, rotates, threads, max_bodies, ticks_per_step)
        self.games, self.count = games, games * seats.count(None)
        about = json.loads(self.native.describe())
        self.steps_a_second: float = about["steps_a_second"]
        self._parts = about["action"]
        self._make_observations(about["observation"])
        self.names: dict[str, list[str]] = {
            part["name"]: part["names"] for part in about["observation"] + self._parts if part["names"]
        }
        self.actions = np.zeros((self.count, sum(part.get("size", 1) for part in self._parts)))
        parts = [(part["name"], _action_space(part)) for part in self._parts]
        self.action_space = parts[0][1] if len(parts) == 1 else spaces.Dict(parts)

    def _make_observations(self, parts: list[dict[str, Any]]) -> None:
        def width(is_bytes: bool) -> int:
            return sum(math.prod(part["shape"]) for part in parts if part["is_bytes"] == is_bytes)

        results = np.zeros((self.count, 4))
        self._arrays = (
            np.zeros((self.count, width(True)), np.uint8),
            np.zeros((self.count, width(False)), np.float32),
            results,
        )
        self.rewards, self.outcomes, self.terminations, self.truncations = results.T
        self.observations: Observation = {}
        boxes: list[tuple[str, spaces.Space[Any]]] = []
        rest: dict[bool, NDArray[Any]] = {True: self._arrays[0], False: self._arrays[1]}
        for part in parts:
            name, shape, is_bytes = part["name"], tuple(part["shape"]), part["is_bytes"]
            own, rest[is_bytes] = np.split(rest[is_bytes], [math.prod(shape)], axis=1)
            self.observations[name] = own.reshape(self.count, *shape)
            box = spaces.Box(0, 1, shape, np.uint8) if is_bytes else spaces.Box(-_LARGEST, _LARGEST, shape, np.float32)
            boxes.append((name, box))
        self.observation_space: spaces.Space[Any] = spaces.Dict(boxes)

    def put(self, rows: slice, action: Action) -> None:
        """Takes one action, or for several rows a batch of them."""
        target = self.actions[rows]
        for part in self._parts:
            name, size = part["name"], part.get("size", 1)
            if len(self._parts) > 1 and not (isinstance(action, Mapping) and name in action):
                raise ValueError(f"an action is a dict of {', '.join(part['name'] for part in self._parts)}")
            given = np.asarray(action[name] if len(self._parts) > 1 else action)
            if given.size != len(target) * size:
                raise ValueError(f"the action's `{name}` needs {len(target) * size} numbers, and has {given.size}")
            target[:, :size] = given.reshape(-1, size)
            target = target[:, size:]

    def put_at_random(self, rows: slice, random: np.random.Generator) -> None:
        target = self.actions[rows]
        for part in self._parts:
            size = part.get("size", 1)
            if "count" in part:
                target[:, 0] = part["start"] + random.integers(part["count"], size=len(target))
            else:
                target[:, :size] = random.uniform(part["low"], part["high"], (len(target), size))
            target = target[:, size:]

    def reset(self, seeds: Sequence[int]) -> None:
        self.native.reset(seeds, self._arrays)

    def step(self) -> None:
        self.native.step(self.actions, self._arrays)

    def observation(self, agent: int) -> Observation:
        return {name: rows[agent].copy() for name, rows in self.observations.items()}

    def info(self, agent: int) -> dict[str, Any]:
        """It is empty until the episode has ended."""
        ending = self.native.ending(agent)
        if ending is None:
            return {}
        if ending[1]:
            warnings.warn(f"the game's script has failed {ending[1]}", stacklevel=3)
        return {"outcome": float(self.outcomes[agent]), "reason": ending[0]}

    def save_replay(self, agent: int, path: PathLike) -> None:
        Path(path).write_bytes(self.native.replay(agent))

    def draw(self, agent: int) -> NDArray[np.uint8]:
        pixels = np.frombuffer(self.native.draw(agent, PICTURE_SIDE, PICTURE_SIDE), np.uint8)
        return pixels.reshape(PICTURE_SIDE, PICTURE_SIDE, 4)[:, :, :3].copy()
