-- The bag: equipment, potions, and loot on the ground.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local stats = require("./stats")
local ui = require("./ui")

type Player = vivarium.Player

local ASSETS = content.assets
local items = {}

-- Commands name a part of a bag by `what`, which is an item's id or a stack's asset, and by an amount.
items.WHAT = { what = { "text", max = 40 } } :: any
items.AMOUNT = { amount = { "int", min = 1 } } :: any

function items.what(lot: vivarium.Lot): string
	return tostring(lot.id or lot.asset)
end

-- It gives that part of the bag as a lot and as goods, or else denies the command.
function items.find(player: Player, what: string, amount: number?): (vivarium.Lot, vivarium.Goods)
	local found: vivarium.Lot? = nil
	for _, lot in player.bag do
		found = if items.what(lot) == what and (amount or 0) <= lot.amount then lot else found
	end
	local lot = found or player:deny("you do not have that")
	lot.amount = amount or lot.amount
	return lot, if lot.id then { lot.id } else { [lot.asset] = lot.amount } :: vivarium.Goods
end

-- An admin can grant equipment that has no properties.
function items.bonus(lot: vivarium.Lot): number
	return lot.properties and lot.properties.bonus or 0
end

function items.label(lot: vivarium.Lot): string
	local asset = ASSETS[lot.asset]
	if items.bonus(lot) > 0 then
		return `{lot.properties.grade} {lot.label}, +{items.bonus(lot) * asset.gives} {asset.stat}`
	end
	return if lot.amount > 1 or lot.asset == "gold" then `{lot.label} × {lot.amount}` else lot.label
end

function items.row(lot: vivarium.Lot, number: number?, ...: vivarium.Button): vivarium.Row
	return ui.row(items.label(lot), lot.icon, number, ...)
end

-- What the merchant pays for all of a lot.
function items.worth(lot: vivarium.Lot): number
	local asset = ASSETS[lot.asset]
	return if asset then asset.worth * math.max(items.bonus(lot), lot.amount) else 0
end

-- It gives goods that are to be made. Equipment gets a grade and a bonus by chance.
function items.roll(asset: string, amount: number?, tier: number?): vivarium.Goods
	if not ASSETS[asset].slot then
		return { [asset] = amount or 1 }
	end
	for _, grade in content.items.grades do
		if math.random(100) <= grade.percent then
			local bonus = (tier or 1) + grade.bonus + math.random(0, 1)
			return { { asset = asset, properties = { grade = grade.label, bonus = bonus } } }
		end
	end
	error("the last grade must have 100 percent")
end

local function worn_in_place_of(player: Player, lot: vivarium.Lot): vivarium.Lot?
	for _, other in player.bag do
		if other.is_bound and ASSETS[other.asset].slot == ASSETS[lot.asset].slot then
			return other
		end
	end
	return nil
end

local function can_wear(player: Player, lot: vivarium.Lot): boolean
	local slot = items.bonus(lot) > 0 and ASSETS[lot.asset].slot
	return if slot == "weapon" then lot.asset == content.classes[player.class or "knight"].weapon else not not slot
end

local function wear(player: Player, lot: vivarium.Lot)
	local old = worn_in_place_of(player, lot)
	if old then
		player:bind(assert(old.id), false)
	end
	player:bind(assert(lot.id), true)
	stats.refresh(player)
end

-- Makes goods for a player, who puts on any equipment that is better than their own.
function items.grant(player: Player, source: string, goods: vivarium.Goods): vivarium.Lot
	local lot = player:mint(source, goods)[1]
	if can_wear(player, lot) then
		local old = worn_in_place_of(player, lot)
		if not old or items.bonus(old) < items.bonus(lot) then
			wear(player, lot)
			player:tell(`You put on: {items.label(lot)}`)
		end
	end
	return lot
end

game.kind("loot", {
	sprite = content.sprite("loot"),
	fields = {
		asset = { choice = content.names(ASSETS) },
		amount = { "int", seen_by = "nobody" },
		tier = { "int", seen_by = "nobody" },
		finder = { "player", seen_by = "nobody" },
	},
})

-- Each player has loot of their own, which nobody else sees or can take.
function items.drop(room: vivarium.Room, player: Player, at: vector, asset: string, amount: number, tier: number)
	local aside = at + vector.create(math.random(-3, 3), math.random(-3, 3), 0)
	local values = { asset = asset, amount = amount, tier = tier, finder = player, hidden = { player } }
	room:after(content.items.loot_seconds, "rot", room:spawn("loot", if room:is_wall(aside) then at else aside, values))
end

game.timer("rot", function(room, loot: vivarium.Body)
	loot:despawn()
end)

function items.pick_up(room: vivarium.Room, player: Player, hero: vivarium.Body)
	for _, loot in room:near("loot", hero, content.heroes.grasp) do
		local goods = if loot.finder == player then items.roll(loot.asset, loot.amount, loot.tier) else nil
		if goods and player:has_space(goods) then
			stats.note(room, player, hero, `+ {items.label(items.grant(player, "loot", goods))}`)
			loot:despawn()
			stats.show(player)
			-- One at a time, so that each note can be read.
			return
		elseif goods and hero.velocity ~= vector.zero then
			player:refuse("your bag is full: sell or discard something")
		end
	end
end

ui.screen("bag", function(room, player)
	local hero = assert(player.body)
	local rows: { vivarium.Row } = {}
	for _, lot in player.bag do
		local discard = ui.button("Discard", `discard {items.what(lot)}`)
		if lot.is_bound then
			table.insert(rows, 1, items.row(lot, nil, ui.button("Take off", `remove {lot.id}`)))
		elseif lot.id then
			table.insert(rows, items.row(lot, nil, ui.button("Wear", `wear {lot.id}`, can_wear(player, lot)), discard))
		elseif lot.asset ~= "gold" then
			table.insert(rows, items.row(lot, nil, discard))
		end
	end
	local next_level = content.heroes.levels[player.level + 1]
	local text = `{hero.most} health · {hero.damage} damage · {hero.luck}% luck`
	text ..= if next_level then `\n{next_level - player.xp} experience to level {player.level + 1}` else ""
	return { title = `Bag ({player.free_slots} free)`, text = text, rows = rows }
end)

ui.command("wear", nil, { items.WHAT }, function(room, player, hero, asked)
	local lot = items.find(player, asked.what)
	ui.need(player, can_wear(player, lot), "you cannot wear that")
	wear(player, lot)
end)

ui.command("remove", nil, { items.WHAT }, function(room, player, hero, asked)
	player:bind(items.find(player, asked.what).id or 0, false)
	stats.refresh(player)
end)

ui.command("discard", nil, { items.WHAT }, function(room, player, hero, asked)
	local _, goods = items.find(player, asked.what)
	player:burn("discarded", goods)
	stats.refresh(player)
end)

return items
