-- The players' bodies: how they come, go through doors, heal and leave.
local vivarium = require("./vivarium")

local GUILDS: { string } = vivarium.content("guilds.json")
local SPEED = 22
local SPRITE: vivarium.Sprite = {
	picture = "art/wizard.png",
	frame = vector.create(16, 16, 0),
	animations = {
		{ first = 0, count = 4, moving = true, facing = "left", mirrored = true } :: vivarium.Animation,
		{ first = 0, count = 4, moving = true },
	},
}

local function smallest_guild(room: vivarium.Room, newcomer: vivarium.Player): number
	local sizes = table.create(#GUILDS, 0)
	for _, player in room:players() do
		if player ~= newcomer and player.team then
			sizes[player.team] += 1
		end
	end
	return assert(table.find(sizes, math.min(table.unpack(sizes))))
end

local function set_speed(player: vivarium.Player, speed: number)
	if player.body then
		player.body.speed = speed
	end
end

return function(game: vivarium.Game)
	game.player_fields { guild = { choice = GUILDS }, gold = { "int", min = 0, seen_by = "owner" } }
	game.kind("wizard", {
		sprite = SPRITE,
		colour = "#4a5fd0",
		speed = SPEED,
		solid = true,
		fields = { health = { record = { now = "int", most = "int" }, default = { now = 5, most = 5 } } },
		bars = { { field = "health.now", out_of = "health.most", colour = "#e8484f" } },
	})

	function game.joined(room, player)
		local team = smallest_guild(room, player)
		player.team = team
		player.guild = GUILDS[team]
		room:spawn("wizard", room:free_spot(2, room:object("start")), { owner = player })
	end

	-- Gold is kept as progress, which outlasts the visit. The field only shows it.
	function game.tick(room)
		for _, player in room:players() do
			player.gold = player.progress.gold
		end
	end

	game.think("wizard", function(room, wizard)
		local door = room:object_at("door", wizard)
		local player = wizard.owner
		if door and player then
			local luggage = { pack = player.pack, team = player.team, health = wizard.health }
			if room:send(player, door.properties.room, luggage) then
				wizard:despawn()
			end
		end
	end)

	function game.arrived(room, player, luggage, from, is_returned)
		-- A room of another game can send a player here too.
		if not luggage then
			return
		end
		player.pack = luggage.pack
		player.team = luggage.team
		player.guild = GUILDS[luggage.team]
		if player.body then
			player.body.health = luggage.health
		end
		player:tell(if is_returned then "The stairs are blocked." else `You have left the {from}.`)
	end

	function game.disconnected(room, player)
		set_speed(player, 0)
	end

	function game.reconnected(room, player)
		set_speed(player, SPEED)
	end

	function game.left(room, player)
		for _, trap in room:bodies("trap") do
			if trap.setter == player then
				trap:despawn()
			end
		end
	end

	game.every(5, function(room)
		for _, wizard in room:bodies("wizard") do
			wizard.health.now = math.min(wizard.health.now + 1, wizard.health.most)
		end
	end)

	-- An earlier version kept a wizard's health as one number, `hearts`.
	game.migrate("wizard.hearts", function(room, wizard, hearts)
		wizard.health.now = hearts
	end)
end
