-- Panels, and the checks that every command needs, since a player can type any command at any time.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local stats = require("./stats")

type Screen = (room: vivarium.Room, player: vivarium.Player) -> vivarium.Panel
type Handler = (room: vivarium.Room, player: vivarium.Player, hero: vivarium.Body, arguments: any) -> ()

local screens: { [string]: Screen } = {}
local ui = {}

game.player_fields { screen = { "text?", seen_by = "nobody" }, talks_to = { "body", seen_by = "nobody" } }

-- With `false` for `is_enabled`, the button is greyed out.
function ui.button(label: string, command: string, is_enabled: boolean?): vivarium.Button
	return { label = label, command = if is_enabled == false then nil else command }
end

-- A text as one argument of a button's command, whatever it holds.
function ui.quoted(text: string): string
	return string.format("%q", (string.gsub(text, "%c", "")))
end

function ui.row(label: string, icon: number?, number: number?, ...: vivarium.Button): vivarium.Row
	return { label = label, icon = icon, number = number, buttons = { ... } }
end

-- Unless the condition holds, this undoes the whole command, and tells the player why.
function ui.need(player: vivarium.Player, condition: any, reason: string)
	if not condition then
		player:deny(reason)
	end
end

-- Shows a panel that is drawn only once, with a button that closes it.
function ui.show(player: vivarium.Player, panel: vivarium.Panel)
	local buttons: { vivarium.Button } = panel.buttons or {}
	table.insert(buttons, ui.button("Close", "close"))
	panel.buttons = buttons
	player.screen = nil
	player:show(panel)
end

-- Names a panel that is drawn again whenever it may have changed. One with a role's name opens only near that person.
function ui.screen(name: string, screen: Screen)
	screens[name] = screen
end

-- Denies the command unless someone with this role is in earshot.
local function approach(room: vivarium.Room, player: vivarium.Player, role: string)
	for _, person in room:near("folk", assert(player.body), content.heroes.earshot) do
		if person.role == role then
			player.talks_to = person
			return
		end
	end
	player:deny(`{content.folk[role].name} is too far away: walk closer`)
end

local function draw(room: vivarium.Room, player: vivarium.Player, name: string)
	ui.show(player, screens[name](room, player))
	player.screen = name
end

function ui.open(room: vivarium.Room, player: vivarium.Player, name: string)
	player.talks_to = nil
	if content.folk[name] then
		approach(room, player, name)
	end
	draw(room, player, name)
end

function ui.close(player: vivarium.Player)
	player.screen = nil
	player.talks_to = nil
	player:close()
end

function ui.redraw(room: vivarium.Room, player: vivarium.Player)
	stats.show(player)
	if player.screen then
		draw(room, player, player.screen)
	end
end

-- The handler is called only for a hero who is on their feet, and with a `role`, only near that person.
local function checked(role: string?, handler: Handler)
	return function(room: vivarium.Room, player: vivarium.Player, arguments: any)
		local hero = assert(player.body)
		ui.need(player, hero.health > 0, "wait until you are on your feet")
		if role then
			approach(room, player, role)
		end
		handler(room, player, hero, arguments)
		ui.redraw(room, player)
	end
end

-- Declares a command that has a button or a tap of its own.
function ui.action(name: string, arguments: any, handler: Handler)
	game.command(name, arguments, checked(nil, handler))
end

-- Declares a command for panels' buttons.
function ui.command(name: string, role: string?, arguments: any, handler: Handler)
	game.panel_command(name, arguments, checked(role, handler))
end

ui.command("open", nil, "text", function(room, player, hero, name: string)
	ui.need(player, screens[name], "there is no such panel")
	ui.open(room, player, name)
end)

game.panel_command("close", nil, function(room, player)
	player:cancel_trade()
	ui.close(player)
end)

return ui
