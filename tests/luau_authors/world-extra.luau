--!nocheck
--!nolint UnknownGlobal
-- This follows the game of docs/persistent-world.md, and uses the parts of the API that the page leaves to the reference.
game.leaderboard("times", { lowest_best = true })

game.answer("shown", function(room, player, answer)
	for _, listing in answer.listings or {} do
		player:tell(`{listing.seller} {listing.is_own} {listing.seconds_left} {answer.next}`)
	end
	if answer.ranks then
		player:tell(`{answer.ranks[1].score} leads {answer.total} in season {answer.season}`)
	elseif not answer.ok then
		player:tell(`{answer.code}: {answer.reason}`)
	end
end)

function game.regrouped(room, player)
	player:tell(`{player.name} is one of {if player.party then #player.party.members else 1}`)
end
