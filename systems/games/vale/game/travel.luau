-- Parties, the doors between rooms, the party's crypt, and coming back to where one logged out.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local ui = require("./ui")

local travel = {}

function travel.party(player: vivarium.Player): { any }
	return if player.party then player.party.members :: any else {}
end

local function leads(player: vivarium.Player): boolean
	for _, member in travel.party(player) do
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
	for _, member in travel.party(player) do
		table.insert(rows, ui.row(`{member.name}{member.is_leader and ", leader" or ""}\n{member.room or "away"}`))
	end
	local leave = ui.button("Leave", "leave", player.party ~= nil)
	return { title = "Party", text = "Tap a hero to invite them.", rows = rows, buttons = { leave } }
end)

function game.regrouped(room, player)
	if #player.invited_by > 0 and not player.trade then
		ui.open(room, player, "party")
	elseif player.screen == "party" then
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
for _, verb in { "accept", "decline" } do
	ui.command(verb, nil, "text", function(room, player, hero, name: string)
		player[verb](player, name)
	end)
end

function travel.is_town(room: vivarium.Room): boolean
	return room.rules.map == "maps/town.tmx"
end

-- A free point in the map's area of this name.
function travel.spot(room: vivarium.Room, name: string): vector
	return room:free_spot(2, room:object(name) or room:object("start"))
end

function travel.last_place(room: vivarium.Room, player: vivarium.Player): vector
	local is_here = player.place.map == room.rules.map and not room:is_wall(player.place.at)
	return if is_here then player.place.at else travel.spot(room, "start")
end

-- No place is saved in a door, which would send the hero off again.
function game.leaving(room, player)
	local hero = assert(player.body)
	if not room:nearest("door", hero, 8) then
		player.place = { map = room.rules.map, at = hero.position }
	end
end

game.kind("door", {
	sprite = "art/door.png",
	size = 4,
	label = "title",
	fields = { title = "text", to = "text", arrive_at = { "text", seen_by = "nobody" } },
})

-- The luggage is only the name of the area to arrive in. The bag and the saved fields follow by themselves.
game.touch("hero", "door", function(room, hero, door)
	room:send(assert(hero.owner), door.to, door.arrive_at, { line = "party" })
end)

function game.arrived(room, player, area, from, is_returned)
	local hero = assert(player.body)
	if is_returned then
		player:tell("The way is shut for now. Try again soon.")
	elseif type(area) == "string" then
		hero.position = travel.spot(room, area)
	end
	if room.rules.map == "maps/crypt.tmx" then
		player:tell(`The crypt: {content.difficulties[room.rules.difficulty].label}`)
	end
end

ui.command("home", nil, nil, function(room, player, hero)
	ui.need(player, not hero.hit_at, "get away from the fight first")
	ui.need(player, not travel.is_town(room), "you are in town")
	room:send(player, "town", "start", { line = "party" })
	ui.close(player)
end)

ui.screen("warden", function(room, player)
	local rows = {}
	for name, difficulty in content.difficulties do
		table.insert(rows, 1, ui.row(difficulty.about, nil, nil, ui.button(difficulty.label, `enter {name}`)))
	end
	return { title = content.folk.warden.name, text = content.folk.warden.says, rows = rows }
end)

ui.command("enter", "warden", { choice = content.names(content.difficulties) }, function(room, player, hero, name)
	local send: any = if leads(player) then room.send_party else room.send
	send(room, player, "crypt", "start", { instance = { difficulty = name } })
end)

return travel
