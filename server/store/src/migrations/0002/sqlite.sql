
INSERT INTO character_records
    SELECT holder, game, 'progress', 1, json_group_object(name, value) FROM progress GROUP BY holder, game;
DROP TABLE progress;

-- The last number of each of the counters that are sequences in PostgreSQL.
CREATE TABLE counters (name TEXT PRIMARY KEY, last BIGINT NOT NULL);
INSERT INTO counters VALUES ('ledger_numbers', 0), ('item_blocks', 0);
