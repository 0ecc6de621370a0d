
-- The seasons in which a board has had a score. `id` is a hash of the three names. There is no unique key, because two
-- rooms that began a season together would wait for each other on it, so a season can have several rows.
CREATE TABLE seasons (
    id BIGINT NOT NULL,
    game TEXT NOT NULL,
    board TEXT NOT NULL,
    name TEXT NOT NULL,
    began_at BIGINT NOT NULL
);
CREATE INDEX seasons_by_id ON seasons (id);
CREATE INDEX seasons_of_board ON seasons (game, board);

-- How often an admin has ended a board's season within one day, week or month. An open board's `period` is empty.
CREATE TABLE season_ends (
    game TEXT NOT NULL,
    board TEXT NOT NULL,
    period TEXT NOT NULL,
    ends BIGINT NOT NULL,
    PRIMARY KEY (game, board, period)
);

-- There is no cascade, because each row that goes must be noted in `score_changes`.
CREATE TABLE scores (
    season BIGINT NOT NULL,
    holder BIGINT NOT NULL REFERENCES characters,
    score BIGINT NOT NULL,
    PRIMARY KEY (holder, season)
);
CREATE INDEX scores_in_order ON scores (season, score, holder);

-- The scores that have come (1) and gone (-1), and that `score_buckets` does not count yet.
CREATE TABLE score_changes (
    season BIGINT NOT NULL,
    score BIGINT NOT NULL,
    holder BIGINT NOT NULL,
    change BIGINT NOT NULL
);
CREATE INDEX score_changes_in_order ON score_changes (season, score, holder);

-- How many of a season's scores lie from this score and holder up to those of the next bucket.
CREATE TABLE score_buckets (
    season BIGINT NOT NULL,
    score BIGINT NOT NULL,
    holder BIGINT NOT NULL,
    size BIGINT NOT NULL,
    PRIMARY KEY (season, score, holder)
);
