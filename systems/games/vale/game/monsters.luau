-- Monsters patrol their dens, chase heroes round the walls, and give fair warning of each attack.
local vivarium = require("./vivarium")
local content = require("./content")
local game = require("./world")
local items = require("./items")
local stats = require("./stats")

type Room = vivarium.Room
type Body = vivarium.Body

local BREEDS = content.breeds
local LEASH: number = content.monsters.leash
local SECONDS_A_LEG = 4
local LOOKS_A_SECOND = 3
local TICKS_A_ROUTE = 5
local monsters = {}

local function difficulty(room: Room): content.Difficulty
	return content.difficulties[room.rules.difficulty]
end

-- A den is a line on the map, which its monsters walk along, or an area that they roam.
local function next_stop(room: Room, den: vivarium.Object): vector
	return if #den.points > 0 then den.points[math.random(#den.points)] else room:free_spot(2, den)
end

local function hatch(room: Room, id: number)
	local den = assert(room:object(id))
	local name = den.properties.breed
	local health = math.ceil(BREEDS[name].health * difficulty(room).health)
	local at = next_stop(room, den)
	local values = { breed = name, health = health, most = health, speed = BREEDS[name].speed, home = at, den = id }
	room:spawn(BREEDS[name].kind, at, values)
end
game.timer("hatch", hatch)

function monsters.populate(room: Room)
	for _, den in room:objects("den") do
		for _ = 1, den.properties.count do
			hatch(room, den.id)
		end
	end
end

local function reward(room: Room, hero: Body, monster: Body)
	local player = assert(hero.owner)
	local breed = BREEDS[monster.breed]
	items.drop(room, player, monster.position, "gold", math.random(breed.gold // 2 + 1, breed.gold), 0)
	for asset, percent in breed.drops do
		if math.random(100) <= percent then
			items.drop(room, player, monster.position, asset, 1, breed.tier + difficulty(room).tier)
		end
	end
	player.progress.kills += 1
	stats.earn(room, hero, breed.xp * difficulty(room).xp)
	local quest, done = stats.quest(player)
	if quest and quest.slay == monster.breed and player.quest_kills ~= nil and done < quest.count then
		player.quest_kills = done + 1
		stats.show(player)
		stats.note(room, player, hero, `{done + 1}/{quest.count}`)
	end
end

-- Every hero who is near shares in a kill, so nobody can steal one.
function monsters.wound(room: Room, monster: Body, hero: Body, damage: number)
	monster.health = math.max(monster.health - damage, 0)
	if monster.health == 0 then
		for _, helper in room:near("hero", monster, content.heroes.share) do
			if helper.health > 0 then
				reward(room, helper, monster)
			end
		end
		room:after(BREEDS[monster.breed].respawn, "hatch", monster.den)
		room:spawn("puff", monster.position)
		monster:despawn()
	elseif monster.state == "patrol" then
		monster.target = hero
		monster.state = "chase"
	end
end

local function hurt(room: Room, hero: Body, breed: string)
	if hero.health == 0 then
		return
	end
	hero.health = math.max(hero.health - math.ceil(BREEDS[breed].damage * difficulty(room).damage), 0)
	hero.hit_at = room.tick
	room:spawn("hurt", hero.position)
	if hero.health == 0 then
		hero.speed = 0
		assert(hero.owner):tell(`{BREEDS[breed].label} has struck you down. You lose nothing.`)
		room:after(content.heroes.rise_after, "rise", hero)
	end
end

game.timer("blast", function(room, at: vector, breed: string)
	room:spawn("boom", at)
	for _, hero in room:near("hero", at, content.monsters.blast_radius - 1.5) do
		hurt(room, hero, breed)
	end
end)

local function is_alive(hero: Body?): boolean
	return hero ~= nil and hero.exists and hero.health > 0
end

local function patrol(room: Room, monster: Body): string?
	local hero = assert(monster.woken_by)
	if monster:distance_to(hero) < BREEDS[monster.breed].sight and is_alive(hero) and room:can_see(monster, hero) then
		monster.target = hero
		return "chase"
	end
	local den = if math.random(SECONDS_A_LEG * LOOKS_A_SECOND) == 1 then room:object(monster.den) else nil
	if den then
		monster.home = next_stop(room, den)
		monster:go_to(monster.home)
	end
	return nil
end

local function chase(room: Room, monster: Body): string?
	local hero = monster.target
	if not is_alive(hero) or monster:distance_to(monster.home) > LEASH then
		monster:go_to(monster.home)
		return "retreat"
	elseif monster:distance_to(hero) <= BREEDS[monster.breed].reach and room:can_see(monster, hero) then
		return "windup"
	elseif (room.tick + monster.id) % TICKS_A_ROUTE == 0 then
		monster:go_to(hero)
	end
	return nil
end

local function rear_up(room: Room, monster: Body)
	local breed = BREEDS[monster.breed]
	monster:stop()
	if breed.blasts then
		for index, hero in room:near("hero", monster, breed.reach) do
			if index <= breed.blasts then
				room:spawn("warning", hero.position)
				room:after(breed.windup, "blast", hero.position, monster.breed)
			end
		end
	end
end

local function strike(room: Room, monster: Body): string?
	local breed = BREEDS[monster.breed]
	if monster.state_time < breed.windup then
		return nil
	elseif not breed.blasts and is_alive(monster.target) and monster:distance_to(monster.target) <= breed.reach + 2 then
		hurt(room, monster.target, monster.breed)
	end
	return "rest"
end

local STATES: { [string]: any } = {
	patrol = { tick = patrol, every = 1 / LOOKS_A_SECOND },
	chase = chase,
	windup = { enter = rear_up, tick = strike },
	rest = function(room: Room, monster: Body): string?
		return if monster.state_time >= content.monsters.rest then "chase" else nil
	end,
	stunned = function(room: Room, monster: Body): string?
		return if monster.state_time >= content.classes.mage.skill.stuns then "chase" else nil
	end,
	retreat = function(room: Room, monster: Body): string?
		if monster.state_time < 2 then
			return nil
		end
		monster.health = monster.most
		return "patrol"
	end,
}

for _, kind in { "monster", "boss" } do
	game.kind(kind, {
		sprite = content.sprite(kind),
		size = if kind == "boss" then 3 else 1.5,
		speed = 10,
		wakes = 48,
		bars = { { field = "health", out_of = "most", colour = "#e8484f" } },
		fields = {
			breed = { choice = content.names(BREEDS) },
			health = "int",
			most = "int",
			target = { "body", seen_by = "nobody" },
			home = { "point", seen_by = "nobody" },
			den = { "int", seen_by = "nobody" },
		},
	})
	game.states(kind, "patrol", STATES)
end

return monsters
