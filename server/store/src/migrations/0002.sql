-- A `look` is the same for names that a reader could take for each other. The server fills in those that are empty,
-- and folds their names again. It is not unique, since names that were stored before it may look alike.
ALTER TABLE accounts ADD COLUMN look TEXT NOT NULL DEFAULT '';
CREATE INDEX accounts_by_look ON accounts (look);
ALTER TABLE characters ADD COLUMN look TEXT NOT NULL DEFAULT '';
CREATE INDEX characters_by_look ON characters (look);
ALTER TABLE guilds ADD COLUMN look TEXT NOT NULL DEFAULT '';
CREATE INDEX guilds_by_look ON guilds (look);

-- Each instance of a room that has had a character or a transfer, and the tick of its last cut. A closed one can save
-- nothing more, and neither can a host of an earlier epoch.
CREATE TABLE instances (
    id BIGINT PRIMARY KEY,
    room TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    tick BIGINT NOT NULL,
    is_closed BIGINT NOT NULL,
    -- The entries of its journal that have lower numbers have been applied.
    next_entry BIGINT NOT NULL DEFAULT 0,
    -- The answers to the entries of its last cut, as a JSON object by their numbers.
    answers TEXT NOT NULL DEFAULT '{}'
);

-- The one instance that may write a character's belongings in a game, if any, and its first tick with them. New items
-- of the character get ids from `next_item` up to `end_item`. A deleted character's row lasts until its goods have ended.
CREATE TABLE checkouts (
    holder BIGINT NOT NULL,
    game TEXT NOT NULL,
    instance BIGINT,
    since BIGINT NOT NULL,
    account BIGINT NOT NULL,
    next_item BIGINT NOT NULL DEFAULT 0,
    end_item BIGINT NOT NULL DEFAULT 0,
    is_deleted BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (holder, game)
);
CREATE INDEX checkouts_of_instance ON checkouts (instance);
CREATE INDEX checkouts_of_account ON checkouts (account, game);
CREATE INDEX checkouts_of_deleted ON checkouts (holder) WHERE is_deleted = 1;

-- Luggage, in hexadecimal, that has left the seat `player` of the instance `source`. Only `instance` may take it in.
CREATE TABLE transfers (
    source BIGINT NOT NULL REFERENCES instances,
    player BIGINT NOT NULL,
    traveller BIGINT REFERENCES characters ON DELETE SET NULL,
    game TEXT NOT NULL,
    luggage TEXT NOT NULL,
    instance BIGINT,
    since BIGINT NOT NULL,
    has_arrived BIGINT NOT NULL,
    -- A guest's bag and records, in hexadecimal.
    belongings TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (source, player)
);
CREATE INDEX transfers_of_traveller ON transfers (traveller);
CREATE INDEX transfers_of_instance ON transfers (instance);

-- The last versions of each scripted game. The highest number is in play. A package is empty if the script was built
-- into the program. SQLite has no type BYTEA, but keeps bytes as they are in a column of any type.
CREATE TABLE releases (
    game TEXT NOT NULL,
    number BIGINT NOT NULL,
    version TEXT NOT NULL,
    may_drop BIGINT NOT NULL,
    at BIGINT NOT NULL,
    package BYTEA NOT NULL,
    PRIMARY KEY (game, number)
);
