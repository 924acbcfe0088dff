-- Views are replaced in place and get their new columns last, so that users' own views and grants stay.

CREATE OR REPLACE VIEW store.scored_answers AS
SELECT s.segmentation, x.scoring_id,
       -- The second condition drops the rows of drafts and earlier scorings before they are joined.
       s.state = 'active' AND x.scoring_id = ANY (ARRAY(SELECT id FROM store.scorings WHERE state = 'active')) AS is_active,
       a.contest, a.answer_id, a.member, a.text, a.submitted_at, a.received_at, a.position,
       CASE WHEN r.milieu IS NOT NULL THEN r.milieu
            WHEN x.held OR x.score IS NULL OR x.score < coalesce(s.threshold, own.value, pooled.value) THEN v.fallback
            ELSE v.milieus[x.best + 1] END AS milieu,
       v.milieus[x.best + 1] AS best_milieu, x.score, x.spectral_norm, x.margin,
       coalesce(s.threshold, own.value, pooled.value) AS threshold,
       CASE WHEN r.milieu IS NOT NULL THEN 'reviewed'
            WHEN x.held THEN 'held'
            WHEN x.score IS NULL THEN 'unscorable'
            WHEN coalesce(s.threshold, own.value, pooled.value) IS NULL THEN 'provisional'
            WHEN x.score < coalesce(s.threshold, own.value, pooled.value) THEN 'below_threshold'
            ELSE 'assigned' END AS status,
       x.evidence, s.method, v.number AS version, x.scored_at, r.reviewed_at, v.fallback, v.milieus, x.scores,
       x.confidence, x.held, x.is_foreign, x.best
FROM store.scorings s
JOIN store.versions v ON v.id = s.version_id
LEFT JOIN store.thresholds pooled ON pooled.scoring_id = s.id AND pooled.contest = ''
JOIN store.assignments x ON x.scoring_id = s.id
LEFT JOIN store.thresholds own ON own.scoring_id = x.scoring_id AND own.contest = x.contest
LEFT JOIN store.reviews r ON r.contest = x.contest AND r.answer_id = x.answer_id
                         AND r.segmentation = s.segmentation AND r.revision = x.revision
JOIN store.answers a ON a.contest = x.contest AND a.answer_id = x.answer_id AND a.revision = x.revision
WHERE a.text IS NOT NULL;

CREATE OR REPLACE VIEW public.current_assignments AS
SELECT segmentation, contest, answer_id, member, text, submitted_at, received_at, milieu, best_milieu, score,
       spectral_norm, margin, threshold, status, evidence, method, version, scoring_id, scored_at,
       confidence, is_foreign
FROM store.scored_answers WHERE is_active;
COMMENT ON COLUMN public.current_assignments.milieu IS 'The result: the reviewed milieu, else the fallback if the answer is held or no milieu fits, else best_milieu.';
COMMENT ON COLUMN public.current_assignments.threshold IS 'A score strictly below this gets the fallback milieu. Under a quantile, NULL while there are too few answers.';
COMMENT ON COLUMN public.current_assignments.status IS 'assigned, below_threshold, held, provisional, unscorable or reviewed.';
COMMENT ON COLUMN public.current_assignments.confidence IS 'The estimated chance that best_milieu is right, from 0 to 1. NULL where the method has none.';
COMMENT ON COLUMN public.current_assignments.is_foreign IS 'The answer is in French or Italian, and the segmentation in German.';

CREATE OR REPLACE VIEW public.waiting_answers AS
SELECT s.segmentation, a.contest, a.answer_id, a.member, a.text, a.submitted_at, a.received_at,
       CASE WHEN s.obsolete THEN 'it waits for the re-scoring after the upgrade'
            ELSE 'no worker with the scoring''s vectors has scored it yet' END AS reason
FROM store.jobs j
JOIN store.scorings s ON s.id = j.scoring_id AND s.state = 'active'
JOIN store.versions v ON v.id = s.version_id
JOIN store.answers a ON a.change = j.first_change AND a.contest LIKE ANY (v.contest_patterns)
WHERE j.kind = 'chunk' AND a.text IS NOT NULL
UNION ALL
SELECT NULL, a.contest, a.answer_id, a.member, a.text, a.submitted_at, a.received_at,
       'no active segmentation covers this contest'
FROM store.answers a
WHERE a.text IS NOT NULL AND a.contest = ANY (ARRAY(
    SELECT c.name FROM store.contests c WHERE NOT EXISTS (
        SELECT FROM store.scorings s JOIN store.versions v ON v.id = s.version_id
        WHERE s.state = 'active' AND c.name LIKE ANY (v.contest_patterns))));

CREATE OR REPLACE VIEW public.member_milieus AS
SELECT segmentation, member, milieu, answers, agreement, confidence, held FROM store.members;
COMMENT ON COLUMN public.member_milieus.milieu IS 'The milieu of most reviews, else the one with the highest sum of scores over the assigned answers, else the fallback.';
COMMENT ON COLUMN public.member_milieus.confidence IS 'The estimated chance that milieu is right. NULL for the fallback, and where the method has none.';
COMMENT ON COLUMN public.member_milieus.held IS 'One of the member''s answers is held, so no campaign reaches them.';
DROP VIEW store.scored_members;

CREATE VIEW public.member_changes AS
SELECT id, segmentation, member, milieu, previous_milieu, confidence, cause, changed_at FROM store.member_changes;
COMMENT ON VIEW public.member_changes IS 'A row for each change of a member''s milieu.';
COMMENT ON COLUMN public.member_changes.id IS 'The cursor: ids become visible in rising order, so WHERE id > last skips nothing.';
COMMENT ON COLUMN public.member_changes.milieu IS 'NULL when the member has no answer left.';
COMMENT ON COLUMN public.member_changes.cause IS 'answer, withdrawal, review, threshold, erasure, refit, rescoring or upgrade.';

-- A worker clears the trigger of a withdrawn answer within seconds. This view does so at once.
CREATE VIEW store.cleared_triggers AS
SELECT t.id, t.campaign, c.segmentation, CASE WHEN a.contest IS NULL THEN t.member END AS member,
       CASE WHEN a.contest IS NULL THEN t.contest END AS contest,
       CASE WHEN a.contest IS NULL THEN t.answer_id END AS answer_id, t.milieu,
       CASE WHEN a.contest IS NULL THEN t.score END AS score, t.scoring_id,
       t.triggered_at, t.webhook_id, t.delivery, t.attempts,
       CASE WHEN t.delivery = 'pending' THEN t.next_attempt_at END AS next_attempt_at, t.delivered_at, t.error,
       CASE WHEN a.contest IS NULL THEN t.confidence END AS confidence
FROM store.triggers t
JOIN store.campaigns c ON c.name = t.campaign
LEFT JOIN store.answers a ON a.contest = t.contest AND a.answer_id = t.answer_id AND a.text IS NULL;

CREATE OR REPLACE VIEW public.campaign_triggers AS
SELECT * FROM store.cleared_triggers WHERE delivery <> 'holdout' AND (member IS NOT NULL OR delivery <> 'none');
COMMENT ON VIEW public.campaign_triggers IS 'A row for each trigger. A campaign reaches a member at most once.';
COMMENT ON COLUMN public.campaign_triggers.member IS 'NULL once the answer is withdrawn or has expired.';
COMMENT ON COLUMN public.campaign_triggers.delivery IS 'Of the webhook: none, pending, delivered, failed or cancelled.';
COMMENT ON COLUMN public.campaign_triggers.confidence IS 'The member''s, or the answer''s if the campaign goes by answer.';

CREATE VIEW public.campaign_holdouts AS
SELECT campaign, segmentation, member, milieu, confidence, triggered_at AS qualified_at
FROM store.cleared_triggers WHERE delivery = 'holdout' AND member IS NOT NULL;
COMMENT ON VIEW public.campaign_holdouts IS 'A row for each member who qualified for a campaign, and is in its control group.';

GRANT SELECT ON public.member_changes, public.campaign_holdouts TO milieu_reader;
