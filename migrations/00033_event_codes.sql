-- +goose Up
-- A new event has codes and arguments in place of its text. Older ones keep their text, so no row is rewritten.
ALTER TABLE events ADD sentence jsonb;
ALTER TABLE revisions ADD unread boolean NOT NULL DEFAULT false;
CREATE TRIGGER revisions_stay_unread BEFORE UPDATE OF unread ON revisions
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
-- The queue goes by this one code. Any other text is shown as it is.
UPDATE operations SET trouble = 'trouble:access' WHERE closed_at IS NULL AND trouble = 'access refused';

-- +goose Down
DROP TRIGGER revisions_stay_unread ON revisions;
ALTER TABLE revisions DROP unread;
ALTER TABLE events DROP sentence;
