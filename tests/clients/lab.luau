-- The game that each client's probe plays. It has the starter's map and art.
local vivarium = require("./vivarium")
local game = vivarium.game { name = "lab", map = "map.tmx", view = 400 }
local HOME = vector.create(66, 46, 0)
local FRUIT = { choice = { "apple", "pear" } }

game.contest { seats = 2, seconds = 2 }
game.kind("hero", { sprite = "art/wizard.png", speed = 20, fields = { health = { record = { now = "int", most = "int" } }, mark = "point" } })
game.kind("comet", {})
game.player_fields {
	gold = { "int", default = 5 },
	bag = { list = { record = { item = FRUIT, count = "int" } }, max = 4 },
	secret = { "int", default = 42, seen_by = "owner" },
}
game.room_fields { weather = { choice = { "sun", "rain" }, default = "rain" } }

function game.start(room)
	room:spawn("comet", vector.create(20, 20, 0), { velocity = vector.create(30, 0, 0) })
end

function game.joined(room, player)
	room:spawn("hero", HOME, { owner = player, health = { now = 7, most = 9 } })
end

-- A hero never moves on the server, so any step that a client shows is its own prediction.
game.think("hero", function(_, hero)
	hero.position = HOME
end)

-- A comet is at a whole number in every tick, so any fraction that a client shows is interpolated.
game.think("comet", function(_, comet)
	if comet.position.x >= 100 or comet.position.x <= 10 then
		comet.velocity = -comet.velocity
	end
end)

game.command("buy", { { item = FRUIT }, { amount = { "int", min = 1, max = 9 } } }, function(_, player, asked)
	if asked.amount > player.gold then
		player:refuse("too dear")
		return
	end
	player.gold -= asked.amount
	player.bag = { { item = asked.item, count = asked.amount } }
	player.score += asked.amount
	player:tell("bought", asked.item)
	player:show { title = "Shop", text = "More?", buttons = { { label = "One pear", command = "buy pear 1" } } }
end)

game.command("mark", "point", function(_, player, at: vector)
	assert(player.body).mark = at
end)

-- These give `vivarium types` nested arguments, a name that is a keyword, and no arguments.
game.command("plan", { { steps = { list = { record = { at = "point", note = "text?" } } } }, { class = "flag?" } }, function(_, player, asked)
	assert(player.body).mark = asked.steps[1].at
end)
game.command("rest", nil, function() end)
