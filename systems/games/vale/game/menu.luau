-- What a tap does, the menu, and the leaderboards.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local stats = require("./stats")
local travel = require("./travel")
local ui = require("./ui")

ui.action("interact", "body", function(room, player, hero, body: vivarium.Body)
	ui.need(player, body.exists, "that is gone")
	local other = body.owner
	if body.kind == "folk" then
		ui.open(room, player, body.role)
	elseif body.kind == "monster" or body.kind == "boss" then
		hero.target = body
		stats.note(room, player, body, `{content.breeds[body.breed].label}: {body.health}/{body.most}`)
	elseif other == player then
		ui.open(room, player, "bag")
	elseif other then
		local invite = ui.button("Invite", `invite {other.id}`, not other.is_bot)
		local trade = ui.button("Trade", `trade {other.id}`, not other.is_bot)
		local text = `A {body.class} of level {other.level}{if other.is_bot then ", played by a bot" else ""}.`
		ui.show(player, { title = other.name, text = text, buttons = { invite, trade } })
	else
		player:tell("Walk onto it.")
	end
end)

ui.screen("sign", function()
	return { title = content.folk.sign.name, text = content.folk.sign.says }
end)

ui.screen("menu", function(room, player)
	local quest = stats.quest(player)
	return {
		title = "Menu",
		text = if quest and player.quest_kills then `{quest.title}: {quest.offer}` else player.goal,
		buttons = {
			ui.button("Town", "home"),
			ui.button("Mail", "open mail"),
			ui.button("Party", "open party"),
			ui.button("Ranks", "ranks top"),
			ui.button("Class", "open classes", not player.class or travel.is_town(room)),
		},
	}
end)

-- Each of these buttons opens its screen, or closes it again.
for _, name in { "bag", "menu" } do
	ui.action(name, nil, function(room, player)
		if player.screen == name then
			ui.close(player)
		else
			ui.open(room, player, name)
		end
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

return {}
