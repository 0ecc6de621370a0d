
INSERT INTO character_records
    SELECT holder, game, 'progress', 1, json_object_agg(name, value)::text FROM progress GROUP BY holder, game;
DROP TABLE progress;

CREATE SEQUENCE ledger_numbers;
CREATE SEQUENCE item_blocks;

CREATE OR REPLACE FUNCTION count_ranked() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    gain BIGINT := COALESCE(NEW.is_ranked, 0) - COALESCE(OLD.is_ranked, 0);
BEGIN
    INSERT INTO boards SELECT COALESCE(NEW.game, OLD.game), COALESCE(NEW.board, OLD.board), gain WHERE gain <> 0
        ON CONFLICT (game, board) DO UPDATE SET ranked = boards.ranked + gain;
    RETURN NULL;
END $$;
CREATE TRIGGER rating_changed AFTER INSERT OR DELETE OR UPDATE OF is_ranked ON ratings
    FOR EACH ROW EXECUTE FUNCTION count_ranked();
