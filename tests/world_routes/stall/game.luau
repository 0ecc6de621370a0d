-- A game for the tests of the routes, the commands and the page. Each command does in one step what a test needs.
local game = vivarium.game { name = "stall", icons = { picture = "icons.png", frame = vector.create(8, 8, 0) } }

game.kind("hero", { speed = 20 })
game.player_fields { stash = { "text", saved = "character", seen_by = "nobody" } }
game.asset("gold", { label = "Gold", icon = 0, currency = true })
game.asset("apple", { label = "Red apple", icon = 1, stack = 100 })
game.asset("sword", { label = "Sword", icon = 2 })
game.economy { sources = { "harvest" }, slots = 8, market = { currency = "gold", listing_fee = 1, sale_percent = 10, max_listings = 40 } }
game.leaderboard("wealth", { label = "Wealth", season = "week" })
game.leaderboard("stocked", { label = "Times stocked", keep = "latest", progress = "stocked" })

function game.joined(room, player)
	room:spawn("hero", room:free_spot(), { owner = player })
end

-- It lists twelve lots of apples at rising prices, and one of two swords.
game.command("stock", {}, function(room, player)
	local sword = { asset = "sword", properties = { curse = "hidden" } }
	player:mint("harvest", { gold = 113, apple = 30, sword })
	player:list({ sword = 1 }, 90)
	player:mint("harvest", { sword })
	for price = 1, 12 do
		player:list({ apple = 2 }, price)
	end
	player:award("harvest", { apple = 1 }, "<img src=x onerror=alert(1)>")
	player:submit("wealth", player:count("gold"))
	player.progress.stocked = (player.progress.stocked or 0) + 1
	player.stash = "hidden"
end)

game.command("collect", {}, function(room, player)
	for _, letter in player.mail do
		player:collect(letter.id)
	end
end)
