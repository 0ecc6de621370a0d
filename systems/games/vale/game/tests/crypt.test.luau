local vivarium = require("../vivarium")
local play = require("./play")

vivarium.test("the warden sends a leader's party, and no stranger", function(room)
	local ada = play.character(room, "ada")
	local bob = play.character(room, "bob")
	play.character(room, "stranger")
	room:group({ ada, bob })
	play.visit(room, ada, "warden")
	room:events()
	play.press(room, ada, "Hard", "")
	local events = table.concat(room:events(), "\n")
	local _, sent = string.gsub(events, "crypt", "")
	assert(sent == 2 and not string.find(events, "stranger"), events)
end, play.FIELD)

vivarium.test("the hard crypt has a tougher king", function(room)
	room:arrive("ada", "start", "field")
	assert(room:bodies("boss")[1].most == 2750 and play.happened(room, "The crypt: Hard"))
end, { map = "maps/crypt.tmx", difficulty = "hard" })

vivarium.test("the king's blast hits only those who stay in the circle", function(room)
	local king = play.alone_with(room, "king")
	local slow = play.hero(room:join("slow"))
	local quick = play.hero(room:join("quick"))
	slow.position = vector.create(38, 44, 0)
	quick.position = vector.create(54, 44, 0)
	king.position = vector.create(46, 32, 0)
	while room:count("warning") == 0 do
		room:run()
	end
	quick.position = vector.create(60, 60, 0)
	room:run(1.2)
	assert(slow.health < slow.most and quick.health == quick.most)
end, play.CRYPT)

vivarium.test("all who are at the king's fall finish the quest, and get treasure", function(room)
	local king = play.alone_with(room, "king")
	local party = { play.character(room, "ada"), play.character(room, "bob", "Mage") }
	for _, player in party do
		player.quests_done = 2
		player.quest_kills = 0
		play.hero(player).position = king.position
	end
	king.health = 1
	play.slay(room, party[1], king)
	for _, player in party do
		play.gather(room, player)
		assert(player.quest_kills == 1 and player.gold > 80 and player:count("armour") == 1)
	end
end, play.CRYPT)
