-- +goose Up

-- A health check adds rows and removes them in one transaction, to learn whether work can be saved.
CREATE TABLE health_checks (filler text NOT NULL);

-- +goose Down
DROP TABLE health_checks;
