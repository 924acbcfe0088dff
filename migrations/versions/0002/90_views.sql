-- Views are replaced in place and get their new columns last, so that users' own views and grants stay.

CREATE OR REPLACE VIEW store.scored_answers AS
SELECT s.segmentation, x.scoring_id, s.state = 'active' AS is_active,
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
