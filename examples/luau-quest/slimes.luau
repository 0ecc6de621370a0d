-- Slimes rest by their burrows, chase whoever they see, and hatch again some time after they are zapped.
local vivarium = require("./vivarium")

local RANGE = 30
local SPRITE: vivarium.Sprite = {
	picture = "art/slime.png",
	animations = {
		{ first = 1, is = { state = "digest" } } :: vivarium.Animation,
		{ first = 0, count = 4, rate = 10, has = "is_angry" },
		{ first = 0, count = 2, rate = 2 },
	},
}
local slimes = {}

function slimes.hatch(room: vivarium.Room, burrow: number)
	local home = assert(room:object(burrow)).position
	room:spawn("slime", home, { burrow = burrow, home = home })
end

function slimes.kill(room: vivarium.Room, slime: vivarium.Body, hunter: vivarium.Player)
	hunter.progress.gold += room.rules.bounty
	room:score(hunter, hunter.score + 1)
	local totals = room :: any
	totals.slain += 1
	room:after(room.rules.respawn_seconds, "hatch", slime.burrow)
	room:spawn("puff", slime.position)
	slime:despawn()
end

local function bite(room: vivarium.Room, wizard: vivarium.Body)
	wizard.health.now -= 1
	if wizard.health.now == 0 then
		local player = assert(wizard.owner)
		room:death(player, nil, "slime")
		player.progress.gold //= 2
		wizard.health.now = wizard.health.most
		wizard.position = room:free_spot(2, room:object("start"))
	end
end

function slimes.declare(game: vivarium.Game)
	game.room_fields { slain = "int" }
	game.kind("slime", {
		sprite = SPRITE,
		speed = 13,
		wakes = RANGE,
		trail = true,
		fields = {
			burrow = { "int", seen_by = "nobody" },
			home = { "point", seen_by = "nobody" },
			is_angry = "flag",
		},
	})
	game.timer("hatch", slimes.hatch)

	game.states("slime", "rest", {
		rest = function(room: vivarium.Room, slime: vivarium.Body): string?
			local prey = slime.woken_by
			return if prey and room.rules.mood == "fierce" and room:can_see(slime, prey) then "chase" else nil
		end,
		chase = {
			enter = function(room, slime)
				slime.is_angry = true
			end,
			tick = function(room, slime)
				local prey = room:nearest("wizard", slime, RANGE)
				if not prey or slime.state_time > 6 then
					slime:go_to(slime.home)
					return "rest"
				end
				slime:go_to(prey)
				return nil
			end,
			leave = function(room, slime)
				slime.is_angry = false
			end,
		},
		digest = {
			enter = function(room, slime)
				slime:stop()
			end,
			tick = function(room, slime)
				return if slime.state_time >= 1 then "rest" else nil
			end,
		},
	})

	game.touch("slime", "wizard", function(room, slime, wizard)
		if slime.state == "chase" then
			slime.state = "digest"
			bite(room, wizard)
		end
	end)

	-- The zap hits whatever the player saw under the pointer, though it has moved since.
	game.command("zap", "point", function(room, player, target: vector)
		local wizard = player.body
		if not wizard or wizard:distance_to(target) > RANGE / 2 then
			return player:refuse("that is too far")
		elseif room:is_wall(target) or not room:can_see(wizard, target) then
			return player:refuse("a wall is in the way")
		end
		local slime = room:near("slime", target, 1, player.seen)[1]
		if slime then
			slimes.kill(room, slime, player)
		else
			room:spawn("puff", target)
		end
	end)
end

return slimes
