-- The files of `data/`, with their types.
local vivarium = require("./vivarium")

type Growth = { first: number, each_level: number }

export type Class = {
	label: string, about: string, icon: number, weapon: string, health: Growth, damage: Growth,
	blow: { reach: number, pause: number, targets: number, is_spell: boolean },
	skill: { radius: number, power: number, heals: number, stuns: number, effect: string },
}
export type Asset = {
	label: string, icon: number, worth: number, currency: boolean?, stack: number?, heals: number?,
	slot: string?, stat: string, gives: number,
}
export type Breed = {
	label: string, kind: string, health: number, damage: number, speed: number,
	sight: number, reach: number, windup: number, blasts: number?,
	respawn: number, xp: number, gold: number, tier: number, drops: { [string]: number },
}
export type Difficulty = { label: string, about: string, health: number, damage: number, xp: number, tier: number }
export type Quest = {
	title: string, offer: string, thanks: string, goal: string, slay: string?, bring: string?, count: number,
	reward: { gold: number, xp: number, asset: string, tier: number },
}

local heroes = vivarium.content("data/heroes.toml")
local items = vivarium.content("data/items.toml")
local looks = vivarium.content("data/looks.toml")
local monsters = vivarium.content("data/monsters.toml")
local story = vivarium.content("data/quests.toml")

local function names(entries: { [string]: any }): { string }
	local found = {}
	for name in entries do
		table.insert(found, name)
	end
	return found
end

local function sprite(name: string): vivarium.Sprite
	local look = looks.sprites[name]
	local frame = vector.create(look.side, look.side, 0)
	local offset = vector.create(0, -look.raised_by, 0)
	return { picture = look.picture, frame = frame, offset = offset, animations = look.animations }
end

return {
	names = names,
	sprite = sprite,
	effects = looks.effects :: { [string]: number },
	heroes = heroes,
	items = items,
	monsters = monsters,
	story = story,
	words = vivarium.content("data/words.toml"),
	classes = heroes.classes :: { [string]: Class },
	assets = items.assets :: { [string]: Asset },
	breeds = monsters.breeds :: { [string]: Breed },
	difficulties = monsters.difficulties :: { [string]: Difficulty },
	quests = story.quests :: { Quest },
	folk = vivarium.content("data/folk.toml") :: { [string]: { name: string, says: string } },
}
