-- Goods that change hands: face to face, at the market, and by mail.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local items = require("./items")
local stats = require("./stats")
local travel = require("./travel")
local ui = require("./ui")

-- The engine keeps a trade's offers and confirmations, and the game only draws them.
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

-- The store holds the market's listings for all rooms, so each page is a request and an answer.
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

-- Letters can be collected anywhere, and are sent from the post.
local MOST_NAMES = 20
local HEADINGS: { [string]: string } = content.words.letters

ui.screen("mail", function(room, player)
	local rows = {}
	for _, letter in player.mail do
		local lines: { string } = { (string.gsub(HEADINGS[letter.kind] or "", "NAME", { NAME = letter.from })) }
		if letter.text ~= "" and (letter.kind == "message" or letter.kind == "award") then
			table.insert(lines, letter.text)
		end
		for _, lot in letter.goods do
			table.insert(lines, items.label(lot))
		end
		local icon = if letter.goods[1] then letter.goods[1].icon else nil
		table.insert(rows, ui.row(table.concat(lines, "\n"), icon, nil, ui.button("Collect", `collect {letter.id}`)))
	end
	return { title = "Mail", text = if #rows == 0 then "You have no letters." else nil, rows = rows }
end)

ui.command("collect", nil, { "int", min = 0, max = 2 ^ 53 }, function(room, player, hero, letter: number)
	player:collect(letter)
end)

function game.mailed(room, player)
	if player.mail_count > (player.letters or 0) and player.screen ~= "mail" then
		player:tell("You have mail: see the menu.")
	end
	-- An admin may have taken back something that is worn.
	stats.refresh(player)
	ui.redraw(room, player)
end

ui.screen("courier", function(room, player)
	local rows = {}
	for _, lot in player.bag do
		if lot.is_tradable then
			lot.amount = math.min(lot.amount, if lot.asset == "gold" then 10 else 1)
			table.insert(rows, items.row(lot, nil, ui.button("Send", `address {items.what(lot)} {lot.amount}`)))
		end
	end
	local buttons = { ui.button("My letters", "open mail") }
	return { title = content.folk.courier.name, text = content.folk.courier.says, rows = rows, buttons = buttons }
end)

-- It offers the player's party and the characters who are here. `send` takes any name.
ui.command("address", "courier", { items.WHAT, items.AMOUNT }, function(room, player, hero, asked)
	local lot = items.find(player, asked.what, asked.amount)
	local known = { [""] = true, [player.name] = true }
	local rows = {}
	local function offer(name: string)
		if not known[name] and #rows < MOST_NAMES then
			known[name] = true
			local send = ui.button("Send", `send {asked.what} {asked.amount} {ui.quoted(name)}`)
			table.insert(rows, ui.row(name, nil, nil, send))
		end
	end
	for _, member in travel.party(player) do
		offer(member.name)
	end
	for _, other in room:players() do
		offer(if other.is_guest then "" else other.name)
	end
	local text = if #rows == 0 then "No other character is here, or in your party." else items.label(lot)
	ui.show(player, { title = "To whom?", text = text, rows = rows, buttons = { ui.button("Back", "open courier") } })
end)

ui.command("send", "courier", { items.WHAT, items.AMOUNT, { to = "text" } }, function(room, player, hero, asked)
	local _, goods = items.find(player, asked.what, asked.amount)
	player:send_mail(asked.to, "", goods, "done", "Your parcel has been delivered.")
	ui.open(room, player, "courier")
end)

return {}
