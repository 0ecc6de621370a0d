"""Trains a duel policy against `random` with NumPy alone, and writes it as a bot in C: `python train_duel.py FOLDER`.

The policy sees the cells round its head. It is an actor and a critic that share one hidden layer. See docs/training.md.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vivarium_games

Array = NDArray[Any]
REACH, HIDDEN, GAMES, HORIZON, DISCOUNT, TRACE = 3, 128, 128, 8, 0.99, 0.9
SIDE = 2 * REACH + 1
UPDATES = int(sys.argv[2]) if len(sys.argv) > 2 else 1500
random = np.random.default_rng(1)


def features(board: Array) -> Array:
    """Whether each cell round the head is blocked; and the same for the opponent's head. The last channel is `mine`."""
    heads, mine = board[:, 1] | board[:, 3], board[:, -1]
    planes = np.stack([board[:, :-1].any(axis=1), heads > mine], axis=1)
    padded = np.pad(planes, [(0, 0), (0, 0), (REACH, REACH), (REACH, REACH)])
    rows, columns = np.divmod((heads & mine).reshape(len(board), -1).argmax(axis=1), board.shape[3])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (SIDE, SIDE), axis=(2, 3))
    return windows[np.arange(len(board)), :, rows, columns].reshape(len(board), -1).astype(np.float32)


def forward(seen: Array) -> tuple[Array, Array, Array]:
    """Gives the hidden layer, the chance of each move, and the value. A move into a blocked cell has no chance."""
    hidden = np.maximum(seen @ weights[0] + weights[1], 0)
    out = hidden @ weights[2]
    logits = out[:, :4] - 30 * seen[:, SIDE * SIDE // 2 + np.array([-SIDE, 1, SIDE, -1])]
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    return hidden, chances / chances.sum(axis=1, keepdims=True), out[:, 4]


def learn(seen: Array, moves: Array, returns: Array, update: int) -> None:
    """One step of Adam on the policy's gradient, its entropy and the critic's error."""
    hidden, chances, values = forward(seen)
    advantages = (returns - values)[:, None]
    logs = np.log(chances + 1e-9)
    entropy = -chances * (logs - (chances * logs).sum(axis=1, keepdims=True))
    out = np.hstack([advantages * (np.eye(4)[moves] - chances) + 0.002 * entropy, 0.25 * advantages]).astype(np.float32)
    back = out @ weights[2].T * (hidden > 0)
    gradients = [seen.T @ back, back.sum(axis=0), hidden.T @ out]
    for weight, mean, square, gradient in zip(weights, means, squares, gradients, strict=True):
        mean += 0.1 * (gradient - mean)
        square += max(0.01, 1 / (update + 1)) * (gradient**2 - square)
        weight += 0.003 * (1 - update / UPDATES) * mean / (np.sqrt(square) + 1e-6)


shapes = [((2 * SIDE * SIDE, HIDDEN), 0.1), ((HIDDEN,), 0.0), ((HIDDEN, 5), 0.01)]
weights = [random.normal(0, spread, shape).astype(np.float32) for shape, spread in shapes]
means, squares = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
env = vivarium_games.vector_env("snake", GAMES, opponent="random", copy=False)
seen, ended = features(env.reset(seed=1)[0]["board"]), np.zeros(GAMES, bool)
outcomes: list[float] = []
for update in range(UPDATES):
    steps: list[tuple[Array, ...]] = []
    for _ in range(HORIZON):
        chances, values = forward(seen)[1:]
        moves: Array = (chances.cumsum(axis=1)[:, :3] < random.random((GAMES, 1))).sum(axis=1)
        observations, rewards, terminated, truncated, infos = env.step(moves)
        # The step after an episode's end only begins the next, so there is nothing to learn from it.
        steps.append((seen, moves, values, rewards, terminated | truncated, ~ended))
        seen, ended = features(observations["board"]), terminated | truncated
        outcomes.extend(infos["outcome"][ended])
    later = next_values = forward(seen)[2]
    lessons = []
    for before, moves, values, rewards, is_last, counts in reversed(steps):
        later, next_values = rewards + DISCOUNT * ~is_last * (TRACE * later + (1 - TRACE) * next_values), values
        lessons.append((before[counts], moves[counts], later[counts]))
    seen_all, moves_all, returns_all = (np.concatenate(column) for column in zip(*lessons, strict=True))
    learn(seen_all, moves_all, returns_all, update)
    if update % 100 == 99:
        print(f"update {update + 1}: won {np.mean(np.array(outcomes) > 0):.0%} of {len(outcomes)} games", flush=True)
        outcomes.clear()

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
named = zip(["FIRST", "BIAS", "SECOND"], weights, strict=True)
tables = [f"static const float {name}[] = {{{', '.join(f'{x:.6g}' for x in weight.flat)}}};" for name, weight in named]
(folder / "weights.h").write_text("\n".join([f"enum {{ REACH = {REACH}, HIDDEN = {HIDDEN} }};", *tables, ""]))
(folder / "bot.c").write_text(Path(__file__).with_name("policy.c").read_text())
print(f"now run: vivarium match {folder} random --games 1000, and vivarium bot push {folder}")
