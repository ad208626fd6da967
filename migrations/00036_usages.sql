-- +goose Up
-- What each replica has taken of a destination's limits. It is unlogged, so that no request waits for
-- the disk: after a crash the row is gone, and each replica writes its share again from memory.
CREATE UNLOGGED TABLE usages (
    destination text PRIMARY KEY,
    version     uuid NOT NULL,
    shares      text NOT NULL
);

DROP TABLE slots;
ALTER TABLE gates DROP next_turn;

-- +goose Down
ALTER TABLE gates ADD next_turn timestamptz;
CREATE TABLE slots (
    id          uuid PRIMARY KEY,
    destination text NOT NULL,
    kind        text NOT NULL CHECK (kind IN ('rate', 'concurrency')),
    free_at     timestamptz NOT NULL
);
CREATE INDEX slots_by_destination ON slots (destination, kind, free_at);
DROP TABLE usages;
