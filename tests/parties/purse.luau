--!nocheck
-- A game whose players carry goods and saved fields between the rooms of the keep.
local game = vivarium.game { name = "keep", returns_to_last_room = true }

game.asset("gold", { currency = true })
game.asset("gem", {})
game.economy { sources = { "luck" }, market = { currency = "gold" } }
game.record("bell", "int")
game.room_fields { word = { "text", default = "here" }, rung = "int" }
game.player_fields {
	steps = { "int", saved = "character" },
	fame = { "int", saved = "account" },
	gold = "int",
	gems = "int",
}

local function act(name, arguments, work)
	game.command(name, arguments, function(room, player, argument)
		work(room, player, argument)
		player.steps += 1
		player.fame += 1
	end)
end

act("find", nil, function(room, player)
	player:mint("luck", { gold = 10, gem = 1 })
end)
act("sell", nil, function(room, player)
	player:list({ gem = 1 }, 7)
end)
act("shop", nil, function(room, player)
	player:search({}, "found")
end)
act("go", "text", function(room, player, to)
	room:send(player, to)
end)
act("ring", nil, function(room)
	room:read("bell", "", "read")
end)

game.answer("found", function(room, player, answer)
	player:buy(answer.listings[1].id, answer.listings[1].price)
end)
game.answer("read", function(room, _, answer)
	room:write("bell", "", answer.value + 1, answer.revision, "written", answer.value + 1)
end)
game.answer("written", function(room, _, answer, rung)
	if answer.ok then
		room.rung = rung
	else
		room:read("bell", "", "read")
	end
end)

function game.mailed(room, player)
	for _, letter in player.mail do
		player:collect(letter.id)
	end
end

function game.tick(room)
	for _, player in room:players() do
		player.gold = player:count("gold")
		player.gems = player:count("gem")
	end
end
