-- +goose Up

-- searchable spells a text and a search alike: in lower case, with no accents or apostrophes, and with one space around
-- each word, sign and Chinese or Korean character. Those spaces give the shortest name a trigram. It needs no extension.
-- +goose StatementBegin
CREATE FUNCTION searchable(plain text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    -- Most text is ASCII, and only a database in UTF-8 can normalize the rest.
    IF octet_length(plain) > length(plain) AND getdatabaseencoding() = 'UTF8' THEN
        plain := normalize(translate(plain, '’‘ʼ´', ''), NFKD);
        plain := normalize(regexp_replace(plain, '[\u00ad\u0300-\u036f\u05b0-\u05c7\u064b-\u065f\u200b-\u200f]', '', 'g'), NFC);
        plain := translate(lower(plain), 'øłđðıς‐–—', 'olddiσ---');
        plain := replace(replace(replace(replace(plain, 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th');
        plain := regexp_replace(plain, '[«»\u2010-\u2027\u3001-\u303f\u30fb\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]', ' \& ', 'g');
    END IF;
    plain := regexp_replace(translate(lower(plain COLLATE "C"), '''`', ''), '[!-/:-@[-_{-~]', ' \& ', 'g');
    RETURN regexp_replace(' ' || plain || ' ', '\s+', ' ', 'g');
END
$$;
-- +goose StatementEnd

-- name_key is the same for a name however it is divided, and whether ü was typed as u or as ue. It is in upper case,
-- so that no search for a part of a word finds it: Dana is not in Dan Adams.
-- +goose StatementBegin
CREATE FUNCTION name_key(spelled text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN upper(regexp_replace(replace(spelled, ' ', ''), '([aou])e|(a)a', '\1\2', 'g') COLLATE "C");
END
$$;
-- +goose StatementEnd

-- search_words adds a key for each run of up to three words of the customer's name, which is the text's third line.
-- +goose StatementBegin
CREATE FUNCTION search_words(plain text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    words text := searchable(plain);
    parts text[] := array_remove(regexp_split_to_array(searchable(split_part(plain, E'\n', 3)) COLLATE "C", '[^a-z]+'), '');
BEGIN
    FOR head IN 1..cardinality(parts) LOOP
        FOR tail IN head..least(head + 2, cardinality(parts)) LOOP
            words := words || name_key(array_to_string(parts[head:tail], '')) || ' ';
        END LOOP;
    END LOOP;
    RETURN words;
END
$$;
-- +goose StatementEnd

-- The words follow the text, so masking and erasure reach them too. A generated column fills them here in one pass;
-- a trigger then keeps them, since a statement would have to prepare that expression each time it ran.
DROP INDEX search_texts_by_trigram;
ALTER TABLE search_texts ADD words text NOT NULL GENERATED ALWAYS AS (search_words(text)) STORED;
ALTER TABLE search_texts ALTER words DROP EXPRESSION;
CREATE INDEX search_texts_by_words ON search_texts USING gin (words gin_trgm_ops);

-- +goose StatementBegin
CREATE FUNCTION spell_for_search() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.words := search_words(NEW.text);
    RETURN NEW;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER search_texts_spelled BEFORE INSERT OR UPDATE ON search_texts FOR EACH ROW EXECUTE FUNCTION spell_for_search();

-- People look for an amount as they read it, whatever the provider's unit. A float serves for comparing, since
-- 4990 / 100 rounds to the same one as 49.90 does. The planner ignores a partial index's statistics, so these have their own.
CREATE INDEX operations_by_amount ON operations ((amount / 10::float8 ^ decimals)) WHERE amount IS NOT NULL;
CREATE INDEX operations_by_paid ON operations ((paid / 10::float8 ^ paid_decimals)) WHERE paid IS NOT NULL;
CREATE STATISTICS operations_amounts ON (amount / 10::float8 ^ decimals) FROM operations;
CREATE INDEX operations_protected ON operations (protected_until, id)
    WHERE protected_until IS NOT NULL AND closed_at IS NULL AND waiting_until IS NULL AND state <> 'in_flight';

-- The open counts also add up the money that lists show: what was paid, or else what was asked for.
LOCK operations IN SHARE MODE;
DELETE FROM open_counts;
ALTER TABLE open_counts ADD currency text NOT NULL, ADD decimals smallint NOT NULL, ADD minor numeric;
INSERT INTO open_counts
SELECT state, outcome, owner_id, destination, workflow, waiting_until IS NOT NULL, count(*),
    CASE WHEN paid IS NULL THEN currency ELSE paid_currency END, CASE WHEN paid IS NULL THEN decimals ELSE paid_decimals END,
    sum(coalesce(paid, amount))
FROM operations WHERE closed_at IS NULL GROUP BY 1, 2, 3, 4, 5, 6, 8, 9;

-- +goose StatementBegin
CREATE FUNCTION tally_open() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND OLD.closed_at IS NULL THEN
        INSERT INTO open_counts
        VALUES (OLD.state, OLD.outcome, OLD.owner_id, OLD.destination, OLD.workflow, OLD.waiting_until IS NOT NULL, -1,
            CASE WHEN OLD.paid IS NULL THEN OLD.currency ELSE OLD.paid_currency END,
            CASE WHEN OLD.paid IS NULL THEN OLD.decimals ELSE OLD.paid_decimals END, -coalesce(OLD.paid, OLD.amount)::numeric);
    END IF;
    IF NEW.closed_at IS NULL THEN
        INSERT INTO open_counts
        VALUES (NEW.state, NEW.outcome, NEW.owner_id, NEW.destination, NEW.workflow, NEW.waiting_until IS NOT NULL, 1,
            CASE WHEN NEW.paid IS NULL THEN NEW.currency ELSE NEW.paid_currency END,
            CASE WHEN NEW.paid IS NULL THEN NEW.decimals ELSE NEW.paid_decimals END, coalesce(NEW.paid, NEW.amount));
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER operations_counted AFTER INSERT ON operations FOR EACH ROW EXECUTE FUNCTION tally_open();
CREATE OR REPLACE TRIGGER operations_recounted AFTER UPDATE ON operations FOR EACH ROW
    WHEN ((OLD.state, OLD.outcome, OLD.owner_id, OLD.destination, OLD.waiting_until IS NULL,
            OLD.amount, OLD.currency, OLD.decimals, OLD.paid, OLD.paid_currency, OLD.paid_decimals)
        IS DISTINCT FROM (NEW.state, NEW.outcome, NEW.owner_id, NEW.destination, NEW.waiting_until IS NULL,
            NEW.amount, NEW.currency, NEW.decimals, NEW.paid, NEW.paid_currency, NEW.paid_decimals))
    EXECUTE FUNCTION tally_open();
DROP FUNCTION count_open;

-- An empty table is left unmeasured, or its first plans would suit no other.
-- +goose StatementBegin
DO $$ BEGIN IF EXISTS (SELECT FROM operations) THEN ANALYZE operations, search_texts; END IF; END $$;
-- +goose StatementEnd

-- +goose Down
ALTER TABLE open_counts DROP currency, DROP decimals, DROP minor;
-- +goose StatementBegin
CREATE FUNCTION count_open() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND OLD.closed_at IS NULL THEN
        INSERT INTO open_counts
        VALUES (OLD.state, OLD.outcome, OLD.owner_id, OLD.destination, OLD.workflow, OLD.waiting_until IS NOT NULL, -1);
    END IF;
    IF NEW.closed_at IS NULL THEN
        INSERT INTO open_counts
        VALUES (NEW.state, NEW.outcome, NEW.owner_id, NEW.destination, NEW.workflow, NEW.waiting_until IS NOT NULL, 1);
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE OR REPLACE TRIGGER operations_counted AFTER INSERT ON operations FOR EACH ROW EXECUTE FUNCTION count_open();
CREATE OR REPLACE TRIGGER operations_recounted AFTER UPDATE ON operations FOR EACH ROW
    WHEN ((OLD.state, OLD.outcome, OLD.owner_id, OLD.destination, OLD.waiting_until IS NULL)
        IS DISTINCT FROM (NEW.state, NEW.outcome, NEW.owner_id, NEW.destination, NEW.waiting_until IS NULL))
    EXECUTE FUNCTION count_open();
DROP STATISTICS operations_amounts;
DROP INDEX operations_by_amount, operations_by_paid, operations_protected;
DROP TRIGGER search_texts_spelled ON search_texts;
ALTER TABLE search_texts DROP words;
DROP FUNCTION tally_open, spell_for_search, search_words, name_key, searchable;
CREATE INDEX search_texts_by_trigram ON search_texts USING gin (text gin_trgm_ops);
