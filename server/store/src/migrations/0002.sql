-- A `look` is the same for names that a reader could take for each other. The server fills in those that are empty,
-- and folds their names again. It is not unique, since names that were stored before it may look alike.
ALTER TABLE accounts ADD COLUMN look TEXT NOT NULL DEFAULT '';
CREATE INDEX accounts_by_look ON accounts (look);
ALTER TABLE characters ADD COLUMN look TEXT NOT NULL DEFAULT '';
CREATE INDEX characters_by_look ON characters (look);
ALTER TABLE guilds ADD COLUMN look TEXT NOT NULL DEFAULT '';
CREATE INDEX guilds_by_look ON guilds (look);
