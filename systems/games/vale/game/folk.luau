-- The elder with his quests, the merchant, and the jeweller, who sells for the account's shop tokens.
local content = require("./content")
local game = require("./world")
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

local WARES: { [string]: { price: number, tier: number? } } = content.items.wares
local PRODUCTS: { [string]: { label: string, tokens: number, asset: string, amount: number?, tier: number? } } =
	content.items.products

ui.screen("merchant", function(room, player)
	local rows = {}
	for name, ware in WARES do
		local asset = content.assets[name]
		local label = if ware.tier
			then `{asset.label}, +{ware.tier * asset.gives} {asset.stat} or better`
			else `{asset.label} (you have {player:count(name)})`
		local buy = ui.button("Buy", `buy {name}`, player.gold >= ware.price)
		table.insert(rows, ui.row(label, asset.icon, ware.price, buy))
	end
	for _, lot in player.bag do
		if not lot.is_bound and items.worth(lot) > 0 then
			local sell = ui.button("Sell", `sell {items.what(lot)} {lot.amount}`)
			table.insert(rows, items.row(lot, items.worth(lot), sell))
		end
	end
	return { title = content.folk.merchant.name, text = content.folk.merchant.says, rows = rows }
end)

ui.command("buy", "merchant", { choice = content.names(WARES) }, function(room, player, hero, name: string)
	player:burn("merchant", { gold = WARES[name].price })
	items.grant(player, "merchant", items.roll(name, 1, WARES[name].tier))
end)

ui.command("sell", "merchant", { items.WHAT, items.AMOUNT }, function(room, player, hero, asked)
	local lot, goods = items.find(player, asked.what, asked.amount)
	ui.need(player, not lot.is_bound and items.worth(lot) > 0, "the merchant does not buy that")
	player:burn("merchant", goods)
	player:mint("merchant", { gold = items.worth(lot) })
end)

ui.screen("jeweller", function(room, player)
	local rows = {}
	for name, product in PRODUCTS do
		local buy = ui.button("Buy", `purchase {name}`, player.tokens >= product.tokens)
		table.insert(rows, ui.row(product.label, content.assets[product.asset].icon, product.tokens, buy))
	end
	local text = `{content.folk.jeweller.says}\nYou have {player.tokens}.`
	return { title = content.folk.jeweller.name, text = text, rows = rows }
end)

ui.command("purchase", "jeweller", { choice = content.names(PRODUCTS) }, function(room, player, hero, name: string)
	local product = PRODUCTS[name]
	local goods = items.roll(product.asset, product.amount, product.tier)
	player:purchase(name, product.tokens, goods, "done", "Your purchase is in the mail.")
end)

-- Most requests to the store need only this for an answer.
game.answer("done", function(room, player, answer, news: string)
	if answer.ok then
		player:tell(news)
	else
		player:refuse(assert(answer.reason))
	end
end)

return {}
