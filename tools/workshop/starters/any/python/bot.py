"""A bot for any game: it heads for the nearest body of another kind, and now and then acts or aims a command at it.

wit/v2/bot.wit describes all that it is told. Teach it what the kinds, fields and commands of your game mean.
"""

import functools
import math

from wit_world import exports
from wit_world.exports.room_player import (
    Body,
    Command,
    Field,
    Input,
    Input_Act,
    Input_Command,
    Input_Steer,
    Value,
    Value_Number,
    Value_Point,
    Vector,
    View,
)
from wit_world.imports import host

get_game = functools.cache(host.get_game)


def find_field(fields: list[Field], name: str) -> Value | None:
    return next((field.value for field in fields if field.name == name), None)


def aim_at(goal: Body) -> list[Input]:
    """Makes the first command that takes only a point, if there is one."""
    for command in get_game().commands:
        if len(command.parameters) == 1 and isinstance(command.parameters[0].holds, host.ValueType_Point):
            target = Field(command.parameters[0].name, Value_Point(Vector(goal.x, goal.y)))
            return [Input_Command(Command(command.name, [target]))]
    return []


class RoomPlayer(exports.RoomPlayer):
    def decide(self, view: View) -> list[Input]:
        game = get_game()
        inputs: list[Input] = []
        is_time = view.turn is not None or host.random(10) == 0
        me = next((body for body in view.bodies if body.owner == view.me), None)
        others = [body for body in view.bodies if me and body.kind != me.kind]
        if me and others:
            goal = min(others, key=lambda body: math.hypot(body.x - me.x, body.y - me.y))
            if view.top_speed > 0:
                print(f"tick {view.tick}: after a {game.kinds[goal.kind]}")
                x, y = goal.x - me.x, goal.y - me.y
                scale = view.top_speed / max(math.hypot(x, y), 0.01)
                inputs.append(Input_Steer(Vector(x * scale, y * scale)))
            # Name a field of your own game here. A part of one has a path, such as "health.now".
            health = find_field(me.fields, "health")
            if isinstance(health, Value_Number):
                print(f"my health is {health.value}")
            if is_time:
                inputs += aim_at(goal)
        if game.actions and is_time:
            inputs.append(Input_Act(host.random(len(game.actions))))
        return inputs
