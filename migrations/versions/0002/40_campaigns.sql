ALTER TABLE store.campaigns
    ADD min_confidence float8 NOT NULL DEFAULT 0.5, ADD holdout float8 NOT NULL DEFAULT 0, ADD gone_webhook text;
ALTER TABLE store.campaigns ALTER min_confidence DROP DEFAULT, ALTER holdout DROP DEFAULT;

ALTER TABLE store.holds RENAME TO exclusions;
ALTER TABLE store.exclusions RENAME CONSTRAINT holds_pkey TO exclusions_pkey;
ALTER TABLE store.exclusions RENAME CONSTRAINT holds_campaign_fkey TO exclusions_campaign_fkey;
ALTER TABLE store.exclusions RENAME held_at TO excluded_at;
ALTER TABLE store.exclusions ADD answers_until timestamptz;
UPDATE store.exclusions e SET answers_until = excluded_at - c.settling FROM store.campaigns c WHERE c.name = e.campaign;
ALTER TABLE store.exclusions ALTER answers_until SET NOT NULL;
DELETE FROM store.exclusions e WHERE NOT EXISTS (SELECT FROM store.answers a WHERE a.member = e.member);

ALTER TABLE store.triggers
    ALTER member DROP NOT NULL, ADD recipient bytea, ADD confidence real, ADD sent int NOT NULL DEFAULT 0,
    DROP CONSTRAINT triggers_member_campaign_key;
-- It is not known which of the earlier calls left, so each may have.
UPDATE store.triggers SET sent = attempts + 1,
    recipient = sha256((SELECT erasure_key FROM store.state) || convert_to(member, 'UTF8'));
UPDATE store.triggers t SET member = NULL, contest = NULL, answer_id = NULL, score = NULL,
    delivery = CASE WHEN delivery IN ('pending', 'failed') THEN 'cancelled' ELSE delivery END
FROM store.answers a WHERE a.contest = t.contest AND a.answer_id = t.answer_id AND a.text IS NULL;
ALTER TABLE store.triggers ADD CONSTRAINT triggers_recipient_campaign_key UNIQUE (recipient, campaign);
CREATE INDEX triggers_member_idx ON store.triggers (member);
