local vivarium = require("../vivarium")
local play = require("./play")

vivarium.test("the elder gives three quests in order, and pays once for each", function(room)
	local ada = play.character(room, "ada")
	play.visit(room, ada, "elder")
	play.press(room, ada, "Accept")
	assert(ada.goal == "0/10 Slimes, east of town")
	ada:command("quest")
	assert(play.happened(room, "not done yet"))

	ada.quest_kills = 10
	play.visit(room, ada, "elder")
	play.press(room, ada, "Finish (10/10)")
	assert(ada.gold == 45 and ada.level == 2 and ada:count("armour") == 1)

	play.press(room, ada, "Accept")
	ada:mint("loot", { pelt = 7 })
	ada:command("quest")
	assert(ada.gold == 95 and ada:count("pelt") == 1 and play.hero(ada).luck > 0)

	ada:command("quest")
	ada.quest_kills = 1
	ada:command("quest")
	ada:command("quest")
	assert(ada.gold == 295 and ada.quests_done == 3 and play.happened(room, "no more quests"))
end)

vivarium.test("a reward waits while the bag is full", function(room)
	local ada = play.character(room, "ada")
	ada.quest_kills = 10
	ada:mint("loot", { bone = 50 * ada.free_slots })
	play.visit(room, ada, "elder")
	play.press(room, ada, "Finish (10/10)")
	assert(play.happened(room, "the bag is full") and ada.quests_done == 0 and ada:count("gold") == 20)
	ada:command("discard bone")
	ada:command("quest")
	assert(ada.quests_done == 1)
end)

vivarium.test("only the quest's breed counts, and only once it is taken", function(room)
	local ada = play.character(room, "ada")
	local function slay(breed: string)
		for _, monster in room:bodies("monster") do
			monster:despawn()
		end
		play.slay(room, ada, room:spawn("monster", vector.create(60, 114, 0), { breed = breed, health = 1, most = 1 }))
	end
	slay("slime")
	ada.quest_kills = 0
	slay("wolf")
	slay("slime")
	assert(ada.quest_kills == 1 and ada.goal == "1/10 Slimes, east of town")
end, play.FIELD)
