-- Where the threshold comes from is now a fact of the scoring, so those that exist keep their results.
ALTER TABLE store.scorings ADD quantile float8, ADD threshold real;
UPDATE store.scorings s SET quantile = v.quantile FROM store.versions v WHERE v.id = s.version_id;
ALTER TABLE store.versions DROP quantile;

-- Release 0.1.0 stored a quantile of 0.1 whether or not the file had one, so that value counts as unset. With the new
-- keys at their defaults, an unchanged file still matches its version.
UPDATE store.versions SET definition = (
    SELECT json_object_agg(key, CASE WHEN key = 'quantile' AND value::text = '0.1' THEN 'null' ELSE value END)
    FROM (SELECT * FROM json_each(definition) UNION ALL SELECT * FROM json_each('{"negation": true, "hold": true}')) AS keys);
