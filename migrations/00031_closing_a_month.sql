-- +goose Up

-- A run now keeps what it read, and its result is drawn from that and from people's decisions.
-- A finished run without a balance is one of an earlier release, whose rows stay as they are.
ALTER TABLE reconciliations
    ADD list_id     uuid,
    ADD previous_id uuid REFERENCES reconciliations ON DELETE SET NULL,
    ADD balance     jsonb,
    DROP CONSTRAINT reconciliations_stage_check,
    ADD CONSTRAINT reconciliations_stage_check CHECK (stage IN (
        'uploaded', 'reading', 'starting', 'sweeping', 'verifying', 'looking_up', 'checking', 'finished', 'adding'));
CREATE INDEX reconciliations_by_previous ON reconciliations (previous_id) WHERE previous_id IS NOT NULL;
UPDATE reconciliations SET list_id = id;

ALTER TABLE reconciliation_rows
    ADD made     text NOT NULL DEFAULT '',
    ADD reading  jsonb NOT NULL DEFAULT '{}',
    ADD search   jsonb NOT NULL DEFAULT '{}',
    ADD standing text NOT NULL DEFAULT '',
    ADD proof    jsonb NOT NULL DEFAULT '{}',
    ADD new_key  text NOT NULL DEFAULT '';
CREATE INDEX reconciliation_rows_by_standing ON reconciliation_rows (reconciliation_id, standing, id);
CREATE INDEX reconciliation_rows_with_draft_by_request ON reconciliation_rows (request_id) WHERE draft IS NOT NULL;
CREATE INDEX reconciliation_rows_with_draft_by_operation ON reconciliation_rows (operation_id) WHERE draft IS NOT NULL;
DROP INDEX reconciliation_rows_confirmed;

ALTER TABLE listed_effects ADD operation_id uuid;
DROP INDEX listed_effects_by_reference, listed_effects_by_request, listed_effects_by_payment, listed_effects_by_alias;

-- The operations that a run has to do with, as they stood.
CREATE TABLE reconciled_operations (
    reconciliation_id uuid NOT NULL REFERENCES reconciliations ON DELETE CASCADE,
    id                uuid NOT NULL,
    key               text NOT NULL,
    request_id        text NOT NULL,
    destination       text NOT NULL,
    workflow          text NOT NULL,
    account           text NOT NULL,
    payment           text NOT NULL,
    payments          jsonb NOT NULL,
    parent_id         uuid,
    duplicate_of      uuid,
    state             text NOT NULL,
    outcome           text NOT NULL,
    owed              boolean NOT NULL,
    provider_id       text NOT NULL,
    amount            bigint,
    currency          text NOT NULL,
    paid              bigint,
    paid_currency     text NOT NULL,
    received_at       timestamptz NOT NULL,
    separate          jsonb,
    -- Set while the run has yet to ask the provider about it.
    due               boolean NOT NULL DEFAULT false,
    PRIMARY KEY (reconciliation_id, id)
);
CREATE INDEX reconciled_operations_due ON reconciled_operations (reconciliation_id, id) WHERE due;

-- What people have confirmed and explained. It belongs to no run, and is ended rather than deleted.
CREATE TABLE reconciliation_decisions (
    id                bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind              text NOT NULL CHECK (kind IN ('confirmation', 'explanation')),
    destination       text NOT NULL,
    reconciliation_id uuid NOT NULL REFERENCES reconciliations,
    key               text NOT NULL,
    request_id        text NOT NULL,
    payment           text NOT NULL,
    amount            bigint,
    currency          text NOT NULL,
    requested_at      timestamptz,
    target            text NOT NULL,
    target_name       text NOT NULL,
    operation_id      uuid REFERENCES operations,
    basis             text NOT NULL,
    reason            text NOT NULL,
    author            text NOT NULL,
    author_email      text NOT NULL,
    made_at           timestamptz NOT NULL,
    undone_by         text NOT NULL DEFAULT '',
    undone_at         timestamptz
);
CREATE UNIQUE INDEX reconciliation_decisions_one_item ON reconciliation_decisions (target, destination)
    WHERE kind = 'confirmation' AND undone_at IS NULL;
CREATE INDEX reconciliation_decisions_by_key ON reconciliation_decisions (key);
CREATE INDEX reconciliation_decisions_by_request ON reconciliation_decisions (request_id);
CREATE INDEX reconciliation_decisions_by_operation ON reconciliation_decisions (operation_id);

INSERT INTO reconciliation_decisions (kind, destination, reconciliation_id, key, request_id, payment, amount, currency,
    requested_at, target, target_name, basis, reason, author, author_email, made_at)
SELECT DISTINCT ON (c.provider_id, r.scope ->> 'Destination')
    'confirmation', r.scope ->> 'Destination', r.id, c.key, c.request_id, c.payment, c.amount, c.currency,
    coalesce(c.at, (r.scope ->> 'From')::timestamptz + ((r.scope ->> 'To')::timestamptz - (r.scope ->> 'From')::timestamptz) / 2),
    c.provider_id, c.provider_id, '', coalesce(substring(c.detail FROM ' is its own: “(.*)”$'), c.detail),
    coalesce(u.name, c.confirmed_by), c.confirmed_by, coalesce(a.at, r.finished_at)
FROM reconciliation_rows c
JOIN reconciliations r ON r.id = c.reconciliation_id
LEFT JOIN audit_events a ON a.action = 'reconciliation_lookalike_confirmed' AND a.subject = r.id::text
    AND a.detail = c.subject || ' is ' || c.provider_id
LEFT JOIN users u ON u.id = a.actor_id
WHERE c.confirmed_by <> ''
ORDER BY c.provider_id, r.scope ->> 'Destination', coalesce(a.at, r.finished_at) DESC;

-- A result that was being retried or added to stays a result.
UPDATE reconciliation_rows SET result = 'unexplained', doubt = 'lookup_failed'
WHERE result IN ('waiting', 'matched') AND reconciliation_id IN (SELECT id FROM reconciliations WHERE finished_at IS NOT NULL);
UPDATE reconciliations SET stage = 'finished', bookmark = '{}' WHERE finished_at IS NOT NULL;

-- A run that was under way keeps the rows that it has read, and asks the provider afresh.
DELETE FROM listed_effects;
DELETE FROM reconciliation_rows WHERE line = 0 AND reconciliation_id IN (SELECT id FROM reconciliations WHERE finished_at IS NULL);
UPDATE reconciliation_rows SET subject = '', operation_id = NULL, reading = CASE result
        WHEN 'unreadable' THEN jsonb_build_object('doubt', 'unreadable', 'why', detail)
        WHEN 'other_destination_or_workflow' THEN jsonb_build_object('doubt', 'unknown_name', 'why', detail)
        ELSE '{}' END
WHERE reconciliation_id IN (SELECT id FROM reconciliations WHERE finished_at IS NULL);
UPDATE reconciliations SET stage = 'starting', bookmark = '{}' WHERE finished_at IS NULL AND stage NOT IN ('uploaded', 'reading');

-- +goose Down
DROP TABLE reconciliation_decisions, reconciled_operations;
ALTER TABLE listed_effects DROP operation_id;
DROP INDEX reconciliation_rows_with_draft_by_request, reconciliation_rows_with_draft_by_operation;
ALTER TABLE reconciliation_rows DROP made, DROP reading, DROP search, DROP standing, DROP proof, DROP new_key;
ALTER TABLE reconciliations DROP list_id, DROP previous_id, DROP balance;
