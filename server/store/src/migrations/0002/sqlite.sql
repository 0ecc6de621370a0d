
INSERT INTO character_records
    SELECT holder, game, 'progress', 1, json_group_object(name, value) FROM progress GROUP BY holder, game;
DROP TABLE progress;

-- The last number of each of the counters that are sequences in PostgreSQL.
CREATE TABLE counters (name TEXT PRIMARY KEY, last BIGINT NOT NULL);
INSERT INTO counters VALUES ('ledger_numbers', 0), ('item_blocks', 0);

CREATE TRIGGER rating_added AFTER INSERT ON ratings BEGIN
    INSERT INTO boards VALUES (NEW.game, NEW.board, NEW.is_ranked) ON CONFLICT DO UPDATE SET ranked = ranked + NEW.is_ranked;
END;
CREATE TRIGGER rating_ranked AFTER UPDATE OF is_ranked ON ratings WHEN NEW.is_ranked <> OLD.is_ranked BEGIN
    UPDATE boards SET ranked = ranked + NEW.is_ranked - OLD.is_ranked WHERE game = NEW.game AND board = NEW.board;
END;
CREATE TRIGGER rating_deleted AFTER DELETE ON ratings WHEN OLD.is_ranked BEGIN
    UPDATE boards SET ranked = ranked - 1 WHERE game = OLD.game AND board = OLD.board;
END;
