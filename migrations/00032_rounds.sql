-- +goose Up
-- A batch's round that dies is run again like any other job.
ALTER TABLE batches DROP lost_at;
CREATE INDEX batches_at_work ON batches (id) WHERE status = 'running';

-- +goose Down
DROP INDEX batches_at_work;
ALTER TABLE batches ADD lost_at timestamptz;
UPDATE batches SET lost_at = now() WHERE status IN ('preparing', 'running');
CREATE INDEX batches_at_work ON batches (lost_at) WHERE lost_at IS NOT NULL;
