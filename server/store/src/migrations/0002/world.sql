
-- Records are JSON, each with the version of its type.
CREATE TABLE character_records (
    holder BIGINT NOT NULL REFERENCES characters ON DELETE CASCADE,
    game TEXT NOT NULL,
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (holder, game, name)
);

CREATE TABLE account_records (
    holder BIGINT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    game TEXT NOT NULL,
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (holder, game, name)
);

-- `kib` is what the record counts for in its game's total.
CREATE TABLE game_records (
    game TEXT NOT NULL,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    revision BIGINT NOT NULL,
    kib BIGINT NOT NULL,
    version BIGINT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (game, name, key)
);
CREATE TABLE record_totals (game TEXT PRIMARY KEY, kib BIGINT NOT NULL);

-- One line of the transfer `number`, which debits the holder `giver` and credits the holder `taker`. Rows never change.
-- A holder is `character:ID`, `listing:ID`, `letter:ID`, `source:NAME` or `sink:NAME`. Its owner is the character whose
-- bag, listing or letter it is.
CREATE TABLE ledger (
    number BIGINT NOT NULL,
    line BIGINT NOT NULL,
    at BIGINT NOT NULL,
    game TEXT NOT NULL,
    instance BIGINT,
    tick BIGINT,
    reason TEXT NOT NULL,
    giver TEXT NOT NULL,
    taker TEXT NOT NULL,
    giver_owner BIGINT,
    taker_owner BIGINT,
    asset TEXT NOT NULL,
    item BIGINT,
    amount BIGINT NOT NULL,
    PRIMARY KEY (number, line)
) WITHOUT ROWID;
CREATE INDEX ledger_by_giver ON ledger (giver_owner, number) WHERE giver_owner IS NOT NULL;
CREATE INDEX ledger_by_taker ON ledger (taker_owner, number) WHERE taker_owner IS NOT NULL;
CREATE INDEX ledger_by_item ON ledger (item, number) WHERE item IS NOT NULL;

-- What the ledger adds up to, for each holder but sources and sinks. Those have no rows, which all rooms would wait for.
CREATE TABLE holdings (
    holder TEXT NOT NULL,
    game TEXT NOT NULL,
    asset TEXT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (holder, game, asset)
) WITHOUT ROWID;

CREATE TABLE items (
    id BIGINT PRIMARY KEY,
    game TEXT NOT NULL,
    holder TEXT NOT NULL,
    asset TEXT NOT NULL,
    is_bound BIGINT NOT NULL,
    properties TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX items_of_holder ON items (holder, game);

-- `unit_price` has the bits of the price of one as a double, which sort as the prices do.
CREATE TABLE listings (
    id BIGINT PRIMARY KEY,
    game TEXT NOT NULL,
    seller BIGINT NOT NULL,
    seller_name TEXT NOT NULL,
    asset TEXT NOT NULL,
    amount BIGINT NOT NULL,
    currency TEXT NOT NULL,
    price BIGINT NOT NULL,
    unit_price BIGINT NOT NULL,
    sale_percent BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX listings_by_price ON listings (game, unit_price, id, expires_at);
CREATE INDEX listings_by_age ON listings (game, id, expires_at);
CREATE INDEX listings_of_asset_by_price ON listings (game, asset, unit_price, id, expires_at);
CREATE INDEX listings_of_asset_by_age ON listings (game, asset, id, expires_at);
CREATE INDEX listings_of_seller ON listings (seller, game, expires_at);
CREATE INDEX listings_by_expiry ON listings (expires_at);

-- Only a message has a `sender_account`. Only a demand has `demanded`, which is goods as JSON.
CREATE TABLE letters (
    id BIGINT PRIMARY KEY,
    game TEXT NOT NULL,
    recipient BIGINT NOT NULL,
    kind TEXT NOT NULL,
    sender_name TEXT NOT NULL,
    sender_account BIGINT,
    text TEXT NOT NULL,
    demanded TEXT
) WITHOUT ROWID;
CREATE INDEX letters_of_recipient ON letters (recipient, game, id);

-- What a character buys for shop tokens. `key` names the journal's entry, and is the key of the debit too. `state` is
-- `pending`, `delivered` or `refused`.
CREATE TABLE purchases (
    key TEXT PRIMARY KEY,
    game TEXT NOT NULL,
    instance BIGINT NOT NULL,
    tick BIGINT NOT NULL,
    buyer BIGINT NOT NULL,
    account BIGINT NOT NULL,
    product TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    goods TEXT NOT NULL,
    state TEXT NOT NULL
);
CREATE INDEX pending_purchases ON purchases (buyer) WHERE state = 'pending';

-- Shop tokens. These rows outlast their account, so that a key never counts twice.
CREATE TABLE wallets (account BIGINT PRIMARY KEY, tokens BIGINT NOT NULL, entries BIGINT NOT NULL);

CREATE TABLE token_entries (
    account BIGINT NOT NULL,
    number BIGINT NOT NULL,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    amount BIGINT NOT NULL,
    balance BIGINT NOT NULL,
    PRIMARY KEY (account, number),
    UNIQUE (key, kind)
);
