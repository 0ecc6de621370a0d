
-- Each game has a ladder of its own. All that was stored before that is the duel's.
ALTER TABLE bots ADD COLUMN game TEXT NOT NULL DEFAULT 'snake';
UPDATE settings SET name = 'frozen snake' WHERE name = 'frozen';

-- A version with no source has no language. The `component` of one in Java is its jar.
ALTER TABLE versions ADD COLUMN language TEXT;
UPDATE versions SET language = 'javascript' WHERE source IS NOT NULL;

-- Older records of rooms do not say what was played in them.
ALTER TABLE games ADD COLUMN game TEXT;
UPDATE games SET game = 'snake' WHERE kind <> 'room';
CREATE INDEX games_of_game ON games (game, is_ladder, number);

-- A side with no place is of an older game of two, and has the place that its outcome tells.
ALTER TABLE sides ADD COLUMN version BIGINT;
ALTER TABLE sides ADD COLUMN team BIGINT;
ALTER TABLE sides ADD COLUMN place BIGINT;

-- An account has a rating on each ladder on which it has played, and a bot has one. A house bot has another id on each.
ALTER TABLE ratings RENAME TO duel_ratings;
CREATE TABLE ratings (
    id BIGINT NOT NULL,
    board TEXT NOT NULL,
    account BIGINT REFERENCES accounts ON DELETE CASCADE,
    house TEXT,
    rating DOUBLE PRECISION NOT NULL DEFAULT 1500.0,
    deviation DOUBLE PRECISION NOT NULL DEFAULT 350.0,
    volatility DOUBLE PRECISION NOT NULL DEFAULT 0.06,
    wins BIGINT NOT NULL DEFAULT 0,
    losses BIGINT NOT NULL DEFAULT 0,
    draws BIGINT NOT NULL DEFAULT 0,
    is_ranked BIGINT NOT NULL DEFAULT 0,
    -- Of a bot: its turns on the ladder since its version changed, and when the last was, in milliseconds.
    turns BIGINT NOT NULL DEFAULT 0,
    turn_ms BIGINT NOT NULL DEFAULT 0,
    game TEXT NOT NULL,
    CONSTRAINT ratings_by_id PRIMARY KEY (id, game)
);
INSERT INTO ratings SELECT *, 'snake' FROM duel_ratings;
DROP TABLE duel_ratings;
CREATE INDEX ratings_in_order ON ratings (game, board, is_ranked, rating DESC, id);
CREATE INDEX ratings_by_turn ON ratings (board, turn_ms);
CREATE INDEX ratings_of_account ON ratings (account);

-- How many on each board are ranked. Counting them would take most of the time of a page of rankings. Triggers keep it.
DROP TABLE boards;
CREATE TABLE boards (game TEXT NOT NULL, board TEXT NOT NULL, ranked BIGINT NOT NULL, PRIMARY KEY (game, board));
INSERT INTO boards SELECT game, board, SUM(is_ranked) FROM ratings GROUP BY game, board;
