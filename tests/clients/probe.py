"""Goes through the behaviours that tests/clients.rs lists."""

import sys
import time
from collections import deque
from collections.abc import Callable

import numpy as np
from lab_game import BodyFields, LabGame, RoomFields, SeatFields

from vivarium_games import Body, News, Scene, VivariumError

client = LabGame(sys.argv[1])
unread: deque[News] = deque()


def until(is_done: Callable[[], object]) -> None:
    while not is_done():
        time.sleep(0.007)
        unread.extend(client.update())


def next_news(type_: str) -> News:
    while True:
        until(lambda: unread)
        if (news := unread.popleft()).type == type_:
            return news


def failure(call: Callable[[], object]) -> VivariumError:
    try:
        call()
    except VivariumError as error:
        return error
    raise AssertionError("it did not fail")


def scene() -> Scene[BodyFields, SeatFields, RoomFields]:
    shown = client.scene()
    assert shown
    return shown


def body(kind: str) -> Body[BodyFields]:
    return next(body for body in scene().bodies if body.kind == kind)


def own() -> SeatFields:
    return scene().players[scene().me].fields


signing_up = client.request("POST", "accounts", {"name": "ada", "password": "correct horse"})
assert not signing_up.done() and client.wait(signing_up)["token"]
print("ok service")
assert failure(lambda: client.wait(client.request("GET", "me"))).code == "unauthenticated"
assert failure(lambda: client.connect("ada", "wrong")).status == 401
print("ok denial")
client.connect("ada", "correct horse", transport="quic", wait=False)
assert next_news("queued").place == 1
print("ok queue")
assert next_news("connected").name == client.name == client.wait(client.request("GET", "me"))["name"] == "ada"
print("ok login")
assert failure(lambda: client.join("nowhere")).code == "no_such_room"
print("ok refusal")
client.join("lab")
until(lambda: len(scene().bodies) == 2)
assert scene().own_bodies[0].kind == "hero"
print("ok room")

game = client.game()
assert game and game["walls"]["rows"][0][0] == "#" and game["walls"]["rows"][11][16] == "."
assert client.wait(client.fetch_art(client.wait(client.fetch_scenery())["pictures"][0])).startswith(b"\x89PNG")
print("ok map")
until(lambda: own() == {"gold": 5, "bag": [], "secret": 42})
assert body("hero").fields["health"]["now"] == 7 and scene().fields["weather"] == "rain"
print("ok fields")
client.command("mark", np.array([1.5, 2]))
until(lambda: body("hero").fields["mark"] == [1.5, 2])
client.command_plan([{"at": (3, 4.5), "note": None}], True)
until(lambda: body("hero").fields["mark"] == [3, 4.5])
assert "amount" in str(failure(lambda: client.command_buy("apple", 99)))
assert failure(lambda: client.command("mark", {"x": 1, "y": 2})).code == "invalid"
client.command_rest()
print("ok commands")
client.command_buy("apple", 2)
event = next_news("event")
client.command_line("buy apple 9")
assert (event.name, event.text, next_news("input_refused").text) == ("bought", "apple", "too dear")
print("ok events")
until(lambda: scene().panel and scene().players[scene().me].points == 2)
client.command_line((scene().panel or {})["buttons"][0]["command"])
until(lambda: own()["gold"] == 2)
print("ok notices")


def steer_anew() -> bool:
    client.steer(19 + scene().tick % 2, 0)
    return body("hero").x != 66


until(steer_anew)
print("ok prediction")
until(lambda: body("comet").x % 1)
print("ok smoothing")
client.say("héllo", "world")
assert next_news("chat").text == "héllo"
print("ok chat")
next_news("reconnecting")
next_news("resumed")
client.command_buy("pear", 1)
until(lambda: own()["gold"] == 1)
print("ok reconnection")
client.close()
