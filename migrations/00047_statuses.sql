-- +goose Up
-- What a list needs, beside the outcome and the state, to say how an operation stands and what comes next.
-- Most operations are refunds, so starting from true rewrites the fewest rows.
ALTER TABLE operations
    ADD is_refund boolean NOT NULL DEFAULT true,
    ADD nuance    text NOT NULL DEFAULT '',
    ADD errand    text NOT NULL DEFAULT '';
ALTER TABLE operations ALTER is_refund SET DEFAULT false;

UPDATE operations SET is_refund = false
WHERE (destination, compensator) NOT IN (
    SELECT destination, compensator FROM operations JOIN attempts ON operation_id = id
    WHERE contract->>'configured' = 'true' GROUP BY 1, 2 HAVING bool_and(contract->>'noun' = 'refund'));

UPDATE operations SET nuance = 'reported'
WHERE outcome IN ('applied', 'pending') AND state <> 'compensated'
    AND id IN (SELECT operation_id FROM attempts WHERE maker <> 'inbox')
    AND NOT EXISTS (
        SELECT FROM events e LEFT JOIN attempts a ON (a.operation_id, a.seq) = (e.operation_id, (fact->>'attempt')::integer)
        WHERE e.operation_id = operations.id AND (
            fact #> '{check,effects}' IS NOT NULL OR fact #>> '{sighting,source}' IN ('check', 'event', 'finding')
            OR fact #> '{reply,effect}' IS NOT NULL AND maker = 'inbox'));

-- A failure that was overcome is no cause of how it stands.
UPDATE operations SET trouble = '' WHERE closed_at IS NOT NULL AND trouble <> '';

UPDATE operations SET trouble = 'trouble:excluded ' || coalesce((
    SELECT fact #>> '{decision,category}' FROM events
    WHERE operation_id = operations.id AND fact #>> '{decision,kind}' = 'exclude' ORDER BY seq DESC LIMIT 1), 'other')
WHERE state = 'excluded';

UPDATE operations SET errand = 'approval'
WHERE closed_at IS NOT NULL AND id IN (SELECT operation_id FROM proposals WHERE status = 'pending');

-- Only the rules can say the rest. No policy has this edition, so the job that applies policies asks them about all open work.
UPDATE operations SET policy_seen = 'none' WHERE closed_at IS NULL;

-- +goose Down
ALTER TABLE operations DROP is_refund, DROP nuance, DROP errand;
UPDATE operations SET trouble = '' WHERE starts_with(trouble, 'trouble:');
