-- +goose Up

ALTER TABLE imports ADD skipped integer NOT NULL DEFAULT 0, ADD summary jsonb NOT NULL DEFAULT '{}';
ALTER TABLE import_problems
    ADD kind       text NOT NULL DEFAULT 'refused' CHECK (kind IN ('refused', 'doubtful', 'skipped')),
    ADD understood text NOT NULL DEFAULT '';
-- Set for a row of a provider's own export, which is never sent.
ALTER TABLE operations ADD already_made boolean NOT NULL DEFAULT false;

-- Files are now read differently, so an earlier preview no longer shows what would be added. Its choices are kept.
DELETE FROM import_problems WHERE import_id IN (SELECT id FROM imports WHERE status IN ('checking', 'preview'));
UPDATE imports SET status = 'uploaded', version = version + 1, examples = NULL, added = 0, known = 0, refused = 0
WHERE status IN ('checking', 'preview');

-- +goose Down
ALTER TABLE operations DROP already_made;
DELETE FROM import_problems WHERE kind <> 'refused';
ALTER TABLE import_problems DROP kind, DROP understood;
ALTER TABLE imports DROP skipped, DROP summary;
