local vivarium = require("./vivarium")

local RUIN = { map = "ruin.tmx" }
local CALM_RUIN = { map = "ruin.tmx", mood = "calm", bounty = 7, respawn_seconds = 2 }

local function happened(room: vivarium.TestRoom, text: string): boolean
	return string.find(table.concat(room:events(), "\n"), text, 1, true) ~= nil
end

--- Seats a player to the left of the first slime, which is the only one that is kept.
local function approach(room: vivarium.TestRoom, distance: number): (vivarium.Player, vivarium.Body, vivarium.Body)
	local ada = room:join("ada")
	local wizard = assert(ada.body)
	local slimes = room:bodies("slime")
	slimes[2]:despawn()
	slimes[3]:despawn()
	wizard.position = slimes[1].position - vector.create(distance, 0, 0)
	return ada, wizard, slimes[1]
end

vivarium.test("slimes sleep while nobody is near", function(room)
	room:join("ada")
	room:run(1)
	assert(room:count("slime") == 3)
	for _, slime in room:bodies("slime") do
		assert(slime.state == "rest" and not slime.woken_by and slime.position == slime.home)
	end
end, RUIN)

vivarium.test("a slime chases, bites and digests", function(room)
	local _, wizard, slime = approach(room, 12)
	room:run(0.2)
	local first_state = slime.state
	assert(first_state == "chase" and slime.is_angry and slime.woken_by == wizard and slime.velocity.x < 0)
	room:run(0.8)
	assert(slime.state == "digest" and not slime.is_angry and slime.state_time < 0.5 and wizard.health.now == 4)
	assert(slime.velocity == vector.zero)
	room:run(1.2)
	assert(wizard.health.now == 3)
end, RUIN)

vivarium.test("a wizard who falls loses half their gold", function(room)
	local ada, wizard = approach(room, 4)
	ada.progress.gold = 9
	wizard.health.now = 1
	room:run(0.5)
	assert(happened(room, "slime") and ada.progress.gold == 4 and wizard.health.now == 5)
	assert(wizard:distance_to(assert(room:object("start")).position) < 10)
end, RUIN)

vivarium.test("a zapped slime pays its bounty, and hatches again", function(room)
	local ada, _, slime = approach(room, 10)
	ada:command(`zap {slime.position.x} {slime.position.y}`)
	assert(not slime.exists and ada.progress.gold == 7 and ada.score == 1 and (room :: any).slain == 1)
	assert(room:count("puff") == 1)
	room:run(1.8)
	assert(room:count("slime") == 0 and room:count("puff") == 0)
	room:run(0.3)
	assert(room:count("slime") == 1)
end, CALM_RUIN)

vivarium.test("a zap needs range and sight", function(room)
	local ada = approach(room, 24)
	ada:command("zap 90 10")
	assert(happened(room, "too far"))
	ada:command("zap 36 10")
	assert(happened(room, "a wall is in the way"))
end, CALM_RUIN)

vivarium.test("a slime's trail says where it was", function(room)
	local ada, _, slime = approach(room, 12)
	room:run()
	local start = slime.position
	local tick = room.tick
	slime:go_to(start + vector.create(12, 0, 0))
	room:run(0.4)
	assert(ada.seen >= room.tick - 1 and slime:position_at(tick) == start)
	assert(#room:near("slime", start, 1) == 0 and room:near("slime", start, 1, tick)[1] == slime)
end, CALM_RUIN)

vivarium.test("a hidden trap catches a slime", function(room)
	local ada, wizard, slime = approach(room, 16)
	ada.pack = { "trap" }
	ada:command("trap")
	local trap = room:bodies("trap")[1]
	assert(trap.setter == ada and trap.team == 1 and trap.hidden == true and #ada.pack == 0)
	wizard.position -= vector.create(8, 0, 0)
	room:run(1.5)
	assert(not slime.exists and not trap.exists and ada.score == 1 and wizard.health.now == 5)
end, RUIN)

vivarium.test("a trap rusts, or goes with its setter", function(room)
	local ada = room:join("ada")
	ada.pack = { "trap", "trap" }
	ada:command("trap")
	room:run(20)
	ada:command("trap")
	room:run(11)
	assert(room:count("trap") == 1)
	ada:leave()
	assert(room:count("trap") == 0)
end, RUIN)

vivarium.test("the map's line has its corners", function(room)
	local points = assert(room:object("patrol")).points
	assert(#points == 3 and points[3] == vector.create(82, 30, 0))
end, RUIN)

vivarium.test("a wizard brings their pack, guild and health down the stairs", function(room)
	local luggage = { pack = { "potion" }, team = 2, health = { now = 3, most = 5 } }
	local ada = room:arrive("ada", luggage, "village")
	assert(ada.pack[1] == "potion" and ada.guild == "Foxes" and assert(ada.body).health.now == 3)
	assert(happened(room, "You have left the village."))
	room:arrive("bob", luggage, "ruin", true)
	assert(happened(room, "The stairs are blocked."))
end, RUIN)
