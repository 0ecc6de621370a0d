-- What the tests share. They play by tapping and by pressing buttons, as a person does.
local vivarium = require("../vivarium")

local play = {}

play.FIELD = { map = "maps/field.tmx" } :: any
play.CRYPT = { map = "maps/crypt.tmx" } :: any

local function has(text: string, part: string): boolean
	return string.find(text, part, 1, true) ~= nil
end

function play.happened(room: vivarium.TestRoom, text: string): boolean
	return has(table.concat(room:events(), "\n"), text)
end

-- Presses the button with this label, and runs the tick in which others hear of it. With `row`, the button is in a row
-- that holds that text.
function play.press(room: vivarium.TestRoom, player: vivarium.Player, label: string, row: string?)
	local panel = assert(player.panel, "no panel is open")
	local groups: { any } = if row then panel.rows or {} else { panel }
	for _, group in groups do
		for _, button in group.buttons do
			if button.label == label and (not row or has(group.label, row)) then
				local command: string = button.command or error(`{label} is greyed out`, 2)
				player:command(command)
				return room:run()
			end
		end
	end
	error(`the panel "{panel.title}" has no button {label}`, 2)
end

function play.rows(player: vivarium.Player): { vivarium.Row }
	return assert(assert(player.panel).rows)
end

function play.hero(player: vivarium.Player): vivarium.Body
	return assert(player.body)
end

-- A new character of this class, or else a knight.
function play.character(room: vivarium.TestRoom, name: string, class: string?): vivarium.Player
	local player = room:join(name, {})
	play.press(room, player, class or "Knight")
	return player
end

function play.visit(room: vivarium.TestRoom, player: vivarium.Player, role: string)
	for _, person in room:bodies("folk") do
		if person.role == role then
			play.hero(player).position = person.position + vector.create(0, 4, 0)
			room:run()
			return player:command(`interact {person.id}`)
		end
	end
	error(`there is no {role} here`, 2)
end

-- Takes away all monsters but one of this breed, and returns that.
function play.alone_with(room: vivarium.TestRoom, breed: string): vivarium.Body
	local kept: vivarium.Body? = nil
	for _, kind in { "monster", "boss" } do
		for _, monster in room:bodies(kind) do
			if monster.breed == breed and not kept then
				kept = monster
			else
				monster:despawn()
			end
		end
	end
	return assert(kept)
end

function play.slay(room: vivarium.TestRoom, player: vivarium.Player, monster: vivarium.Body)
	for _ = 1, 300 do
		if not monster.exists then
			return
		end
		play.hero(player).position = monster.position
		room:run(0.2)
	end
	error("the monster still lives", 2)
end

function play.gather(room: vivarium.TestRoom, player: vivarium.Player)
	for _, loot in room:bodies("loot") do
		if loot.exists and loot.finder == player then
			play.hero(player).position = loot.position
			room:run(1.4)
		end
	end
end

return play
