-- +goose Up

-- A file that a person added to an event. Its name is sealed, since it may be a customer's.
CREATE TABLE attachments (
    id           uuid PRIMARY KEY,
    operation_id uuid NOT NULL REFERENCES operations,
    seq          integer NOT NULL,
    media_type   text NOT NULL CHECK (media_type IN ('image/png', 'image/jpeg', 'application/pdf')),
    size         integer NOT NULL CHECK (size > 0),
    name         bytea NOT NULL,
    UNIQUE (operation_id, seq)
);
CREATE INDEX attachments_by_key ON attachments (substr(name, 1, 8));

-- Each part is sealed by itself, so that a download, a backup and a change of key never hold a whole file.
CREATE TABLE attachment_parts (
    id            uuid PRIMARY KEY,
    attachment_id uuid NOT NULL REFERENCES attachments ON DELETE CASCADE,
    start         integer NOT NULL,
    bytes         bytea NOT NULL,
    UNIQUE (attachment_id, start)
);
-- Sealed bytes do not compress.
ALTER TABLE attachment_parts ALTER bytes SET STORAGE EXTERNAL;
CREATE INDEX attachment_parts_by_key ON attachment_parts (substr(bytes, 1, 8));

-- A colleague whom a note names.
CREATE TABLE mentions (
    operation_id uuid NOT NULL REFERENCES operations,
    seq          integer NOT NULL,
    user_id      bigint NOT NULL REFERENCES users,
    unread       boolean NOT NULL,
    PRIMARY KEY (operation_id, seq, user_id)
);
CREATE INDEX mentions_by_user ON mentions (user_id, unread);

-- +goose Down
DROP TABLE mentions, attachment_parts, attachments;
