-- Where the threshold comes from is now a fact of the scoring, so those that exist keep their results.
ALTER TABLE store.scorings ADD quantile float8, ADD threshold real;
UPDATE store.scorings s SET quantile = v.quantile FROM store.versions v WHERE v.id = s.version_id;
ALTER TABLE store.versions DROP quantile;

-- Release 0.1.0 stored a quantile of 0.1 whether or not the file had one, so that value counts as unset. With the new
-- keys at their defaults, an unchanged file still matches its version.
UPDATE store.versions SET definition = (
    SELECT json_object_agg(key, CASE WHEN key = 'quantile' AND value::text = '0.1' THEN 'null' ELSE value END)
    FROM (SELECT * FROM json_each(definition) UNION ALL SELECT * FROM json_each('{"negation": true, "hold": true}')) AS keys);

ALTER TABLE store.scorings ADD fitted_below bigint NOT NULL DEFAULT 0, ADD first_fit_size integer,
    ADD obsolete boolean NOT NULL DEFAULT false;
ALTER TABLE store.scorings ALTER fitted_below DROP DEFAULT;
ALTER TABLE store.jobs ADD tried_since timestamptz;
ALTER TABLE store.turns ADD tried_since timestamptz;
CREATE UNLOGGED TABLE store.presence (
    part text COLLATE "C", process text COLLATE "C", seen_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT presence_pkey PRIMARY KEY (part, process));

-- What release 0.1.0 fitted no longer loads. An active scoring stays visible until a new one takes over. The others
-- are pruned, and re-scorings that were under way start again.
UPDATE store.scorings SET obsolete = true, fitted = NULL, state = CASE state WHEN 'active' THEN state ELSE 'building' END;
DELETE FROM store.jobs WHERE kind = 'chunk' AND scoring_id NOT IN (SELECT id FROM store.scorings WHERE state = 'active');
UPDATE store.jobs SET state = 'queued', scoring_id = NULL, vectors_hash = NULL, end_change = 0, size = 0, lease = NULL,
    due_at = now(), attempts = 0, error = NULL
WHERE kind = 'rescoring' AND state IN ('queued', 'running');
INSERT INTO store.jobs (kind, version_id, switches, end_change)
SELECT 'rescoring', version_id, true, 0 FROM store.scorings s
WHERE state = 'active' AND NOT EXISTS (
    SELECT FROM store.jobs j JOIN store.versions v ON v.id = j.version_id
    WHERE v.segmentation = s.segmentation AND j.switches AND j.state = 'queued');
