-- At every tick, each creature that is awake picks the nearest player, and chases them round the walls.
local game = vivarium.game { map = "map.tmx", view = 96 }

game.rules { awake = { default = 0, min = 0, max = 100000 }, asleep = { default = 0, min = 0, max = 100000 } }
game.kind("hero", { speed = 20 })
game.kind("creature", { speed = 16, wakes = 150 })

-- Those in the den are too far from the arena to wake. They are spawned over many ticks, to stay within a tick's budget.
function game.tick(room)
	local count = room:count("creature")
	for number = count + 1, math.min(count + 250, room.rules.awake + room.rules.asleep) do
		room:spawn("creature", room:free_spot(2, room:object(if number <= room.rules.awake then "arena" else "den")))
	end
end

function game.joined(room, player)
	room:spawn("hero", room:free_spot(2, room:object("arena")), { owner = player })
end

-- One that catches its player begins again elsewhere, so that all are always finding paths.
game.think("creature", function(room, creature)
	local hero = room:nearest("hero", creature)
	if not hero then return end
	if creature:distance_to(hero) < 3 then creature.position = room:free_spot(2, room:object("arena")) end
	creature:go_to(hero)
end)
