-- +goose Up
-- A held operation names a few of its holds, and only their change has it judged again.
ALTER TABLE operations ADD anchor_operations text NOT NULL DEFAULT '', ADD anchor_effects text NOT NULL DEFAULT '',
    ADD twin_ended boolean NOT NULL DEFAULT false;

-- Finds those who have called an operation separate, without reading the history of all on its payment.
CREATE INDEX events_separating ON events USING gin ((fact->'decision'->'ids')) WITH (fastupdate = off)
    WHERE fact->'decision'->>'kind' = 'separate';

-- +goose Down
DROP INDEX events_separating;
ALTER TABLE operations DROP anchor_operations, DROP anchor_effects, DROP twin_ended;
