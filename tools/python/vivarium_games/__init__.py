"""A client for Vivarium servers, a reader of their replays, and training environments for their games."""

from .client import Client, VivariumError
from .environments import ParallelEnv, SingleEnv, VectorEnv, parallel_env, single_env, vector_env
from .replays import Replay, read_replay
from .scenes import Body, News, Player, Point, Scene

__all__ = [
    "Body",
    "Client",
    "News",
    "ParallelEnv",
    "Player",
    "Point",
    "Replay",
    "Scene",
    "SingleEnv",
    "VectorEnv",
    "VivariumError",
    "parallel_env",
    "read_replay",
    "single_env",
    "vector_env",
]
