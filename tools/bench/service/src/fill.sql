-- Fills an empty database. The table `plan` says how many users and games. Each user has one bot, and both are ranked.
-- Games take turns: in a room, matched, and two on the ladder. User 1, or its bot, is in one of each 25.
-- Ids are scattered, as random ones are.

CREATE TEMP TABLE people (n INTEGER PRIMARY KEY, account, bot);
WITH RECURSIVE count(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM count, plan WHERE n < users)
INSERT INTO people SELECT n, 1000 + 2 * (n * 2654435761 % 4294967296), 1001 + 2 * (n * 2654435761 % 4294967296) FROM count;

INSERT INTO accounts (id, name, folded, look, password, created_at)
SELECT account, 'User ' || n, 'user ' || n, 'user ' || n, hex(zeroblob(48)), 0 FROM people;
INSERT INTO bots (id, owner, title, description, created_at) SELECT bot, account, 'Bot ' || n, hex(zeroblob(40)), 0 FROM people;
INSERT INTO ratings (id, board, account, rating, wins, losses, is_ranked, game)
SELECT account, 'players', account, 1000 + n * 7919 % 100003 / 100.0, 3, 2, 1, 'snake' FROM people UNION ALL
SELECT bot, 'bots', account, 1000 + n * 104729 % 100003 / 100.0, 5, 5, 1, 'snake' FROM people;

WITH RECURSIVE count(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM count, plan WHERE n < games)
INSERT INTO games (number, id, kind, is_ladder, room, players, result, finished_at, game)
SELECT n, printf('%016x', n * 2654435761 % 4294967296), CASE n % 4 WHEN 0 THEN 'room' WHEN 1 THEN 'match' ELSE 'ladder' END,
    n % 4 > 1, 'duel', '["User A","User B"]', 'User A wins: User B ran into a wall at step 40', 1700000000 + n, 'snake'
FROM count;

INSERT INTO sides (game, side, entrant, name, account, bot, outcome, rating_before, rating_after)
SELECT number, side, iif(is_ladder, bot, account), 'User ' || n, account, iif(is_ladder, bot, NULL),
    iif(side, 'loss', 'win'), 1500.0, iif(side, 1490.5, 1509.5)
FROM plan CROSS JOIN games CROSS JOIN (SELECT 0 AS side UNION ALL SELECT 1) CROSS JOIN people
WHERE kind <> 'room' AND n = iif(side = 0 AND number % 25 = 1, 1, 2 + (number * 48271 + side) % (users - 1));
