-- Folds the oldest $1 changes, and returns how many there were. An operation's changes are made under
-- its lock, so their ids are in order. Events are read only up to the change's own, so the result is
-- the same however late the fold runs. Only the closing that an operation still stands by is kept.
WITH taken AS (
    DELETE FROM unfolded_changes WHERE id = ANY (ARRAY(SELECT id FROM unfolded_changes ORDER BY id LIMIT $1)) RETURNING *
), changes AS MATERIALIZED (
    SELECT taken.*, operation.*,
        NOT is_open AND id = max(id) FILTER (WHERE state <> state_before) OVER (PARTITION BY operation_id) AS closes,
        NOT was_open AND state_before NOT IN ('', state) AS ends_closing,
        -- The latest time, not the last event's, since replicas' clocks differ.
        coalesce((SELECT max(at) FROM events WHERE operation_id = taken.operation_id AND seq <= taken.seq), created_at) AS at
    FROM taken, LATERAL (
        SELECT workflow, received_at, created_at, already_made,
            -- A replacement pays what the customer asked for. Any other compensation may move money the other way.
            parent_id IS NOT NULL AND key_improvised AS replaces, parent_id IS NOT NULL AND NOT key_improvised AS follows_up,
            (SELECT min(seq) FROM attempts WHERE operation_id = operations.id) AS first_call,
            after_keys -> 0 IS NOT NULL AS follows_step
        FROM operations WHERE id = taken.operation_id LIMIT 1
    ) AS operation
), moves AS (
    SELECT *, lead(at) OVER (PARTITION BY operation_id ORDER BY id) AS until FROM changes WHERE moved
), ended_spells AS (
    UPDATE spells SET during = tstzrange(lower(during), first.at, '(]')
    FROM (SELECT operation_id, min(at) AS at FROM moves GROUP BY 1) AS first
    WHERE spells.operation_id = first.operation_id AND upper_inf(during)
), new_spells AS (
    INSERT INTO spells
    SELECT id, operation_id, tstzrange(at, until, '(]'), received_at,
        coalesce((SELECT max(at) FROM witnessed_events WHERE operation_id = moves.operation_id AND seq <= moves.seq AND reopens), received_at),
        due_at, state, outcome, owner_id, workflow, destination, cause, amount, currency, decimals
    FROM moves WHERE is_open AND at IS DISTINCT FROM until
), closings AS (
    SELECT changes.*, story.*, CASE
        WHEN state <> 'resolved' THEN state
        WHEN follows_up THEN 'task'
        WHEN already_made OR NOT called THEN 'already_there'
        WHEN strategy = 'correct' OR replaces THEN 'repaired'
        WHEN upheld > greatest(reopened, 0) THEN 'upheld'
        WHEN seen_by_person > greatest(answered, reopened, 0) THEN 'by_hand'
        WHEN answered IS NULL OR answered IS DISTINCT FROM took_effect THEN 'found'
        WHEN rewritten OR awaited_repair THEN 'repaired'
        WHEN calls > 1 THEN 'retried'
        WHEN sent > reopened THEN 'waited'
        WHEN reopened IS NOT NULL OR failed THEN 'found'
        -- A moment in the queue is no wait, and a later step is meant to wait.
        WHEN hindered OR called_at > created_at + interval '5 minutes' AND NOT follows_step AND waited_in_queue(operation_id, first_call) THEN 'waited'
        ELSE 'first_time' END AS ending,
        amount IS NOT NULL AND currency <> '' AND NOT follows_up AS priced,
        (amount IS NOT NULL OR currency <> '') AND NOT follows_up AND NOT already_made AND CASE state
            -- What stopped the send must be what paid, so nothing may have failed, doubled or been sent since.
            WHEN 'resolved' THEN prevented > greatest(unpaid, 0)
            -- A duplicate that may itself have paid has prevented nothing.
            WHEN 'excluded' THEN prevented = excluded AND outcome IN ('not_sent', 'not_applied') END AS prevents,
        -- The first news of the payment was a check's, while nobody knew, and nothing has failed, doubled or been sent since.
        state = 'resolved' AND strategy IS NULL AND took_effect IS NULL AND unknown >= unpaid AND paid > unpaid AND 'check' = (
            SELECT kind FROM events WHERE operation_id = changes.operation_id AND seq <= paid AND kind IN ('check', 'sighting', 'reply', 'attempt')
            ORDER BY seq DESC LIMIT 1) AS spares
    FROM changes, LATERAL (
        SELECT max(seq) FILTER (WHERE reopens) AS reopened, max(at) FILTER (WHERE reopens) AS reopened_at,
            max(seq) FILTER (WHERE fact -> 'reply' IS NOT NULL) AS answered,
            max(seq) FILTER (WHERE fact #>> '{reply,result}' = 'effect') AS took_effect,
            max(seq) FILTER (WHERE fact #>> '{decision,kind}' = 'resolve') AS upheld,
            max(seq) FILTER (WHERE kind = 'sighting' AND actor_id IS NOT NULL) AS seen_by_person,
            max(seq) FILTER (WHERE fact -> 'prevented' IS NOT NULL) AS prevented,
            max(seq) FILTER (WHERE fact #>> '{decision,kind}' = 'exclude') AS excluded,
            max(seq) FILTER (WHERE kind = 'attempt' OR moves_state AND outcome_after IN ('not_sent', 'not_applied', 'mismatch')) AS unpaid,
            max(seq) FILTER (WHERE kind = 'attempt') AS sent,
            max(seq) FILTER (WHERE outcome_after = 'unknown') AS unknown,
            min(seq) FILTER (WHERE outcome_after IN ('pending', 'applied')) AS paid,
            bool_or(kind IN ('attempt', 'reply')) AS called,
            bool_or(fact #>> '{reply,cause}' <> '') AS failed,
            bool_or(state_after = 'awaiting_repair') AS awaited_repair,
            bool_or(failure_cause(fact, false) IS NOT NULL) FILTER (WHERE seq < first_call) OR EXISTS (
                SELECT FROM proposals WHERE operation_id = changes.operation_id AND ask @> '{"question": true}' AND created_at <= changes.at
            ) AS hindered,
            min(at) FILTER (WHERE seq = first_call) AS called_at,
            (array_agg(actor_id IS NOT NULL ORDER BY seq DESC) FILTER (WHERE kind = 'attempt'))[1] AS sent_by_person,
            (array_agg(actor_id IS NOT NULL ORDER BY seq DESC) FILTER (WHERE kind IN ('check', 'sighting')))[1] AS found_by_person,
            (array_agg(fact #>> '{decision,category}' ORDER BY seq DESC) FILTER (WHERE fact #>> '{decision,kind}' = 'exclude'))[1] AS category,
            (SELECT count(*) FROM attempts WHERE operation_id = changes.operation_id AND seq <= changes.seq AND maker <> 'unlisted') AS calls,
            (SELECT count(DISTINCT digest) > 1 FROM revisions WHERE operation_id = changes.operation_id AND seq <= changes.seq) AS rewritten
        FROM witnessed_events
        WHERE operation_id = changes.operation_id AND seq <= changes.seq
    ) AS story
    WHERE closes
), old_milestones AS (
    -- A closing bears the time of one of its operation's events. Finding it by those spares every send an index.
    DELETE FROM milestones WHERE ctid = ANY (ARRAY(
        SELECT closing.ctid FROM changes,
            LATERAL (SELECT DISTINCT at FROM events WHERE operation_id = changes.operation_id AND seq <= seq_before) AS event,
            LATERAL (SELECT ctid FROM milestones WHERE kind IN ('closed', 'prevented', 'spared') AND at = event.at AND operation_id = changes.operation_id OFFSET 0) AS closing
        WHERE ends_closing
    )) RETURNING *
), new_milestones AS (
    INSERT INTO milestones (operation_id, at, kind, state, outcome, result, ending, agent, category, strategy, cause, destination, seconds, amount, currency, decimals)
    SELECT operation_id, at, 'closed', state, outcome,
        CASE WHEN ending = 'first_time' THEN ending
            WHEN ending IN ('found', 'waited', 'retried', 'repaired', 'by_hand') OR ending = 'upheld' AND failed THEN 'recovered' ELSE 'otherwise' END,
        ending,
        CASE WHEN upheld > greatest(reopened, 0) OR CASE ending
            WHEN 'declined' THEN false
            WHEN 'found' THEN found_by_person
            WHEN 'already_there' THEN found_by_person
            WHEN 'first_time' THEN sent_by_person
            WHEN 'waited' THEN sent_by_person
            WHEN 'retried' THEN sent_by_person
            WHEN 'repaired' THEN sent_by_person OR rewritten OR replaces OR strategy IS NOT NULL
            ELSE true END THEN 'person' ELSE 'itself' END,
        CASE WHEN state = 'excluded' THEN coalesce(category, 'other') ELSE '' END, coalesce(strategy, ''), '', '',
        -- One that goes from one closed state to another was not waiting in between.
        CASE WHEN was_open OR state_before = '' THEN greatest(floor(extract(epoch FROM at - coalesce(reopened_at, received_at))), 0) END,
        CASE WHEN priced THEN amount END, CASE WHEN priced THEN currency ELSE '' END, CASE WHEN priced THEN decimals ELSE 0 END
    FROM closings
    UNION ALL
    SELECT operation_id, at, 'prevented', state, outcome, '',
        CASE WHEN state = 'excluded' OR prevented = seen_by_person THEN 'same' ELSE 'stopped' END, '', '', '', '', '', NULL,
        CASE WHEN priced THEN amount END, CASE WHEN priced THEN currency ELSE '' END, CASE WHEN priced THEN decimals ELSE 0 END
    FROM closings WHERE prevents
    UNION ALL
    SELECT operation_id, at, 'spared', '', '', '', '', '', '', '', '', '', NULL, NULL, '', 0 FROM closings WHERE spares
    UNION ALL
    SELECT operation_id, at, kind, '', '', '', '', '', '', '', other.cause, other.destination, seconds, NULL, '', 0
    FROM changes, LATERAL (
        SELECT 'opened', '', '', NULL::numeric WHERE state_before = ''
        UNION ALL
        SELECT 'reopened', '', '', NULL WHERE state_before <> '' AND is_open AND NOT was_open
        UNION ALL
        SELECT 'approved', '', '', greatest(floor(extract(epoch FROM ended_at - proposals.created_at)), 0) FROM proposals
        WHERE operation_id = changes.operation_id AND status = 'approved' AND approved_seq > seq_before AND approved_seq <= seq
            AND NOT ask @> '{"question": true}'
        UNION ALL
        SELECT 'beside_twin', '', '', NULL WHERE met_twin
        UNION ALL
        SELECT 'failed', failure, destination, NULL FROM witnessed_events, failure_cause(fact, seq > first_call) AS failure
        WHERE operation_id = changes.operation_id AND seq <= changes.seq AND failure IS NOT NULL
        GROUP BY 2 HAVING min(seq) > seq_before
    ) AS other (kind, cause, destination, seconds)
    RETURNING *
), counted AS (
    SELECT *, 1 AS sign FROM new_milestones UNION ALL SELECT *, -1 FROM old_milestones
), days AS (
    INSERT INTO milestone_days AS saved
    SELECT date_bin('1 day', at, 'epoch'), kind, state, outcome, result, ending, agent, category, strategy, cause, destination, bin,
        sum(sign), coalesce(sum(sign * seconds), 0), currency, decimals, coalesce(sum(sign * amount::numeric), 0)
    FROM counted GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, currency, decimals
    ON CONFLICT ON CONSTRAINT milestone_days_pkey
    DO UPDATE SET count = saved.count + excluded.count, seconds = saved.seconds + excluded.seconds, amount = saved.amount + excluded.amount
), quarters AS (
    INSERT INTO quarter_hours AS saved
    SELECT date_bin('15 minutes', at, 'epoch'), count(*) FILTER (WHERE kind = 'opened'), count(*) FILTER (WHERE kind = 'reopened'),
        sum(sign * (result = 'first_time')::int), sum(sign * (result = 'recovered')::int), sum(sign * (result = 'otherwise')::int), sum(growth)
    FROM (
        SELECT at, kind, result, sign, 0 AS growth FROM counted
        UNION ALL
        SELECT at, '', '', 0, is_open::int - was_open::int FROM changes WHERE is_open <> was_open
    ) AS steps GROUP BY 1
    ON CONFLICT (at) DO UPDATE SET
        opened = saved.opened + excluded.opened, reopened = saved.reopened + excluded.reopened,
        first_time = saved.first_time + excluded.first_time, recovered = saved.recovered + excluded.recovered,
        otherwise = saved.otherwise + excluded.otherwise, growth = saved.growth + excluded.growth
)
SELECT count(*) FROM taken
