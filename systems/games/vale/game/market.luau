-- The market. The store holds its listings for all rooms, so each page is a request and an answer.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local items = require("./items")
local ui = require("./ui")

local PAGE = 6
local MOST_GOLD = 1e9
local BACK = ui.button("Back", "open broker")
local TERMS: vivarium.Market = content.items.market
local LISTING: any = { listing = { "int", min = 0, max = 2 ^ 53 } }
local PRICE: any = { price = { "int", min = 1, max = MOST_GOLD } }

ui.screen("broker", function(room, player)
	local rows = {}
	for _, asset in content.assets do
		if not asset.currency then
			table.insert(rows, ui.row(asset.label, asset.icon, nil, ui.button("Search", `search "{asset.label}"`)))
		end
	end
	local buttons = { ui.button("All", "search all"), ui.button("Sell", "consign"), ui.button("Mine", "search mine") }
	return { title = content.folk.broker.name, text = content.folk.broker.says, rows = rows, buttons = buttons }
end)

local function search(player: vivarium.Player, text: string, after: string?)
	local wanted: vivarium.Search = { own = text == "mine", after = after, count = PAGE }
	if text == "all" or text == "mine" then
		wanted.sort_by = "newest"
	else
		wanted.text = text
	end
	player:search(wanted, "listings", text)
end

local QUERY: any = { { text = { "text", max = 40 } } :: any, { after = { "text?", max = 64 } } }
ui.command("search", "broker", QUERY, function(room, player, hero, asked)
	search(player, asked.text, asked.after)
end)

game.answer("listings", function(room, player, answer, text: string)
	if not answer.ok then
		return player:refuse(assert(answer.reason))
	elseif not player.talks_to then
		return -- The player has left the counter since.
	end
	local rows = {}
	for _, listing in answer.listings do
		local button = if listing.is_own
			then ui.button("Withdraw", `withdraw {listing.id}`)
			else ui.button("Buy", `buy_listing {listing.id} {listing.price}`, player.gold >= listing.price)
		local label = `{items.label(listing.lot)}\nfrom {listing.seller}`
		table.insert(rows, ui.row(label, listing.lot.icon, listing.price, button))
	end
	local more = ui.button("Next page", `search {ui.quoted(text)} {answer.next}`, answer.next ~= nil)
	local note = if #rows == 0 then "Nothing is listed." else nil
	ui.show(player, { title = `Market: {text}`, text = note, rows = rows, buttons = { BACK, more } })
end)

ui.command("consign", "broker", nil, function(room, player)
	local rows = {}
	for _, lot in player.bag do
		if lot.is_tradable and lot.asset ~= "gold" then
			local price = math.clamp(items.worth(lot) * 2, 1, MOST_GOLD)
			table.insert(rows, items.row(lot, nil, ui.button("Sell", `price {items.what(lot)} {lot.amount} {price}`)))
		end
	end
	ui.show(player, { title = "What will you sell?", rows = rows, buttons = { BACK } })
end)

-- The buttons carry the amount and the price, so the room need not keep them.
ui.command("price", "broker", { items.WHAT, items.AMOUNT, PRICE }, function(room, player, hero, asked)
	local lot = items.find(player, asked.what, asked.amount)
	local function change(label: string, by_amount: number, by_price: number): vivarium.Button
		local amount = math.clamp(lot.amount + by_amount, 1, if lot.id then 1 else player:count(lot.asset))
		local price = math.clamp(asked.price + by_price, 1, MOST_GOLD)
		return ui.button(label, `price {asked.what} {amount} {price}`, amount ~= lot.amount or price ~= asked.price)
	end
	local price = ui.row("Price for all", content.assets.gold.icon, asked.price)
	price.buttons = { change("-10", 0, -10), change("-1", 0, -1), change("+1", 0, 1), change("+10", 0, 10) }
	ui.show(player, {
		title = "Name your price",
		text = `Listing costs {TERMS.listing_fee} gold, and the market keeps {TERMS.sale_percent}% of a sale.`,
		rows = { items.row(lot, nil, change("Fewer", -1, 0), change("More", 1, 0)), price },
		buttons = { ui.button("List", `list {asked.what} {lot.amount} {asked.price}`), ui.button("Back", "consign") },
	})
end)

ui.command("list", "broker", { items.WHAT, items.AMOUNT, PRICE }, function(room, player, hero, asked)
	local _, goods = items.find(player, asked.what, asked.amount)
	player:list(goods, asked.price, "done", "It is listed. The takings will come by mail.")
	search(player, "mine")
end)

ui.command("buy_listing", "broker", { LISTING, PRICE }, function(room, player, hero, asked)
	player:buy(asked.listing, asked.price, "done", "It is yours, and in the mail.")
	ui.open(room, player, "mail")
end)

ui.command("withdraw", "broker", { LISTING }, function(room, player, hero, asked)
	player:withdraw(asked.listing, "done", "It is withdrawn, and in the mail.")
	search(player, "mine")
end)

return {}
