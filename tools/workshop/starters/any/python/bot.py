"""A bot for any game: it heads for the nearest body of another kind, and presses an action now and then.

wit/bot.wit describes all that it is told. Teach it what the kinds and actions of your game mean.
"""

import math

from wit_world import exports
from wit_world.exports.scene_player import Input, Input_Act, Input_Steer, Vector, View
from wit_world.imports.host import random


class ScenePlayer(exports.ScenePlayer):
    def decide(self, view: View) -> list[Input]:
        inputs: list[Input] = []
        me = next((body for body in view.bodies if body.owner == view.me), None)
        others = [body for body in view.bodies if me and body.kind != me.kind]
        if me and others and view.top_speed > 0:
            goal = min(others, key=lambda body: math.hypot(body.x - me.x, body.y - me.y))
            print(f"tick {view.tick}: after a {view.game.kinds[goal.kind]}")
            x, y = goal.x - me.x, goal.y - me.y
            scale = view.top_speed / max(math.hypot(x, y), 0.01)
            inputs.append(Input_Steer(Vector(x * scale, y * scale)))
        if view.game.actions and (view.turn is not None or random(10) == 0):
            inputs.append(Input_Act(random(len(view.game.actions))))
        return inputs
