-- +goose Up
-- Some actions have become cases of another. What told them apart is now a fact of the ask.
UPDATE proposals SET ask = jsonb_set(ask, '{revision,describes}', 'true') || '{"kind": "revise"}' WHERE ask->>'kind' = 'describe';
UPDATE proposals SET ask = ask || '{"kind": "revise"}' WHERE ask->>'kind' = 'repair';
UPDATE proposals SET ask = ask || '{"kind": "retry", "separates": true}' WHERE ask->>'kind' = 'unrelated';
UPDATE proposals SET ask = ask || '{"kind": "retry", "fresh_key": true}' WHERE ask->>'kind' = 'fresh-key';

ALTER TABLE operations ADD asks_to_send boolean NOT NULL DEFAULT false;
UPDATE operations SET suggested = merged.new, asks_to_send = merged.new = 'retry'
FROM (VALUES ('repair', 'revise'), ('describe', 'revise'), ('apologise', 'compensate'), ('accept', 'exclude'), ('fresh-key', 'retry')) merged (old, new)
WHERE suggested = merged.old;

-- +goose Down
ALTER TABLE operations DROP asks_to_send;
UPDATE proposals SET ask = (ask - 'separates') || '{"kind": "unrelated"}' WHERE ask ? 'separates';
UPDATE proposals SET ask = ask || '{"kind": "fresh-key"}' WHERE ask->>'kind' = 'retry' AND ask ? 'fresh_key';
UPDATE operations SET suggested = 'repair' WHERE suggested = 'revise';
UPDATE proposals SET ask = ask #- '{revision,describes}' || '{"kind": "describe"}' WHERE ask->'revision' ? 'describes';
UPDATE proposals SET ask = ask || '{"kind": "repair"}' WHERE ask->>'kind' = 'revise';
