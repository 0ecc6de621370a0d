-- The players' bodies: how they come, choose a class, fight, heal and rise again.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local items = require("./items")
local monsters = require("./monsters")
local stats = require("./stats")
local travel = require("./travel")
local ui = require("./ui")

type Room = vivarium.Room
type Body = vivarium.Body

local HEROES = content.heroes
local SPEED = 22
local TICK_RATE = 15
local HEALTH_BAR: any = { field = "health", out_of = "most", colour = "#5ee6ff" }

game.kind("hero", {
	sprite = content.sprite("hero"),
	speed = SPEED,
	bars = { HEALTH_BAR, { field = "charge", colour = "#ffd75e" } },
	fields = {
		class = { choice = content.names(content.classes) },
		health = "int",
		most = "int",
		strikes = { choice = { "no", "left", "right" } },
		charge = { "int", min = 0, max = HEROES.full_charge, seen_by = "owner" },
		damage = { "int", seen_by = "nobody" },
		luck = { "int", seen_by = "nobody" },
		ready_at = { "int", max = 2 ^ 52, seen_by = "nobody" },
		hit_at = { "int?", max = 2 ^ 52, seen_by = "nobody" },
	},
})

function game.joined(room, player)
	local hero = room:spawn("hero", travel.last_place(room, player), { owner = player })
	stats.refresh(player)
	hero.health = hero.most
	if not player.class then
		ui.open(room, player, "classes")
	end
end

game.timer("rise", function(room, hero: Body)
	if hero.exists then
		hero.position = travel.spot(room, "start")
		hero.health = hero.most
		hero.speed = SPEED
	end
end)

ui.screen("classes", function(room, player)
	local rows = {}
	local buttons = {}
	for name, class in content.classes do
		table.insert(rows, ui.row(class.about, class.icon))
		table.insert(buttons, ui.button(class.label, `become {name}`))
	end
	return { title = "Choose your class", text = HEROES.welcome, rows = rows, buttons = buttons }
end)

ui.command("become", nil, { choice = content.names(content.classes) }, function(room, player, hero, name: string)
	ui.need(player, not player.class, "you have chosen your class")
	player.class = name
	stats.refresh(player)
	player:mint("kit", HEROES.kit)
	items.grant(player, "kit", { { asset = content.classes[name].weapon, properties = HEROES.first_weapon } })
	ui.close(player)
end)

-- The monsters that a hero can hit. A boss comes first, and then the nearest.
local function foes(room: Room, hero: Body, reach: number): { Body }
	local found = {}
	for _, kind in { "boss", "monster" } do
		for _, monster in room:near(kind, hero, reach) do
			if room:can_see(hero, monster) then
				table.insert(found, monster)
			end
		end
	end
	return found
end

local function hit(room: Room, hero: Body, monster: Body, power: number)
	local is_lucky = math.random(100) <= hero.luck
	local damage = math.round(hero.damage * power * math.random(85, 115) / 100) * (if is_lucky then 2 else 1)
	stats.note(room, assert(hero.owner), monster, if is_lucky then `{damage}!!` else `{damage}`)
	monsters.wound(room, monster, hero, damage)
end

local function attack(room: Room, hero: Body, class: content.Class)
	local blow = class.blow
	if room.tick < hero.ready_at or blow.is_spell and hero.velocity ~= vector.zero then
		return
	end
	local found = foes(room, hero, blow.reach)
	if #found == 0 then
		return
	end
	hero.strikes = if found[1].position.x < hero.position.x then "left" else "right"
	hero.ready_at = room.tick + math.round(blow.pause * TICK_RATE)
	hero.charge = math.min(hero.charge + 1, HEROES.full_charge)
	for index = 1, math.min(#found, blow.targets) do
		local at = found[index].position
		if blow.is_spell then
			room:spawn("bolt", hero.position, { velocity = (at - hero.position) / content.effects.bolt })
		else
			room:spawn("slash", at)
		end
		hit(room, hero, found[index], 1)
	end
end

local function heal(hero: Body, percent: number)
	hero.health = math.min(hero.health + math.ceil(hero.most * percent / 100), hero.most)
end

game.think_every("hero", 0.2, function(room, hero)
	local player = assert(hero.owner)
	local class: string? = player.class
	hero.strikes = "no"
	if class and hero.health > 0 and not travel.is_town(room) then
		attack(room, hero, content.classes[class])
		items.pick_up(room, player, hero)
	end
end)

game.think_every("hero", 1, function(room, hero)
	local player = assert(hero.owner)
	if hero.hit_at and room.tick - hero.hit_at >= HEROES.calm * TICK_RATE then
		hero.hit_at = nil
	end
	if not hero.hit_at and hero.health > 0 and hero.health < hero.most then
		heal(hero, HEROES.mending)
	end
	if player.talks_to and hero:distance_to(player.talks_to) > HEROES.earshot + 2 then
		ui.close(player)
	end
end)

ui.action("skill", nil, function(room, player, hero)
	ui.need(player, hero.charge == HEROES.full_charge, "your blows must fill the yellow bar first")
	local skill = content.classes[hero.class].skill
	hero.charge = 0
	heal(hero, skill.heals)
	room:spawn(skill.effect, hero.position)
	for _, monster in foes(room, hero, skill.radius) do
		hit(room, hero, monster, skill.power)
		if skill.stuns > 0 and monster.exists and monster.kind ~= "boss" then
			monster:stop()
			monster.state = "stunned"
		end
	end
end)

ui.action("drink", nil, function(room, player, hero)
	ui.need(player, hero.health < hero.most, "you are not hurt")
	player:burn("drunk", { potion = 1 })
	heal(hero, assert(content.assets.potion.heals))
	stats.note(room, player, hero, `Potions left: {player:count("potion")}`)
end)

return {}
