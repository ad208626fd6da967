-- +goose Up

-- A callback tells a workflow that its operation closed or reopened. It keeps what was true
-- at that moment, so that every try carries the same message.
CREATE TABLE callbacks (
    id           uuid PRIMARY KEY,
    operation_id uuid NOT NULL REFERENCES operations,
    seq          integer NOT NULL,
    created_at   timestamptz NOT NULL,
    state        text NOT NULL,
    outcome      text NOT NULL,
    provider_id  text NOT NULL,
    message      text NOT NULL,
    status       text NOT NULL CHECK (status IN ('waiting', 'delivered', 'stopped')),
    tries        integer NOT NULL,
    next_at      timestamptz NOT NULL,
    failure      text NOT NULL
);
CREATE INDEX callbacks_by_operation ON callbacks (operation_id, seq);
CREATE INDEX callbacks_waiting ON callbacks (next_at) WHERE status = 'waiting';
CREATE INDEX callbacks_failed ON callbacks (status, created_at) WHERE failure <> '';

-- +goose Down
DROP TABLE callbacks;
