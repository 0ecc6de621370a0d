
INSERT INTO character_records
    SELECT holder, game, 'progress', 1, json_object_agg(name, value)::text FROM progress GROUP BY holder, game;
DROP TABLE progress;

CREATE SEQUENCE ledger_numbers;
CREATE SEQUENCE item_blocks;
