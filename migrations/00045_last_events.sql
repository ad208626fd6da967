-- +goose Up

-- When each destination's provider was last heard from. Events themselves are pruned, and some are never stored.
CREATE TABLE last_events (
    destination text PRIMARY KEY,
    at          timestamptz NOT NULL
);
INSERT INTO last_events SELECT destination, max(received_at) FROM provider_events GROUP BY 1;

-- +goose Down

DROP TABLE last_events;
