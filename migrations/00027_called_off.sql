-- +goose Up
ALTER TABLE operations
    ADD called_off boolean NOT NULL DEFAULT false,
    ADD duplicate  boolean NOT NULL DEFAULT false;

UPDATE operations SET duplicate = true
WHERE state = 'excluded' AND 'duplicate_request' = (
    SELECT fact #>> '{decision,category}' FROM events
    WHERE operation_id = operations.id AND fact #>> '{decision,kind}' = 'exclude' ORDER BY seq DESC LIMIT 1);

INSERT INTO identifiers (value, kind, operation_id)
SELECT DISTINCT term || ' ' || coalesce(earlier.amount::text, ''), 'repaired', earlier.operation_id
FROM revisions earlier JOIN revisions later ON (later.operation_id, later.number) = (earlier.operation_id, earlier.number + 1)
    JOIN operations ON operations.id = earlier.operation_id,
    unnest(ARRAY[earlier.payment, 'request ' || nullif(request_id, '')]) AS term
WHERE term IS NOT NULL AND earlier.payment <> '' AND (earlier.payment, earlier.amount) IS DISTINCT FROM (later.payment, later.amount);

-- The rules say whether one of these was pending when it was excluded.
UPDATE operations SET wake_at = created_at
WHERE wake_at IS NULL AND erased_at IS NULL AND state = 'excluded' AND outcome = 'applied';

-- +goose Down
DELETE FROM identifiers WHERE kind = 'repaired';
ALTER TABLE operations DROP called_off, DROP duplicate;
