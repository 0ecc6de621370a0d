"""One user's connection to a server."""

import json
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Generic, Literal, Self, TypeVar

from . import _native
from .scenes import Body, BodyFields, News, Player, RoomFields, Scene, SeatFields

T = TypeVar("T")

_POLL_SECONDS = 0.002
# News that nobody takes is dropped, oldest first, past this much.
_MAX_NEWS = 4096


class VivariumError(Exception):
    """A call has failed. A refusal has a `code`, such as "room_full", and one over HTTP has a `status` too."""

    def __init__(self, text: str, code: str = "", status: int = 0) -> None:
        super().__init__(text)
        self.code = code
        self.status = status


def _error_of(news: dict[str, Any]) -> VivariumError:
    return VivariumError(news["text"], news["code"], news.get("status", 0))


@contextmanager
def _checked() -> Iterator[None]:
    try:
        yield
    except _native.Failure as failure:
        raise _error_of(json.loads(str(failure))) from None


def _to_json(value: object) -> str:
    """NumPy's arrays and numbers become lists and plain numbers."""

    def plain(other: Any) -> object:  # noqa: ANN401
        if not hasattr(other, "tolist"):
            raise TypeError(f"a {type(other).__name__} cannot be sent")
        return other.tolist()

    return json.dumps(value, default=plain, allow_nan=False)


class Client(Generic[BodyFields, SeatFields, RoomFields]):
    """Call `update` each frame, and at least once a second. Use a client from one thread at a time."""

    def __init__(self, url: str) -> None:
        """Makes a client that is not connected. It can call the service already."""
        with _checked():
            self._driver = _native.Driver(url)
        self.name = ""
        self._news: deque[News] = deque(maxlen=_MAX_NEWS)
        self._calls: dict[int, tuple[Future[Any], Callable[[bytes], object]]] = {}
        self._ending: VivariumError | None = None
        self._refusal: VivariumError | None = None
        self._has_connected = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def token(self) -> str | None:
        """The login token that calls are made with. Set it before `connect` to connect as its holder."""
        return self._driver.token()

    @token.setter
    def token(self, token: str | None) -> None:
        self._driver.set_token(token or "")

    def connect(
        self,
        name: str = "",
        password: str = "",
        *,
        version: str = "",
        transport: Literal["udp", "quic", "ws"] = "udp",
        reconnect_seconds: float = 60,
        wait: bool = True,
    ) -> Self:
        """Logs in, as a guest unless there is a password or a token. On a full server it waits its turn.

        Without `wait` it returns at once, and the news has "queued", and "connected" or "closed".
        """
        with _checked():
            self._driver.start(name, password, version, transport, reconnect_seconds, wait)
        self._ending, self._has_connected = None, False
        if wait:
            self._wait_until(lambda: self._has_connected)
        return self

    def join(self, room: str, *, watch: bool = False, wait: bool = True) -> None:
        """Takes a seat. Without `wait` it returns at once, and the news has "joined" or "refused"."""
        with _checked():
            self._driver.join(room, watch)
        self._refusal = None
        if wait:
            self._wait_until(lambda: not self._driver.is_waiting())
            if self._refusal:
                raise self._refusal

    def leave(self) -> None:
        """Gives up the seat, and stays connected."""
        with _checked():
            self._driver.leave()

    def close(self) -> None:
        """Gives up the seat and the connection. It blocks for up to a second."""
        self._driver.close()

    def _poll(self) -> None:
        for text, body in self._driver.poll():
            news = json.loads(text)
            match news["type"]:
                case "answer":
                    self._answer(news, body)
                    continue
                case "connected":
                    self.name, self._has_connected = news["name"], True
                case "refused":
                    self._refusal = _error_of(news)
                case "closed":
                    self._ending = _error_of(news)
            self._news.append(News(**news))

    def _answer(self, news: dict[str, Any], body: bytes) -> None:
        future, read = self._calls.pop(news["id"])
        try:
            if not news["ok"]:
                raise _error_of(news)
            answer = read(body)
        except (VivariumError, ValueError) as error:
            future.set_exception(error)
        else:
            future.set_result(answer)

    def _wait_until(self, is_done: Callable[[], bool]) -> None:
        while not is_done():
            if self._ending:
                raise self._ending
            time.sleep(_POLL_SECONDS)
            self._poll()

    def update(self) -> list[News]:
        """Receives and sends, and gives the news. It never blocks. It reconnects by itself, so an error is final."""
        self._poll()
        if self._ending and not self._news:
            raise self._ending
        news = list(self._news)
        self._news.clear()
        return news

    def scene(self) -> Scene[BodyFields, SeatFields, RoomFields] | None:
        """What there is to see now, if the client has a seat."""
        scene = json.loads(self._driver.scene() or "null")
        if scene is None:
            return None
        scene["bodies"] = [Body(**body) for body in scene["bodies"]]
        scene["players"] = {player["id"]: Player(**player) for player in scene["players"]}
        return Scene(**scene)

    def game(self) -> dict[str, Any] | None:
        """The room's kinds, commands, walls and art, which stay the same until the game is reloaded."""
        game: dict[str, Any] | None = json.loads(self._driver.game() or "null")
        return game

    def health(self) -> dict[str, float]:
        """The `round_trip` and the `delay` in seconds, and the `loss`. They are measured while scenes are asked for."""
        with _checked():
            health: dict[str, float] = json.loads(self._driver.health())
        return health

    def _send(self, kind: str, name: str = "", value: object = None) -> None:
        with _checked():
            self._driver.send(kind, name, _to_json(value))

    def steer(self, x: float, y: float) -> None:
        """Asks for this velocity, in units a second."""
        self._send("steer", value=(x, y))

    def look(self, x: float, y: float) -> None:
        """Moves a free camera."""
        self._send("look", value=(x, y))

    def act(self, action: str) -> None:
        """In a game of turns, it is for the turn that is open."""
        self._send("act", action)

    def command(self, name: str, arguments: object = None) -> None:
        """A wrong argument raises an error. If the game refuses the command, the news has "input_refused"."""
        self._send("command", name, arguments)

    def command_line(self, line: str) -> None:
        """Sends a command as it is typed, such as "buy apple 2", or as a panel's button holds it."""
        self._send("line", line)

    def paint(self, cells: Iterable[tuple[int, int]], alive: bool = True) -> None:
        """Sets or clears cells of a board, each as column and row."""
        self._send("paint" if alive else "erase", value=list(cells))

    def set(self, setting: str, value: int) -> None:
        """For a host: gives one of the game's settings this value."""
        self._send("set", setting, value)

    def send_bytes(self, data: bytes) -> None:
        """Sends bytes whose meaning is the game's, in a game that declares no commands."""
        self._send("bytes", value=list(data))

    def say(self, text: str, channel: str = "room", to: str = "") -> None:
        """The channels are "room", "world", "party", "guild", and "private", which needs a name to be `to`."""
        with _checked():
            self._driver.say(text, channel, to)

    def _call(self, begin: Callable[[], int], read: Callable[[bytes], T]) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        with _checked():
            self._calls[begin()] = (future, read)
        return future

    def request(self, method: str, path: str, body: object = None) -> Future[Any]:
        """Calls a route under /api/v1/, such as `request("GET", "friends")`, and does not block.

        The future is completed in the course of `update` or `wait`, so call its `result` only once it is done.
        """
        text = "" if body is None else _to_json(body)
        return self._call(lambda: self._driver.request(method, path, text), lambda answer: json.loads(answer or "null"))

    def fetch_art(self, id: str) -> Future[bytes]:
        """Like `request`, for a PNG file whose id is from `game` or from the scenery."""
        return self._call(lambda: self._driver.fetch_art(id), bytes)

    def fetch_scenery(self) -> Future[dict[str, Any]]:
        """Like `request`, for the layers of the room's map."""
        return self._call(self._driver.fetch_scenery, json.loads)

    def wait(self, future: Future[T]) -> T:
        """Keeps the connection going until a call is answered, and gives the answer."""
        while not future.done():
            time.sleep(_POLL_SECONDS)
            self._poll()
        return future.result()
