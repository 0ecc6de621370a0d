local vivarium = require("./vivarium")

local function happened(room: vivarium.TestRoom, text: string): boolean
	return string.find(table.concat(room:events(), "\n"), text, 1, true) ~= nil
end

local function visit_marta(room: vivarium.TestRoom, gold: number): vivarium.Player
	local ada = room:join("ada", { gold = gold })
	local wizard = assert(ada.body)
	wizard.position = room:bodies("keeper")[1].position + vector.create(0, 6, 0)
	room:run()
	return ada
end

vivarium.test("newcomers are dealt into the guilds", function(room)
	local ada = room:join("ada")
	local bob = room:join("bob")
	assert(ada.team == 1 and ada.guild == "Owls" and bob.team == 2 and bob.guild == "Foxes")
	assert(ada.name == "ada" and ada.id ~= bob.id and ada.is_connected and not ada.is_bot and not ada.is_host)
	local wizard = assert(ada.body)
	assert(wizard.kind == "wizard" and wizard.owner == ada and wizard.id ~= assert(bob.body).id and wizard.size == 1.5)
	ada:leave()
	assert(not ada.exists and not wizard.exists and #room:players() == 1 and room:count("wizard") == 1)
	assert(room:join("cy").guild == "Owls")
end)

vivarium.test("a wizard walks until a wall stops them", function(room)
	local ada = room:join("ada")
	local wizard = assert(ada.body)
	wizard.position = vector.create(26, 30, 0)
	local began = room.tick
	ada:steer(vector.create(-1, 0, 0))
	room:run(0.5)
	assert(room.tick == began + 15 and math.abs(room.time - room.tick / 30) < 0.04)
	assert(ada.heading.x == -1 and wizard.velocity.x == -22 and not wizard.blocked)
	assert(math.abs(wizard.position.x - 15) < 0.01)
	room:run(1)
	assert(wizard.blocked and math.abs(wizard.position.x - 5.5) < 0.01)
	assert(room.size == vector.create(76, 44, 0))
end)

vivarium.test("a player with no body looks where the camera is", function(room)
	local ada = room:join("ada")
	assert(ada.body):despawn()
	ada.camera = vector.create(10, 20, 0)
	room:run()
	assert(ada.body == nil and ada.camera == vector.create(10, 20, 0))
end)

vivarium.test("Marta talks to whoever is near", function(room)
	local ada = visit_marta(room, 0)
	local marta = room:bodies("keeper")[1]
	assert(marta.title == "Marta" and marta.gaze == vector.create(0, 6, 0))
	local hello = assert(ada.panel)
	assert(hello.title == "Marta" and hello.text == vivarium.content("dialogue.toml").hello.text)
	ada:command(assert(assert(hello.buttons)[2].command))
	assert(assert(ada.panel).text == vivarium.content("dialogue.toml").slimes.text)
	ada:command("goodbye")
	assert(not ada.panel)
end)

vivarium.test("walking away ends the talk", function(room)
	local ada = visit_marta(room, 9)
	ada:steer(vector.create(0, 1, 0))
	room:run(1)
	assert(not ada.panel)
	ada:command("buy potion 1")
	assert(happened(room, "Marta cannot hear you") and #ada.pack == 0)
end)

vivarium.test("the shop sells what can be paid for and carried", function(room)
	local ada = visit_marta(room, 13)
	ada:command("shop")
	assert(ada.last_bought == nil)
	local rows = assert(assert(ada.panel).rows)
	assert(rows[1].number == 20 and rows[1].icon == 2 and assert(rows[1].buttons)[1].command == nil)
	ada:command(assert(assert(rows[3].buttons)[1].command))
	ada:command("buy potion 4")
	assert(table.concat(ada.pack, " ") == "trap potion potion potion potion")
	assert(ada.progress.gold == 2 and ada.gold == 2 and assert(ada.panel).text == "Another potion?")
	ada:command("buy trap 1")
	assert(happened(room, "that costs 3 gold"))
	ada.progress.gold = 50
	ada:command("buy potion 2")
	assert(happened(room, "your pack is full") and ada.progress.gold == 50)
end)

vivarium.test("a potion heals at once, and time does slowly", function(room)
	local ada = room:join("ada")
	local wizard = assert(ada.body)
	wizard.health.now = 1
	room:run(5)
	assert(wizard.health.now == 2)
	ada.pack = { "trap", "potion" }
	ada:command("drink")
	assert(wizard.health.now == 5 and #ada.pack == 1)
	ada:command("drink")
	assert(happened(room, "you have no potion"))
end)

vivarium.test("the key wins the game for a guild", function(room)
	local ada = visit_marta(room, 20)
	assert(not room.is_over)
	ada:command("buy key 1")
	assert(room.is_over and happened(room, "the Owls have the key"))
end)

vivarium.test("the stairs lead to the ruin", function(room)
	local ada = room:join("ada")
	local wizard = assert(ada.body)
	local stairs = assert(room:object("stairs"))
	assert(stairs.class == "door" and stairs.layer == "places" and stairs.size == vector.create(4, 4, 0))
	wizard.position = stairs.position
	room:run(0.1)
	assert(happened(room, "ruin") and not wizard.exists)
end)

vivarium.test("a wizard waits for a lost connection", function(room)
	local ada = room:join("ada")
	local wizard = assert(ada.body)
	ada:steer(vector.create(1, 0, 0))
	ada:disconnect()
	local stood = wizard.position
	room:run(0.2)
	assert(not ada.is_connected and wizard.speed == 0 and wizard.position == stood)
	ada:reconnect()
	assert(wizard.speed > 0)
end)
