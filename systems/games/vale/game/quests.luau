-- The elder's quests. `monsters.luau` counts the kills.
local content = require("./content")
local items = require("./items")
local stats = require("./stats")
local ui = require("./ui")

ui.screen("elder", function(room, player)
	local quest, done = stats.quest(player)
	if not quest then
		return { title = content.folk.elder.name, text = content.story.farewell }
	end
	local is_taken = player.quest_kills ~= nil
	local prize = content.assets[quest.reward.asset]
	local finish = ui.button(`Finish ({done}/{quest.count})`, "quest", done == quest.count)
	return {
		title = quest.title,
		text = if is_taken and done == quest.count then quest.thanks else quest.offer,
		rows = { ui.row(`{prize.label}, {quest.reward.gold} gold and {quest.reward.xp} experience`, prize.icon) },
		buttons = { if is_taken then finish else ui.button("Accept", "quest") },
	}
end)

-- It takes the next quest, or finishes the one that was taken. If the reward does not fit the bag, all of it is undone.
ui.command("quest", "elder", nil, function(room, player, hero)
	local left, done = stats.quest(player)
	local quest = left or player:deny("there are no more quests")
	if not player.quest_kills then
		player.quest_kills = 0
		player:tell(`New quest: {quest.title}`)
		ui.close(player)
		return
	end
	ui.need(player, done == quest.count, "that quest is not done yet")
	if quest.bring then
		player:burn("quest", { [quest.bring] = quest.count })
	end
	player.quests_done += 1
	player.quest_kills = nil
	player:mint("quest", { gold = quest.reward.gold })
	player:tell(`Quest done: {quest.title}`)
	items.grant(player, "quest", items.roll(quest.reward.asset, 1, quest.reward.tier))
	stats.earn(room, hero, quest.reward.xp)
end)

return {}
