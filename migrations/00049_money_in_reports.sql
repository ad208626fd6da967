-- +goose Up
-- A closing now carries its money, and is taken back when the operation leaves the state that it closed with.
DROP TRIGGER milestones_append_only ON milestones;
ALTER TABLE milestones
    ADD amount   bigint,
    ADD currency text NOT NULL DEFAULT '',
    ADD decimals smallint NOT NULL DEFAULT 0,
    DROP CONSTRAINT milestones_kind_check,
    ADD CONSTRAINT milestones_kind_check
        CHECK (kind IN ('opened', 'reopened', 'closed', 'approved', 'failed', 'spared', 'beside_twin', 'prevented'));

CREATE OR REPLACE VIEW witnessed_events AS
SELECT operation_id, seq, at, kind, actor_id, state_after,
    CASE WHEN kind = 'attempt' AND EXISTS (
        SELECT FROM attempts WHERE attempts.operation_id = events.operation_id AND attempts.seq = events.seq AND maker = 'unlisted'
    ) THEN NULL ELSE fact END AS fact,
    state_before IN ('resolved', 'compensated', 'excluded', 'declined')
        AND state_after NOT IN ('resolved', 'compensated', 'excluded', 'declined') AS reopens,
    state_after <> state_before AS moves_state, outcome_after
FROM events;

-- Whether it stood in the queue for over five minutes before its first call.
-- +goose StatementBegin
CREATE FUNCTION waited_in_queue(operation uuid, first_call integer) RETURNS boolean LANGUAGE sql STABLE AS $$
SELECT EXISTS (
    SELECT FROM events AS queued
    WHERE operation_id = operation AND seq < first_call AND state_after = 'queued' AND at + interval '5 minutes' < (
        SELECT min(at) FROM events WHERE operation_id = operation AND seq > queued.seq AND state_after NOT IN ('', 'queued')))
$$;
-- +goose StatementEnd

-- What has been folded already is brought to the same rules.
DELETE FROM milestones USING (
    SELECT milestones.id, (at >= closed_at AND row_number() OVER (PARTITION BY operation_id ORDER BY at DESC, milestones.id DESC) = 1) AS stands
    FROM milestones JOIN operations ON operations.id = operation_id WHERE kind = 'closed'
) AS closing
WHERE kind = 'closed' AND milestones.id = closing.id AND stands IS NOT TRUE;

UPDATE milestones SET amount = o.amount, currency = o.currency, decimals = o.decimals
FROM operations AS o
WHERE kind = 'closed' AND o.id = operation_id AND o.amount IS NOT NULL AND o.currency <> '' AND (parent_id IS NULL OR key_improvised);

UPDATE milestones SET ending = mended.ending, result = CASE mended.ending WHEN 'waited' THEN 'recovered' ELSE 'otherwise' END
FROM operations AS o
LEFT JOIN (SELECT operation_id AS id, min(seq) AS seq, min(recorded_at) AS at FROM attempts GROUP BY 1) AS first_call USING (id),
LATERAL (SELECT CASE
    WHEN parent_id IS NOT NULL THEN 'task'
    WHEN first_call.seq IS NULL THEN 'already_there'
    WHEN first_call.at <= created_at + interval '5 minutes' OR after_keys -> 0 IS NOT NULL THEN NULL
    WHEN waited_in_queue(o.id, first_call.seq) THEN 'waited' END AS ending) AS mended
WHERE kind = 'closed' AND milestones.state = 'resolved' AND o.id = operation_id
    AND (mended.ending IN ('task', 'already_there') OR mended.ending = 'waited' AND milestones.ending = 'first_time');

DELETE FROM milestones AS spared WHERE kind = 'spared' AND NOT EXISTS (
    SELECT FROM milestones AS closing
    WHERE closing.operation_id = spared.operation_id AND closing.kind = 'closed' AND closing.ending IN ('found', 'upheld') AND closing.strategy = ''
        AND NOT EXISTS (SELECT FROM attempts WHERE operation_id = spared.operation_id AND recorded_at > spared.at));

CREATE TRIGGER milestones_unchanged BEFORE UPDATE OR TRUNCATE ON milestones
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

TRUNCATE milestone_days;
ALTER TABLE milestone_days
    ADD currency text,
    ADD decimals smallint,
    ADD amount   numeric NOT NULL,
    DROP CONSTRAINT milestone_days_pkey,
    ADD PRIMARY KEY (at, kind, state, outcome, result, ending, agent, category, strategy, cause, destination, bin, currency, decimals);
INSERT INTO milestone_days
SELECT date_bin('1 day', at, 'epoch'), kind, state, outcome, result, ending, agent, category, strategy, cause, destination, bin,
    count(*), coalesce(sum(seconds), 0), currency, decimals, coalesce(sum(amount), 0)
FROM milestones GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, currency, decimals;

UPDATE quarter_hours SET (first_time, recovered, otherwise) = (
    SELECT count(*) FILTER (WHERE result = 'first_time'), count(*) FILTER (WHERE result = 'recovered'), count(*) FILTER (WHERE result = 'otherwise')
    FROM milestones WHERE kind = 'closed' AND at >= quarter_hours.at AND at < quarter_hours.at + interval '15 minutes');

-- History up to this time does not say which checks stopped a send. An inbox that began later has no row.
CREATE TABLE unmarked_history (until timestamptz PRIMARY KEY);
INSERT INTO unmarked_history SELECT max(at) FROM events HAVING count(*) > 0;

-- +goose Down
DROP TABLE unmarked_history;
DROP FUNCTION waited_in_queue;
DROP VIEW witnessed_events;
CREATE VIEW witnessed_events AS
SELECT operation_id, seq, at, kind, actor_id, state_after,
    CASE WHEN kind = 'attempt' AND EXISTS (
        SELECT FROM attempts WHERE attempts.operation_id = events.operation_id AND attempts.seq = events.seq AND maker = 'unlisted'
    ) THEN NULL ELSE fact END AS fact,
    state_before IN ('resolved', 'compensated', 'excluded', 'declined')
        AND state_after NOT IN ('resolved', 'compensated', 'excluded', 'declined') AS reopens
FROM events;
DROP TRIGGER milestones_unchanged ON milestones;
DELETE FROM milestones WHERE kind = 'prevented';
ALTER TABLE milestones DROP amount, DROP currency, DROP decimals;
CREATE TRIGGER milestones_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON milestones
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
TRUNCATE milestone_days;
ALTER TABLE milestone_days DROP currency, DROP decimals, DROP amount;
ALTER TABLE milestone_days ADD PRIMARY KEY (at, kind, state, outcome, result, ending, agent, category, strategy, cause, destination, bin);
INSERT INTO milestone_days
SELECT date_bin('1 day', at, 'epoch'), kind, state, outcome, result, ending, agent, category, strategy, cause, destination, bin,
    count(*), coalesce(sum(seconds), 0)
FROM milestones GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12;
