-- +goose Up
-- Some actions have become cases of another. What told them apart is now a fact of the ask.
UPDATE proposals SET ask = jsonb_set(ask, '{revision,describes}', 'true') || '{"kind": "revise"}' WHERE ask->>'kind' = 'describe';
UPDATE proposals SET ask = ask || '{"kind": "revise"}' WHERE ask->>'kind' = 'repair';
UPDATE operations SET suggested = merged.new
FROM (VALUES ('repair', 'revise'), ('describe', 'revise'), ('apologise', 'compensate'), ('accept', 'exclude')) merged (old, new)
WHERE suggested = merged.old;

-- +goose Down
UPDATE operations SET suggested = 'repair' WHERE suggested = 'revise';
UPDATE proposals SET ask = ask #- '{revision,describes}' || '{"kind": "describe"}' WHERE ask->'revision' ? 'describes';
UPDATE proposals SET ask = ask || '{"kind": "repair"}' WHERE ask->>'kind' = 'revise';
