-- +goose Up
-- The order in which events were saved, whatever the replicas' clocks say. Older events have only their times.
ALTER TABLE events ADD position bigint NOT NULL DEFAULT 0;
CREATE SEQUENCE event_positions OWNED BY events.position;
ALTER TABLE events ALTER position SET DEFAULT nextval('event_positions');

-- A check that fails before the first call counts as that call would have. An unknown payment is invalid input.
-- +goose StatementBegin
CREATE FUNCTION failure_cause(fact jsonb, called boolean) RETURNS text LANGUAGE sql IMMUTABLE AS $$
SELECT CASE
    WHEN fact #>> '{reply,cause}' <> '' THEN fact #>> '{reply,cause}'
    WHEN called OR fact #> '{check,failure}' IS NULL OR fact #> '{check,nothing_to_seek}' IS NOT NULL THEN NULL
    WHEN fact #> '{check,unknown_payment}' IS NOT NULL THEN 'invalid'
    ELSE coalesce(fact #>> '{check,cause}', 'unchecked') END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION append_failure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ungrouped_failures
    SELECT id, destination, failure, NEW.at
    FROM operations, failure_cause(NEW.fact, attempt_count > 0) AS failure
    WHERE id = NEW.operation_id AND failure IS NOT NULL AND NOT (NEW.state_before = '' AND origin IN ('import', 'logged'));
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- Set for the change that first sends an operation beside its twin.
ALTER TABLE unfolded_changes ADD met_twin boolean;
ALTER TABLE milestones DROP CONSTRAINT milestones_kind_check,
    ADD CONSTRAINT milestones_kind_check CHECK (kind IN ('opened', 'reopened', 'closed', 'approved', 'failed', 'spared', 'beside_twin'));
DROP INDEX operations_beside_twins;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION append_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unfolded_changes VALUES (
        DEFAULT, NEW.id, coalesce(OLD.seq, 0), NEW.seq, coalesce(OLD.state, ''), coalesce(OLD.outcome, ''),
        TG_OP = 'UPDATE' AND OLD.closed_at IS NULL, NEW.closed_at IS NULL,
        (OLD.state, OLD.outcome, OLD.owner_id, OLD.destination, OLD.cause, OLD.amount, OLD.currency, OLD.due_at) IS DISTINCT FROM
            (NEW.state, NEW.outcome, NEW.owner_id, NEW.destination, NEW.cause, NEW.amount, NEW.currency, NEW.due_at),
        NEW.state, NEW.outcome, NEW.owner_id, NEW.destination, NEW.cause, NEW.amount, NEW.currency, NEW.decimals, NEW.due_at,
        CASE WHEN NEW.closed_at IS NOT NULL THEN (SELECT strategy FROM wrong_results WHERE operation_id = NEW.id) END,
        NEW.beside_twin AND OLD.beside_twin IS NOT TRUE);
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- +goose Down
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION append_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unfolded_changes VALUES (
        DEFAULT, NEW.id, coalesce(OLD.seq, 0), NEW.seq, coalesce(OLD.state, ''), coalesce(OLD.outcome, ''),
        TG_OP = 'UPDATE' AND OLD.closed_at IS NULL, NEW.closed_at IS NULL,
        (OLD.state, OLD.outcome, OLD.owner_id, OLD.destination, OLD.cause, OLD.amount, OLD.currency, OLD.due_at) IS DISTINCT FROM
            (NEW.state, NEW.outcome, NEW.owner_id, NEW.destination, NEW.cause, NEW.amount, NEW.currency, NEW.due_at),
        NEW.state, NEW.outcome, NEW.owner_id, NEW.destination, NEW.cause, NEW.amount, NEW.currency, NEW.decimals, NEW.due_at,
        CASE WHEN NEW.closed_at IS NOT NULL THEN (SELECT strategy FROM wrong_results WHERE operation_id = NEW.id) END);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION append_failure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ungrouped_failures
    SELECT id, destination, coalesce(NEW.fact #>> '{reply,cause}', 'unchecked'), NEW.at
    FROM operations WHERE id = NEW.operation_id AND (NEW.kind <> 'check' OR attempt_count = 0)
        AND NOT (NEW.state_before = '' AND origin = 'import');
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE INDEX operations_beside_twins ON operations (closed_at, id) WHERE beside_twin;
ALTER TABLE unfolded_changes DROP met_twin;
DROP FUNCTION failure_cause;
ALTER TABLE events DROP position;
