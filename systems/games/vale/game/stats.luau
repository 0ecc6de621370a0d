-- What follows from a player's experience, equipment and quest. An item is worn while it is bound.
local vivarium = require("./vivarium")
local content = require("./content")

local LEVELS: { number } = content.heroes.levels
local stats = {}

-- It gives the player's quest, if one is left, and how much of it is done.
function stats.quest(player: vivarium.Player): (content.Quest?, number)
	local quest = content.quests[player.quests_done + 1]
	if not quest then
		return nil, 0
	end
	return quest, math.min(if quest.bring then player:count(quest.bring) else player.quest_kills or 0, quest.count)
end

local function goal(player: vivarium.Player): string
	local quest, done = stats.quest(player)
	if not player.class then
		return content.story.choose
	elseif not quest then
		return content.story.finished
	elseif not player.quest_kills then
		return content.story.ask
	end
	return if done == quest.count then content.story.report else `{done}/{quest.count} {quest.goal}`
end

-- Brings the top bar up to date.
function stats.show(player: vivarium.Player)
	player.gold = player:count("gold")
	player.goal = goal(player)
	player.letters = if player.mail_count > 0 then player.mail_count else nil
end

-- Brings the level and the hero up to date too, which reads the whole bag.
function stats.refresh(player: vivarium.Player)
	stats.show(player)
	local level = 1
	while player.xp >= (LEVELS[level + 1] or math.huge) do
		level += 1
	end
	player.level = level
	player.score = level
	local hero = assert(player.body)
	local class = content.classes[player.class or "knight"]
	local total: { [string]: number } = {
		health = class.health.first + class.health.each_level * (level - 1),
		damage = class.damage.first + class.damage.each_level * (level - 1),
		luck = 0,
	}
	for _, lot in player.bag do
		local asset = content.assets[lot.asset]
		if lot.is_bound and asset then
			total[asset.stat] += asset.gives * lot.properties.bonus
		end
	end
	hero.class = player.class or "knight"
	hero.most = total.health
	hero.health = math.min(hero.health, total.health)
	hero.damage = total.damage
	hero.luck = total.luck
end

-- Floats a few words up from a body. Only this player is sent them.
function stats.note(room: vivarium.Room, player: vivarium.Player, body: vivarium.Body, title: string)
	local at = body.position + vector.create(math.random(-1, 1), -5, 0)
	room:spawn("note", at, { title = title, velocity = vector.create(0, -9, 0), hidden = { player } })
end

function stats.earn(room: vivarium.Room, hero: vivarium.Body, xp: number)
	local player = assert(hero.owner)
	local next_level = LEVELS[player.level + 1]
	if not next_level or player.is_bot and player.level >= content.heroes.bot_level then
		return
	end
	player.xp += xp
	if player.xp >= next_level then
		stats.refresh(player)
		hero.health = hero.most
		room:spawn("glory", hero.position)
		player:tell(`Level {player.level}! You have {hero.most} health, and deal {hero.damage} damage.`)
	end
end

return stats
