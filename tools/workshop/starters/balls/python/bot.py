"""A ball that eats the nearest pellet and runs from larger balls. wit/v2/bot.wit describes all that it is told.

It never hunts, splits or steers round a rock. Try one of those.
"""

import functools
import math

from wit_world import exports
from wit_world.exports.room_player import Body, Input, Input_Steer, Vector, View
from wit_world.imports import host

WARY = 15.0  # A larger ball is a threat once its edge is this near.

get_game = functools.cache(host.get_game)


class RoomPlayer(exports.RoomPlayer):
    def decide(self, view: View) -> list[Input]:
        game = get_game()
        mine = [body for body in view.bodies if body.owner == view.me]
        if not mine:
            return []  # Eaten. A new ball comes soon.
        me = max(mine, key=lambda body: body.size)

        def gap(body: Body) -> float:
            return math.hypot(body.x - me.x, body.y - me.y) - body.size

        ball, pellet = game.kinds.index("ball"), game.kinds.index("pellet")
        threats = [body for body in view.bodies if body.kind == ball and body.size > me.size and gap(body) < WARY]
        pellets = [body for body in view.bodies if body.kind == pellet]
        if threats:
            threat = min(threats, key=gap)
            print(f"tick {view.tick}: running from player {threat.owner}")
            x, y = me.x - threat.x, me.y - threat.y
        elif pellets:
            meal = min(pellets, key=gap)
            print(f"tick {view.tick}: after pellet {meal.id}")
            x, y = meal.x - me.x, meal.y - me.y
        else:
            x, y = game.width / 2 - me.x, game.height / 2 - me.y
        scale = view.top_speed / max(math.hypot(x, y), 0.01)
        return [Input_Steer(Vector(x * scale, y * scale))]
