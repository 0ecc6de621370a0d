-- Doors between the rooms, the party's crypt, and coming back to where one logged out.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local parties = require("./parties")
local ui = require("./ui")

local SECONDS_A_SAVE = 20
local travel = {}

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
local function remember_place(room: vivarium.Room, player: vivarium.Player)
	local hero = player.body
	if hero and player.place.at ~= hero.position and not room:nearest("door", hero, 8) then
		player.place = { map = room.rules.map, at = hero.position }
	end
end
game.leaving = remember_place

-- A crash gives no warning, so places are also saved now and then.
game.every(SECONDS_A_SAVE, function(room)
	for _, player in room:players() do
		remember_place(room, player)
	end
end)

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
	if travel.is_town(room) then
		hero.position = travel.spot(room, "start")
	else
		room:send(player, "town", "start", { line = "party" })
	end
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
	local send: any = if parties.leads(player) then room.send_party else room.send
	send(room, player, "crypt", "start", { instance = { difficulty = name } })
end)

return travel
