-- Trade, face to face. The engine keeps the offers and the confirmations, and this draws them.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local items = require("./items")
local ui = require("./ui")

local GOLD_A_TAP = 10

local function draw(player: vivarium.Player, trade: vivarium.Trade): vivarium.Panel
	local title = `Trade with {trade.partner.name}`
	if trade.stage == "proposed" then
		return { title = title, text = "Waiting for an answer." }
	elseif trade.stage == "invited" then
		return { title = title, text = "Will you trade?", buttons = { ui.button("Trade", `trade {trade.partner.id}`) } }
	end
	local rows = {}
	local offered: { [string]: number } = {}
	for _, lot in trade.theirs do
		table.insert(rows, ui.row(`You get: {items.label(lot)}`, lot.icon))
	end
	for _, lot in trade.mine do
		offered[items.what(lot)] = lot.amount
		local keep = ui.button("Keep", `offer {items.what(lot)} 0`)
		table.insert(rows, ui.row(`You give: {items.label(lot)}`, lot.icon, nil, keep))
	end
	for _, lot in player.bag do
		local so_far = offered[items.what(lot)] or 0
		local amount = math.min(so_far + (if lot.asset == "gold" then GOLD_A_TAP else 1), lot.amount)
		if lot.is_tradable and amount > so_far then
			lot.amount -= so_far
			table.insert(rows, items.row(lot, nil, ui.button("Add", `offer {items.what(lot)} {amount}`)))
		end
	end
	local theirs = if trade.partner_has_confirmed then "They have confirmed." else "They have not confirmed."
	local confirm = ui.button("Confirm", `confirm {trade.revision}`, not trade.has_confirmed)
	return { title = title, text = `{theirs} Any change undoes that.`, rows = rows, buttons = { confirm } }
end

function game.traded(room, player, ending)
	local trade = player.trade
	if trade then
		player.talks_to = nil
		ui.show(player, draw(player, trade))
	else
		player:tell(if ending == "made" then "The trade is made." else "The trade is off.")
		ui.close(player)
		ui.redraw(room, player)
	end
end

ui.command("trade", nil, "player", function(room, player, hero, other: vivarium.Player)
	local is_close = other.body and hero:distance_to(other.body) <= content.heroes.earshot
	ui.need(player, is_close and not other.is_bot, "you can trade only with a person who is close by")
	player:propose(other)
end)

-- It sets how much of one lot is in the offer.
ui.command("offer", nil, { items.WHAT, { amount = { "int", min = 0 } } }, function(room, player, hero, asked)
	ui.need(player, player.trade, "you are not trading")
	local goods: { any } = {}
	for _, lot in assert(player.trade).mine do
		if items.what(lot) ~= asked.what then
			table.insert(goods, lot)
		end
	end
	if asked.amount > 0 then
		table.insert(goods, (items.find(player, asked.what, asked.amount)))
	end
	player:offer(goods :: any)
end)

ui.command("confirm", nil, { "int", min = 0, max = 2 ^ 53 }, function(room, player, hero, revision: number)
	player:confirm(revision)
end)

return {}
