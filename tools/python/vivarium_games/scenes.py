"""What a client is told. Lengths are in units, and y grows downwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic

from typing_extensions import TypeVar

Point = Sequence[float]
BodyFields = TypeVar("BodyFields", default=dict[str, Any])
SeatFields = TypeVar("SeatFields", default=dict[str, Any])
RoomFields = TypeVar("RoomFields", default=dict[str, Any])


@dataclass(slots=True)
class Body(Generic[BodyFields]):
    """A thing in the world. A field that is secret from this player is absent."""

    id: int
    kind: str
    owner: int | None
    x: float
    y: float
    vx: float
    vy: float
    size: float
    link: int | None
    fields: BodyFields
    data: list[int]
    """The game's own bytes."""
    cells: list[list[int]] | None
    """For a bitmap: the column, the row and the colour number of each lit cell."""


@dataclass(slots=True)
class Player(Generic[SeatFields]):
    """`rank` and `points` are None for a player who is not in the scores."""

    id: int
    name: str
    rank: int | None
    points: int | None
    fields: SeatFields


@dataclass(slots=True)
class Scene(Generic[BodyFields, SeatFields, RoomFields]):
    """What there is to see now. Others are interpolated, and the player's own bodies are predicted."""

    room: str
    tick: int
    me: int
    team: int | None
    turn: int | None
    top_speed: float
    bodies: list[Body[BodyFields]]
    players: dict[int, Player[SeatFields]]
    values: dict[str, int]
    fields: RoomFields
    notices: dict[str, list[int]]
    panel: dict[str, Any] | None
    result: dict[str, Any] | None

    @property
    def own_bodies(self) -> list[Body[BodyFields]]:
        return [body for body in self.bodies if body.owner == self.me]


@dataclass(slots=True)
class News:
    """Something that has happened. docs/clients.md lists the types, and the members that each has."""

    type: str
    sentence: str
    name: str = ""
    text: str = ""
    code: str = ""
    room: str = ""
    channel: str = ""
    to: str | None = None
    tick: int = 0
    player: int | None = None
    killer: int | None = None
    place: int = 0
    status: int = 0
    is_guest: bool = False
    by_bot: bool = False

    def __str__(self) -> str:
        return self.sentence
