"""Training environments for any game, on the rules that its server runs. docs/training.md describes their spaces."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import gymnasium
import numpy as np
import pettingzoo  # type: ignore[import-untyped]
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ._batch import Action, Batch, Observation, Options, PathLike, load_rules

Rules = Mapping[str, object] | None
Info = dict[str, Any]


def _draw_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**53))


def _metadata(batch: Batch) -> dict[str, Any]:
    return {"render_modes": ["rgb_array"], "render_fps": batch.steps_a_second}


class ParallelEnv(pettingzoo.ParallelEnv[str, Observation, Action]):  # type: ignore[misc]
    """One game, in PettingZoo's parallel API. The agent in the first seat is "player_0"."""

    def __init__(
        self,
        game: PathLike,
        rules: Rules = None,
        *,
        bots: Mapping[int, PathLike] | None = None,
        **options: Unpack[Options],
    ) -> None:
        """`game` is a name or a folder. `bots` puts a house bot or a .wasm file in seats, which count from 0."""
        loaded, bots = load_rules(game, rules), bots or {}
        seats = range(loaded.seats())
        if any(seat not in seats for seat in bots):
            raise ValueError(f"the game's seats are 0 to {seats[-1]}")
        self._batch = Batch(loaded, 1, [bots.get(seat) for seat in seats], options)
        self._random = np.random.default_rng()
        self.metadata = {"name": f"vivarium_{os.path.basename(game)}", **_metadata(self._batch)}
        self.render_mode = options.get("render_mode")
        self.names = self._batch.names
        self.possible_agents = [f"player_{seat}" for seat in seats if seat not in bots]
        self.agents: list[str] = []
        self.observation_spaces = {
            agent: copy.deepcopy(self._batch.observation_space) for agent in self.possible_agents
        }
        self.action_spaces = {agent: copy.deepcopy(self._batch.action_space) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Info | None = None
    ) -> tuple[dict[str, Observation], dict[str, Info]]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self._batch.reset([_draw_seed(self._random) if seed is None else seed])
        self.agents = self.possible_agents[:]
        observations = {agent: self._batch.observation(row) for row, agent in enumerate(self.agents)}
        return observations, {agent: {} for agent in self.agents}

    def step(
        self, actions: dict[str, Action]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        batch, rows = self._batch, list(enumerate(self.agents))
        if not rows:
            raise ValueError("there is no episode under way: call reset")
        for row, agent in rows:
            if agent not in actions:
                raise ValueError(f"there is no action for {agent}")
            batch.put(slice(row, row + 1), actions[agent])
        batch.step()
        if batch.terminations[0] or batch.truncations[0]:
            self.agents = []
        return (
            {agent: batch.observation(row) for row, agent in rows},
            {agent: float(batch.rewards[row]) for row, agent in rows},
            {agent: bool(batch.terminations[row]) for row, agent in rows},
            {agent: bool(batch.truncations[row]) for row, agent in rows},
            {agent: batch.info(row) for row, agent in rows},
        )

    def render(self) -> NDArray[np.uint8]:
        """What the first agent sees."""
        return self._batch.draw(0)

    def save_replay(self, path: PathLike) -> None:
        """Writes the present episode, as far as it has come."""
        self._batch.save_replay(0, path)


class SingleEnv(gymnasium.Env[Observation, Action]):
    """One agent among bots, in Gymnasium's plain API. Each episode's seed chooses its seat."""

    metadata = {"render_modes": ["rgb_array"]}

    def __init__(self, game: PathLike, rules: Rules = None, *, opponent: PathLike, **options: Unpack[Options]) -> None:
        """`opponent` is a house bot or a .wasm file. It takes every other seat."""
        loaded = load_rules(game, rules)
        self._batch = Batch(loaded, 1, [None, *[opponent] * (loaded.seats() - 1)], options, rotates=True)
        self._is_over = True
        self.metadata = _metadata(self._batch)
        self.render_mode = options.get("render_mode")
        self.names = self._batch.names
        self.observation_space, self.action_space = self._batch.observation_space, self._batch.action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._batch.reset([_draw_seed(self.np_random) if seed is None else seed])
        self._is_over = False
        return self._batch.observation(0), {}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        batch = self._batch
        if self._is_over:
            raise ValueError("there is no episode under way: call reset")
        batch.put(slice(1), action)
        batch.step()
        terminated, truncated = bool(batch.terminations[0]), bool(batch.truncations[0])
        self._is_over = terminated or truncated
        return batch.observation(0), float(batch.rewards[0]), terminated, truncated, batch.info(0)

    def render(self) -> Any:  # noqa: ANN401
        return self._batch.draw(0) if self.render_mode else None

    def save_replay(self, path: PathLike) -> None:
        """Writes the present episode, as far as it has come."""
        self._batch.save_replay(0, path)


class VectorEnv(gymnasium.vector.VectorEnv[Observation, Action, NDArray[Any]]):
    """Many agents, in Gymnasium's vector API. After an episode's last step, the next step begins another."""

    def __init__(
        self,
        game: PathLike,
        num_envs: int,
        rules: Rules = None,
        *,
        opponent: PathLike | None = None,
        threads: int | None = None,
        copy: bool = True,
        **options: Unpack[Options],
    ) -> None:
        """With an `opponent`, each agent has a game of its own, in which that bot takes the other seats.

        With none, agents play each other: the first ones share a game, and so on. Seats that are left over act at
        random. Without `copy`, each step gives the same arrays of observations, which the next step overwrites.
        """
        if num_envs < 1:
            raise ValueError("num_envs must be at least 1")
        loaded = load_rules(game, rules)
        bots = [None, *[opponent] * (loaded.seats() - 1)]
        games = -(-num_envs // bots.count(None))
        threads = min(os.cpu_count() or 1, 64) if threads is None else threads
        self._batch = Batch(loaded, games, bots, options, rotates=opponent is not None, threads=threads)
        self._observations = {name: rows[:num_envs] for name, rows in self._batch.observations.items()}
        self.num_envs, self.copy = num_envs, copy
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, **_metadata(self._batch)}
        self.render_mode = options.get("render_mode")
        self.names = self._batch.names
        self.single_observation_space, self.single_action_space = (
            self._batch.observation_space,
            self._batch.action_space,
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def _observe(self) -> Observation:
        return {name: rows.copy() if self.copy else rows for name, rows in self._observations.items()}

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """The games get the seeds `seed`, `seed + 1` and so on, or those of a list that has one for each game."""
        games = self._batch.games
        if seed is None:
            seeds = [_draw_seed(self.np_random) for _ in range(games)]
        else:
            seeds = [
                int(each) for each in (np.arange(games, dtype=object) + seed if np.ndim(seed) == 0 else np.ravel(seed))
            ]
            if len(seeds) != games:
                raise ValueError(f"there are {games} games, and {len(seeds)} seeds")
            super().reset(seed=seeds[0])
        self._batch.reset(seeds)
        return self._observe(), {}

    def step(self, actions: Action) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        batch, count = self._batch, self.num_envs
        batch.put(slice(count), actions)
        if count < batch.count:
            batch.put_at_random(slice(count, None), self.np_random)
        batch.step()
        terminations, truncations = batch.terminations[:count] != 0, batch.truncations[:count] != 0
        infos = {"outcome": batch.outcomes[:count].copy(), "_outcome": terminations | truncations}
        return self._observe(), batch.rewards[:count].copy(), terminations, truncations, infos

    def render(self) -> Any:  # noqa: ANN401
        """What each agent sees."""
        return tuple(self._batch.draw(agent) for agent in range(self.num_envs))

    def episode_seed(self, index: int) -> int:
        """The seed of an agent's present episode."""
        return self._batch.native.seed(index)

    def save_replay(self, index: int, path: PathLike) -> None:
        """Writes an agent's present episode, as far as it has come."""
        self._batch.save_replay(index, path)


parallel_env = ParallelEnv
single_env = SingleEnv
vector_env = VectorEnv
