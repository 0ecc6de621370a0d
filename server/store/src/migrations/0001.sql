-- Times are seconds since 1970, and truth is 0 or 1. A `folded` name is the form in which it is unique.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE accounts (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE,
    password TEXT NOT NULL,
    is_master BIGINT NOT NULL DEFAULT 0,
    chosen BIGINT,
    created_at BIGINT NOT NULL
);

CREATE TABLE sessions (
    id BIGINT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    account BIGINT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    agent TEXT NOT NULL
);
CREATE INDEX sessions_of_account ON sessions (account);

-- Accounts that a studio's own backend logs in to, by its ids for them. They have no password.
CREATE TABLE backend_users (id TEXT PRIMARY KEY, account BIGINT NOT NULL UNIQUE REFERENCES accounts ON DELETE CASCADE);

-- Guests' tokens are signed, not stored. These no longer count.
CREATE TABLE ended_guests (id BIGINT PRIMARY KEY, expires_at BIGINT NOT NULL);
CREATE INDEX ended_guests_by_time ON ended_guests (expires_at);

CREATE TABLE codes (code TEXT PRIMARY KEY, uses BIGINT NOT NULL);

CREATE TABLE characters (
    id BIGINT PRIMARY KEY,
    account BIGINT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE
);
CREATE INDEX characters_of_account ON characters (account);

CREATE TABLE progress (
    holder BIGINT NOT NULL REFERENCES characters ON DELETE CASCADE,
    game TEXT NOT NULL,
    name TEXT NOT NULL,
    value BIGINT NOT NULL,
    PRIMARY KEY (holder, game, name)
);

CREATE TABLE bots (
    id BIGINT PRIMARY KEY,
    owner BIGINT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    version BIGINT,
    last_version BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL
);
CREATE INDEX bots_of_owner ON bots (owner);

-- `component` is deflated; `bytes` is its size before that.
CREATE TABLE versions (
    bot BIGINT NOT NULL REFERENCES bots ON DELETE CASCADE,
    number BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    source TEXT,
    component BLOB NOT NULL,
    PRIMARY KEY (bot, number)
);

-- `id` is that of an account or of a bot. A house bot has a name of its own, and no account.
CREATE TABLE ratings (
    id BIGINT PRIMARY KEY,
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
    turn_ms BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX ratings_in_order ON ratings (board, is_ranked, rating DESC, id);
CREATE INDEX ratings_by_turn ON ratings (board, turn_ms);
CREATE INDEX ratings_of_account ON ratings (account);

-- How many on each board are ranked. Counting them would take most of the time of a page of rankings.
CREATE TABLE boards (board TEXT PRIMARY KEY, ranked BIGINT NOT NULL);
INSERT INTO boards VALUES ('players', 0), ('bots', 0);
CREATE TRIGGER rating_added AFTER INSERT ON ratings WHEN NEW.is_ranked
    BEGIN UPDATE boards SET ranked = ranked + 1 WHERE board = NEW.board; END;
CREATE TRIGGER rating_ranked AFTER UPDATE OF is_ranked ON ratings WHEN NEW.is_ranked <> OLD.is_ranked
    BEGIN UPDATE boards SET ranked = ranked + NEW.is_ranked - OLD.is_ranked WHERE board = NEW.board; END;
CREATE TRIGGER rating_deleted AFTER DELETE ON ratings WHEN OLD.is_ranked
    BEGIN UPDATE boards SET ranked = ranked - 1 WHERE board = OLD.board; END;

-- `id` is the room's instance, so a result that is sent again is stored once. `players` is a JSON array.
CREATE TABLE games (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    is_ladder BIGINT NOT NULL,
    room TEXT NOT NULL,
    players TEXT NOT NULL,
    result TEXT NOT NULL,
    finished_at BIGINT NOT NULL
);
CREATE INDEX games_in_order ON games (is_ladder, number);

-- `entrant` is the bot in a ladder game, and otherwise the account.
CREATE TABLE sides (
    game BIGINT NOT NULL REFERENCES games,
    side BIGINT NOT NULL,
    entrant BIGINT NOT NULL,
    name TEXT NOT NULL,
    account BIGINT,
    bot BIGINT,
    outcome TEXT NOT NULL,
    rating_before DOUBLE PRECISION,
    rating_after DOUBLE PRECISION,
    PRIMARY KEY (game, side)
);
CREATE INDEX sides_of_entrant ON sides (entrant, game);
CREATE INDEX sides_of_bot ON sides (bot, game);

-- A wish to be friends, which is granted if `other` has one too, or a block. `other` may be a guest.
CREATE TABLE ties (
    account BIGINT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    other BIGINT NOT NULL,
    name TEXT NOT NULL,
    is_block BIGINT NOT NULL,
    PRIMARY KEY (account, other)
);
CREATE INDEX ties_to_other ON ties (other);

CREATE TABLE guilds (id BIGINT PRIMARY KEY, name TEXT NOT NULL, folded TEXT NOT NULL UNIQUE, leader BIGINT NOT NULL);

CREATE TABLE members (
    account BIGINT PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    guild BIGINT NOT NULL REFERENCES guilds ON DELETE CASCADE,
    seniority BIGINT NOT NULL
);
CREATE INDEX members_of_guild ON members (guild, seniority);

CREATE TABLE invitations (
    guild BIGINT NOT NULL REFERENCES guilds ON DELETE CASCADE,
    account BIGINT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (guild, account)
);
CREATE INDEX invitations_of_account ON invitations (account);

-- `target` is an account or a guest.
CREATE TABLE sanctions (
    target BIGINT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    folded TEXT NOT NULL,
    ends_at BIGINT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (target, kind)
);

CREATE TABLE audit (number INTEGER PRIMARY KEY, at BIGINT NOT NULL, master TEXT, action TEXT NOT NULL, detail TEXT NOT NULL);
