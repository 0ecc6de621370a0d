-- Letters can be collected anywhere, and are sent from the post.
local content = require("./content")
local game = require("./world")
local items = require("./items")
local parties = require("./parties")
local ui = require("./ui")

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
	if #player.mail > (player.letters or 0) and player.screen ~= "mail" then
		player:tell("You have mail: see the menu.")
	end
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

-- It offers the player's party, those who have written, and the characters who are here. `send` takes any name.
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
	for _, member in parties.members(player) do
		offer(member.name)
	end
	for _, letter in player.mail do
		offer(letter.from)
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
