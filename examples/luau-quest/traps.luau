-- A trap is seen only by its setter's guild, and rusts away unless a slime springs it first.
local slimes = require("./slimes")
local vivarium = require("./vivarium")

return function(game: vivarium.Game)
	game.kind("trap", {
		sprite = { picture = "art/trap.png", size = vector.create(3, 3, 0), offset = vector.create(0, -0.25, 0) },
		shape = "square",
		size = 1,
		fields = { setter = { "player", seen_by = "team" }, rust_timer = { "int", seen_by = "nobody" } },
	})

	game.command("trap", nil, function(room, player)
		local place = table.find(player.pack, "trap")
		local wizard = player.body
		if not place or not wizard then
			return player:refuse("you have no trap")
		end
		table.remove(player.pack, place)
		local trap = room:spawn("trap", wizard.position, { setter = player, team = player.team })
		trap.hidden = { assert(player.team) }
		trap.rust_timer = room:after(30, "rust", trap)
	end)

	game.timer("rust", function(room, trap: vivarium.Body?)
		if trap and trap.exists then
			trap:despawn()
		end
	end)

	game.touch("trap", "slime", function(room, trap, slime)
		slimes.kill(room, slime, trap.setter)
		room:cancel(trap.rust_timer)
		trap:despawn()
	end)
end
