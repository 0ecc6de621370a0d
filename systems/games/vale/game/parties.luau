-- Parties. The server runs them across rooms, and tells the player if it refuses a request.
local vivarium = require("./vivarium")
local game = require("./world")
local ui = require("./ui")

local parties = {}

function parties.members(player: vivarium.Player): { any }
	return if player.party then player.party.members :: any else {}
end

function parties.leads(player: vivarium.Player): boolean
	for _, member in parties.members(player) do
		if member.player == player then
			return member.is_leader
		end
	end
	return false
end

ui.screen("party", function(room, player)
	local rows = {}
	for _, name in player.invited_by do
		local accept = ui.button("Join", `accept {ui.quoted(name)}`)
		local decline = ui.button("Decline", `decline {ui.quoted(name)}`)
		table.insert(rows, ui.row(`{name} invites you`, nil, nil, accept, decline))
	end
	for _, member in parties.members(player) do
		local row = ui.row(`{member.name}{if member.is_leader then ", leader" else ""}\n{member.room or "away"}`)
		if parties.leads(player) and not member.is_leader then
			local name = ui.quoted(member.name)
			row.buttons = { ui.button("Promote", `hand_over {name}`), ui.button("Expel", `expel {name}`) }
		end
		table.insert(rows, row)
	end
	local leave = ui.button("Leave", "leave", player.party ~= nil)
	return { title = "Party", text = "Tap a hero to invite them.", rows = rows, buttons = { leave } }
end)

function game.regrouped(room, player)
	if #player.invited_by > 0 and not player.trade then
		ui.open(room, player, "party")
	else
		ui.redraw(room, player)
	end
end

ui.command("invite", nil, "player", function(room, player, hero, other: vivarium.Player)
	player:invite(other)
	player:tell(`You have invited {other.name}.`)
	ui.close(player)
end)

ui.command("leave", nil, nil, function(room, player)
	player:leave_party()
end)

-- Each of these is the player's method of the same name.
for _, verb in { "accept", "decline", "expel", "hand_over" } do
	ui.command(verb, nil, "text", function(room, player, hero, name: string)
		player[verb](player, name)
	end)
end

return parties
