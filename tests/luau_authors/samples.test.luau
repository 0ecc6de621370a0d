--!strict
-- Tests of the game that docs/luau.md builds, which run the samples that its own test does not.
local vivarium = require("./vivarium")

local NO_COINS = { coins = 0 }
local MIDDLE = vector.create(66, 46, 0)

local function begin(room: vivarium.TestRoom, gold: number): (vivarium.Player, vivarium.Body, vivarium.Body)
	local ada = room:join("ada")
	local wizard = assert(ada.body)
	wizard.position = MIDDLE
	ada.gold = gold
	return ada, wizard, room:spawn("slime", MIDDLE + vector.create(9, 0, 0))
end

vivarium.test("a bomb is hidden, and goes off", function(room)
	local ada, _, slime = begin(room, 1)
	ada:command("bomb")
	ada:command("bomb")
	assert(room:count("bomb") == 1 and room:bodies("bomb")[1].hidden and ada.gold == 0)
	room:run(2)
	assert(not slime.exists and room:count("bomb") == 0)
end, NO_COINS)

vivarium.test("a slime bites, and more come", function(room)
	local _, wizard = begin(room, 0)
	room:run(2)
	assert(wizard.health == 4)
	room:run(1.5)
	assert(room:count("slime") == 2)
end, NO_COINS)

vivarium.test("a zap is counted", function(room)
	local ada, _, slime = begin(room, 0)
	room:run(0.1)
	ada:command("zap 75 46")
	assert(not slime.exists and ada.progress.slimes == 1)
end, NO_COINS)

vivarium.test("the shop sells", function(room)
	local ada = begin(room, 53)
	ada:command("shop")
	assert(#assert(assert(ada.panel).rows) == 2)
	ada:command("buy potion")
	ada:command("close")
	assert(not ada.panel and ada.pack[1] == "potion" and not room.is_over)
	ada:command("buy crown")
	assert(room.is_over and ada.gold == 0)
end, NO_COINS)

vivarium.test("a player travels", function(room)
	local ada = begin(room, 7)
	ada:command("travel")
	assert(string.find(table.concat(room:events(), "\n"), "vault") ~= nil)
	assert(room:arrive("bob", { gold = 7, pack = {} }, "vault").gold == 7)
end, NO_COINS)
