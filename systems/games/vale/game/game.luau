-- Vale, a small online world. This file has its start, its taps and its menu. `world.luau` says what lasts in it.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local monsters = require("./monsters")
local stats = require("./stats")
local ui = require("./ui")

require("./heroes")
require("./folk")
require("./exchange")

function game.start(room)
	for _, door in room:objects("door") do
		room:spawn("door", door.position, door.properties)
	end
	for _, place in room:objects("folk") do
		room:spawn("folk", place.position, { role = place.name, title = content.folk[place.name].name })
	end
	monsters.populate(room)
end

ui.action("interact", "body", function(room, player, hero, body: vivarium.Body)
	ui.need(player, body.exists, "that is gone")
	local other = body.owner
	if body.kind == "folk" then
		ui.open(room, player, body.role)
	elseif body.kind == "monster" or body.kind == "boss" then
		stats.note(room, player, body, `{content.breeds[body.breed].label}: {body.health}/{body.most}`)
	elseif other and other ~= player then
		local invite = ui.button("Invite", `invite {other.id}`, not other.is_bot)
		local trade = ui.button("Trade", `trade {other.id}`, not other.is_bot)
		local text = `A {body.class} of level {other.level}{if other.is_bot then ", played by a bot" else ""}.`
		ui.show(player, { title = other.name, text = text, buttons = { invite, trade } })
	end
end)

ui.screen("sign", function()
	return { title = content.folk.sign.name, text = content.folk.sign.says }
end)

ui.screen("menu", function(room, player)
	local quest = stats.quest(player)
	local first = if player.class then ui.button("Town", "home") else ui.button("Class", "open classes")
	local ranks = ui.button("Ranks", "ranks top")
	local buttons = { first, ui.button("Mail", "open mail"), ui.button("Party", "open party"), ranks }
	return { title = "Menu", text = quest and player.quest_kills and quest.offer or player.goal, buttons = buttons }
end)

for _, name in { "bag", "menu" } do
	ui.action(name, nil, function(room, player)
		ui.open(room, player, name)
	end)
end

ui.command("ranks", nil, { choice = { "top", "me", "friends" } }, function(room, player, hero, around: string)
	player:ranking("slayers", { around = around }, "ranks")
end)

game.answer("ranks", function(room, player, answer)
	local rows = {}
	for _, rank in answer.ranks do
		table.insert(rows, ui.row(`{rank.rank}. {rank.name}{if rank.is_own then " (you)" else ""}`, nil, rank.score))
	end
	local text = answer.reason or if player.is_guest then "Only characters are ranked." else `Ranked: {answer.total}`
	local buttons = { ui.button("Top", "ranks top"), ui.button("Round me", "ranks me", not player.is_guest) }
	ui.show(player, { title = content.words.board, text = text, rows = rows, buttons = buttons })
end)
