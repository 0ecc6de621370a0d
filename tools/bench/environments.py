#!/usr/bin/env python3
"""Agent-steps for each second of processor time: the duel's vector environment, beside EnvPool's CartPole.

It needs the packages vivarium-games and envpool. Actions are random, and are drawn before the clock starts.
"""

import importlib
import time
from typing import Any

import numpy as np
import vivarium_games

AGENTS = 256
SECONDS = 4
GOAL = 200_000


def measure(name: str, env: Any, choices: int) -> float:  # noqa: ANN401
    actions = np.random.default_rng(0).integers(choices, size=(1024, AGENTS), dtype=np.int32)
    env.reset()
    steps = ends = 0
    began, began_wall = time.process_time(), time.perf_counter()
    while time.perf_counter() < began_wall + SECONDS:
        _, _, terminated, truncated, _ = env.step(actions[steps % len(actions)])
        steps += 1
        ends += int(np.count_nonzero(terminated | truncated))
    rate = steps * AGENTS / (time.process_time() - began)
    wall_rate, length = steps * AGENTS / SECONDS, steps * AGENTS / ends
    print(f"{name:32} {rate:9,.0f} a CPU second {wall_rate:9,.0f} a second {length:5.1f} an episode")
    return rate


class Careful:
    """Turns each move to the first free cell from it, so that episodes last as those of a trained policy do."""

    def __init__(self, env: vivarium_games.VectorEnv) -> None:
        self.env = env

    def reset(self) -> None:
        self.board = self.env.reset(seed=0)[0]["board"]

    def step(self, wanted: np.ndarray) -> tuple[Any, ...]:
        columns = self.board.shape[3]
        cells = self.board.reshape(AGENTS, self.board.shape[1], -1)
        heads = ((cells[:, 1] | cells[:, 3]) & cells[:, -1]).argmax(axis=1)
        moves = (wanted[:, None] + np.arange(4)) % 4
        beside = (heads[:, None] + np.array([-columns, 1, columns, -1])[moves]) % cells.shape[2]
        rows = np.arange(AGENTS)
        return self.env.step(moves[rows, cells[rows[:, None], :, beside].any(axis=2).argmin(axis=1)])


def duel(threads: int, opponent: str | None = None) -> vivarium_games.VectorEnv:
    return vivarium_games.vector_env("snake", AGENTS, opponent=opponent, threads=threads, copy=False)


measure(
    "CartPole, EnvPool",
    importlib.import_module("envpool").make_gymnasium("CartPole-v1", num_envs=AGENTS, num_threads=1),
    2,
)
rates = [measure("duel, any move", duel(1), 4), measure("duel, any free cell", Careful(duel(1)), 4)]
measure("duel, any free cell, 2 threads", Careful(duel(2)), 4)
measure("duel, against a wasm bot", Careful(duel(1, "random")), 4)
print("MISSED" if min(rates) < GOAL else "met", f"the goal of {GOAL:,} duel agent-steps a CPU second")
