-- Marta, her dialogue and her shop. All that she says and sells is content.
local vivarium = require("./vivarium")

type Item = { label: string, price: number, icon: number }

local ITEMS: { [string]: Item } = vivarium.content("items.toml")
local DIALOGUE: { [string]: { text: string, answers: { vivarium.Button } } } = vivarium.content("dialogue.toml")
local PACK_SIZE = 6
local EARSHOT = 10

local function keys(entries: { [string]: any }): { string }
	local names = {}
	for name in entries do
		table.insert(names, name)
	end
	return names
end

local function say(player: vivarium.Player, topic: string)
	player:show { title = "Marta", text = DIALOGUE[topic].text, buttons = DIALOGUE[topic].answers }
end

local function show_shop(player: vivarium.Player)
	local rows: { vivarium.Row } = {}
	for name, item in ITEMS do
		local command = if player.progress.gold >= item.price then `buy {name} 1` else nil
		local buy: vivarium.Button = { label = "Buy", command = command }
		table.insert(rows, { label = item.label, icon = item.icon, number = item.price, buttons = { buy } })
	end
	player:show {
		title = "Marta's shop",
		text = if player.last_bought then `Another {player.last_bought}?` else "What will it be?",
		rows = rows,
		buttons = { { label = "Back", command = "ask hello" } },
	}
end

local function win(room: vivarium.Room, buyer: vivarium.Player)
	local winners = {}
	for _, player in room:players() do
		if player.team == buyer.team then
			table.insert(winners, player)
		end
	end
	room:finish(winners, `the {buyer.guild} have the key`)
end

return function(game: vivarium.Game)
	game.kind("keeper", {
		sprite = {
			picture = "art/keeper.png",
			facing = "gaze",
			animations = { { first = 0, facing = "left", mirrored = true } },
		},
		fields = { title = { "text", max = 20 }, gaze = "point" },
		label = "title",
	})
	game.player_fields {
		pack = { list = { choice = keys(ITEMS) }, max = PACK_SIZE, seen_by = "owner" },
		talks_to = { "body", seen_by = "nobody" },
		last_bought = { "text", optional = true, seen_by = "nobody" },
	}

	-- A player can send any command at any time, so each of these checks that Marta is there.
	local function marta_command(name: string, arguments: any, handler: (vivarium.Room, vivarium.Player, any) -> ())
		game.panel_command(name, arguments, function(room, player, values)
			if player.talks_to then
				handler(room, player, values)
			else
				player:refuse("Marta cannot hear you")
			end
		end)
	end

	game.near("wizard", "keeper", EARSHOT, function(room, wizard, keeper)
		local player = assert(wizard.owner)
		if not player.talks_to then
			player.talks_to = keeper
			keeper.gaze = wizard.position - keeper.position
			say(player, "hello")
		end
	end)

	game.think_every("keeper", 0.1, function(room, keeper)
		for _, player in room:players() do
			if player.talks_to == keeper and (not player.body or player.body:distance_to(keeper) > EARSHOT + 1) then
				player.talks_to = nil
				player:close()
			end
		end
	end)

	marta_command("ask", { topic = { choice = keys(DIALOGUE) } }, function(room, player, asked)
		say(player, asked.topic)
	end)

	marta_command("shop", nil, function(room, player)
		show_shop(player)
	end)

	marta_command("goodbye", nil, function(room, player)
		player:close()
	end)

	local order: { any } = { { item = { choice = keys(ITEMS) } }, { count = { "int", min = 1, max = PACK_SIZE } } }
	marta_command("buy", order, function(room, player, wanted)
		local price = ITEMS[wanted.item].price * wanted.count
		if player.progress.gold < price then
			return player:refuse(`that costs {price} gold`)
		elseif #player.pack + wanted.count > PACK_SIZE then
			return player:refuse("your pack is full")
		end
		player.progress.gold -= price
		player.last_bought = wanted.item
		for _ = 1, wanted.count do
			table.insert(player.pack, wanted.item)
		end
		show_shop(player)
		if wanted.item == "key" then
			win(room, player)
		end
	end)

	game.command("drink", nil, function(room, player)
		local place = table.find(player.pack, "potion")
		local wizard = player.body
		if not place or not wizard then
			return player:refuse("you have no potion")
		end
		table.remove(player.pack, place)
		wizard.health.now = wizard.health.most
	end)
end
