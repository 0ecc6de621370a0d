-- The game that generated code is added to. It uses one of everything that a room keeps for a script.
local game = vivarium.game { map = "map.tmx", rewind = 0.2 }
local module = require("./module")
local content = vivarium.content("content.toml")

game.rules { goal = { default = 3, min = 1, max = 9 } }
game.kind("hero", { speed = 20, trail = true, fields = {
	number = "int", flag = "flag", text = "text", point = "point", body = "body", player = "player",
	choice = { choice = { "one", "two" } }, list = { list = "int", max = 4 }, secret = { "int", seen_by = "nobody" },
	record = { record = { number = "int", text = "text?" }, seen_by = "owner" },
} })
game.kind("beast", { speed = 10, wakes = 50 })
game.kind("puff", { lasts = 0.1 })
game.player_fields { number = "int", list = { list = "text", seen_by = "team" } }
game.player_fields { kept = { "int", saved = "character" } }
game.asset("gold", { currency = true })
game.asset("sword", {})
game.economy { sources = { "hero" }, sinks = { "hero" }, market = { currency = "gold" } }
game.leaderboard("hero", {})
game.record("hero", "int")
game.answer("later", function(room, player, answer, ...) room.number += select("#", ...) end)
game.room_fields { number = "int", body = "body" }
game.states("beast", "rest", {
	rest = function(room, beast) return if beast.woken_by then "hunt" else nil end,
	hunt = { tick = function(room, beast) if beast.woken_by then beast:go_to(beast.woken_by) end end },
})
game.timer("later", function(room, ...) room.number += select("#", ...) end)
game.command("aim", "point", function(room, player, at) room:spawn("puff", at) end)

function game.joined(room, player)
	room:spawn("hero", room:free_spot(), { owner = player, number = module.twice(content.number) })
	room:spawn("beast", room:free_spot())
	player:mint("hero", { gold = 50, sword = 2 })
	room:after(0.2, "later", player, { 1, "two" })
	player:show { title = "Hello", buttons = { { label = "Aim", command = "aim 1 1" } } }
end
