"""Plays Balls until its ball has grown: `python graze.py [URL]`."""

import math
import sys
import time

import vivarium_games

url = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:7700"
with vivarium_games.Client(url).connect("grazer") as client:
    client.join("balls")
    first_mass = 0
    while True:
        time.sleep(1 / 30)
        for news in client.update():
            print(news)
        scene = client.scene()
        if not scene or not scene.own_bodies:
            continue
        first_mass = first_mass or scene.values["mass"]
        if scene.values["mass"] > first_mass:
            print("grew to a mass of", scene.values["mass"])
            break
        me = scene.own_bodies[0]
        ways = [(body.x - me.x, body.y - me.y) for body in scene.bodies if body.kind == "pellet"]
        x, y = min(ways, key=lambda way: math.hypot(*way), default=(0, 0))
        client.steer(x * scene.top_speed, y * scene.top_speed)
