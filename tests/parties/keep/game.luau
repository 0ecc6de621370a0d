-- A game with no bodies, in which commands send players about. Its fields show what the room knows.
local game = vivarium.game { name = "keep", tick_rate = 30 }
game.asset("gold", { currency = true })
game.rules { depth = { default = 1, min = 1, max = 9 }, onward = "", shut = false }
game.room_fields { level = "int", word = "text" }
game.player_fields { members = "text", inviters = "text" }

function game.tick(room)
	room.level = room.rules.depth
	room.word = "first"
end

function game.admit(room, player, from)
	if room.rules.shut then
		player:deny("members only")
	elseif room.rules.onward ~= "" then
		room:send(player, room.rules.onward)
	end
end

function game.regrouped(room, player)
	local words = {}
	for _, member in if player.party then player.party.members else {} do
		table.insert(words, `{member.name}{if member.is_leader then "*" else ""}@{member.room or ""}`)
	end
	player.members = table.concat(words, " ")
	player.inviters = table.concat(player.invited_by, " ")
end

game.command("ask", "player", function(room, player, other)
	player:invite(other)
end)
game.command("agree", "text", function(room, player, name)
	player:accept(name)
end)
game.command("go", "text", function(room, player, to)
	room:send(player, to)
end)
game.command("spread", "text", function(room, player, to)
	room:send(player, to, nil, { line = "emptiest" })
end)
game.command("march", "text", function(room, player, to)
	room:send_party(player, to)
end)
game.command("delve", "text", function(room, player, asked)
	local to, depth = string.match(asked, "(%a+) (%d+)")
	room:send_party(player, to, nil, { instance = { depth = tonumber(depth) } })
end)
game.command("win", nil, function(room, player)
	room:send_party(player, "town")
	room:finish({ player }, "the cave is cleared")
end)
