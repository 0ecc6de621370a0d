-- Vale, a small online world. Each module declares its own part of the game. Begin with `world.luau`.
local content = require("./content")
local game = require("./world")
local monsters = require("./monsters")

require("./heroes")
require("./quests")
require("./shops")
require("./market")
require("./mail")
require("./trade")
require("./menu")

function game.start(room)
	for _, door in room:objects("door") do
		room:spawn("door", door.position, door.properties)
	end
	for _, place in room:objects("folk") do
		room:spawn("folk", place.position, { role = place.name, title = content.folk[place.name].name })
	end
	monsters.populate(room)
end
