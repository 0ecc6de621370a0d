
-- A party is its members' rows. A member may be a guest, so no row refers to an account.
CREATE TABLE party_members (
    member BIGINT PRIMARY KEY,
    party BIGINT NOT NULL,
    seniority BIGINT NOT NULL,
    name TEXT NOT NULL,
    is_leader BIGINT NOT NULL,
    is_founder BIGINT NOT NULL
);
CREATE INDEX party_members_by_party ON party_members (party);
