-- By statistics, a contest or campaign that is newer than the last ANALYZE has one row, and a join planned for one row
-- takes time by the square of the real number. Without statistics, all are taken to be of a middling size.
ALTER TABLE store.answers ALTER contest SET STATISTICS 0;
ALTER TABLE store.assignments ALTER contest SET STATISTICS 0;
ALTER TABLE store.reviews ALTER contest SET STATISTICS 0;
ALTER TABLE store.holds ALTER campaign SET STATISTICS 0;
ALTER TABLE store.triggers ALTER campaign SET STATISTICS 0;


-- Two private views hold the rules once, for every scoring. The public ones show the active scorings.

CREATE VIEW store.scored_answers AS
SELECT s.segmentation, x.scoring_id, s.state = 'active' AS is_active,
       a.contest, a.answer_id, a.member, a.text, a.submitted_at, a.received_at, a.position,
       CASE WHEN r.milieu IS NOT NULL THEN r.milieu
            WHEN x.score IS NULL OR x.score < coalesce(own.value, pooled.value) THEN v.fallback
            ELSE v.milieus[x.best + 1] END AS milieu,
       v.milieus[x.best + 1] AS best_milieu, x.score, x.spectral_norm, x.margin,
       coalesce(own.value, pooled.value) AS threshold,
       CASE WHEN r.milieu IS NOT NULL THEN 'reviewed'
            WHEN x.score IS NULL THEN 'unscorable'
            WHEN coalesce(own.value, pooled.value) IS NULL THEN 'provisional'
            WHEN x.score < coalesce(own.value, pooled.value) THEN 'below_threshold'
            ELSE 'assigned' END AS status,
       x.evidence, s.method, v.number AS version, x.scored_at, r.reviewed_at, v.fallback, v.milieus, x.scores
FROM store.scorings s
JOIN store.versions v ON v.id = s.version_id
LEFT JOIN store.thresholds pooled ON pooled.scoring_id = s.id AND pooled.contest = ''
JOIN store.assignments x ON x.scoring_id = s.id
JOIN store.answers a ON a.contest = x.contest AND a.answer_id = x.answer_id AND a.revision = x.revision
LEFT JOIN store.thresholds own ON own.scoring_id = x.scoring_id AND own.contest = x.contest
LEFT JOIN store.reviews r ON r.contest = a.contest AND r.answer_id = a.answer_id
                         AND r.segmentation = s.segmentation AND r.revision = a.revision
WHERE a.text IS NOT NULL;

CREATE VIEW store.scored_members AS
SELECT segmentation, scoring_id, is_active, member,
       CASE WHEN max(votes) = 0 THEN fallback
            ELSE (array_agg(milieu ORDER BY votes DESC, latest DESC))[1] END AS milieu,
       sum(answers)::int AS answers,
       (CASE WHEN max(votes) = 0 THEN coalesce(sum(answers) FILTER (WHERE milieu = fallback), 0)
             ELSE (array_agg(answers ORDER BY votes DESC, latest DESC))[1] END / sum(answers))::float8 AS agreement,
       max(received_at) AS received_at
FROM (
    SELECT segmentation, scoring_id, is_active, member, fallback, milieu,
           count(*) AS answers, max(received_at) AS received_at,
           count(*) FILTER (WHERE status IN ('assigned', 'reviewed')) AS votes,
           max(ARRAY[extract(epoch FROM coalesce(submitted_at, received_at)), position])
               FILTER (WHERE status IN ('assigned', 'reviewed')) AS latest
    FROM store.scored_answers WHERE member IS NOT NULL
    GROUP BY member, scoring_id, segmentation, is_active, fallback, milieu
) AS by_milieu
GROUP BY member, scoring_id, segmentation, is_active, fallback;


CREATE VIEW public.current_assignments AS
SELECT segmentation, contest, answer_id, member, text, submitted_at, received_at, milieu, best_milieu, score,
       spectral_norm, margin, threshold, status, evidence, method, version, scoring_id, scored_at
FROM store.scored_answers WHERE is_active;
COMMENT ON VIEW public.current_assignments IS 'A row for each segmentation and answer, from the active scoring.';
COMMENT ON COLUMN public.current_assignments.member IS 'NULL for an anonymous answer.';
COMMENT ON COLUMN public.current_assignments.submitted_at IS 'When the member wrote this text. NULL for a row imported without a date.';
COMMENT ON COLUMN public.current_assignments.received_at IS 'When this text was stored.';
COMMENT ON COLUMN public.current_assignments.milieu IS 'The result: the reviewed milieu, else the fallback below the threshold, else best_milieu.';
COMMENT ON COLUMN public.current_assignments.best_milieu IS 'The milieu with the highest score. NULL if unscorable.';
COMMENT ON COLUMN public.current_assignments.score IS 'The score of best_milieu. Comparable within one scoring.';
COMMENT ON COLUMN public.current_assignments.spectral_norm IS 'The plain spectral norm of the answer and best_milieu.';
COMMENT ON COLUMN public.current_assignments.margin IS 'The best score less the second best.';
COMMENT ON COLUMN public.current_assignments.threshold IS 'A score strictly below this gets the fallback milieu. NULL while there are too few answers.';
COMMENT ON COLUMN public.current_assignments.status IS 'assigned, below_threshold, provisional, unscorable or reviewed.';
COMMENT ON COLUMN public.current_assignments.evidence IS 'The words that carry the assignment, strongest first.';
COMMENT ON COLUMN public.current_assignments.method IS 'The preset, and the measure if one is named.';
COMMENT ON COLUMN public.current_assignments.version IS 'Counts the states of the segmentation file, from 1.';

CREATE VIEW public.assignment_scores AS
SELECT a.segmentation, a.contest, a.answer_id, a.member, each.milieu, each.score, a.scoring_id
FROM store.scored_answers a, unnest(a.milieus, a.scores) AS each (milieu, score) WHERE a.is_active;
COMMENT ON VIEW public.assignment_scores IS 'A row for each segmentation, answer and milieu.';
COMMENT ON COLUMN public.assignment_scores.score IS 'NULL if the answer is unscorable.';

CREATE VIEW public.member_milieus AS
SELECT segmentation, member, milieu, answers, agreement FROM store.scored_members WHERE is_active;
COMMENT ON VIEW public.member_milieus IS 'A row for each segmentation and member.';
COMMENT ON COLUMN public.member_milieus.milieu IS 'The milieu with most assigned and reviewed answers. A tie goes to the latest answer; with none, the fallback.';
COMMENT ON COLUMN public.member_milieus.answers IS 'All of the member''s answers, whatever their status.';
COMMENT ON COLUMN public.member_milieus.agreement IS 'The share of those answers that have this milieu.';

CREATE VIEW public.contest_shares AS
SELECT segmentation, contest, milieu, count(*) AS answers,
       (count(*) / sum(count(*)) OVER (PARTITION BY segmentation, contest))::float8 AS share
FROM store.scored_answers WHERE is_active GROUP BY segmentation, contest, milieu;
COMMENT ON VIEW public.contest_shares IS 'A row for each segmentation, contest and milieu that has answers, as they stand now.';
COMMENT ON COLUMN public.contest_shares.share IS 'Of the contest''s answers, from 0 to 1.';

CREATE VIEW public.share_history AS
SELECT v.segmentation, h.contest, h.milieu, h.answers,
       (h.answers / sum(h.answers) OVER (PARTITION BY v.segmentation, h.contest, h.switched_at))::float8 AS share,
       v.number AS version, h.scoring_id, h.switched_at
FROM store.shares h JOIN store.versions v ON v.id = h.version_id;
COMMENT ON VIEW public.share_history IS 'contest_shares as each scoring gave them when it took over.';

CREATE VIEW public.waiting_answers AS
SELECT s.segmentation, a.contest, a.answer_id, a.member, a.text, a.submitted_at, a.received_at,
       'no worker with the scoring''s vectors has scored it yet' AS reason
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
COMMENT ON VIEW public.waiting_answers IS 'A row for each stored answer that is not scored yet, with the reason.';
COMMENT ON COLUMN public.waiting_answers.segmentation IS 'NULL if no segmentation covers the contest.';

CREATE VIEW public.rejects AS
SELECT id, stream, message_id, rejected_at, cause, contest, answer_id, member, job_id, fields FROM store.rejects;
COMMENT ON VIEW public.rejects IS 'A row for each message that was refused.';
COMMENT ON COLUMN public.rejects.message_id IS 'The id that XADD returned.';
COMMENT ON COLUMN public.rejects.fields IS 'The message''s bytes: names and values in turn.';

CREATE VIEW public.aligned_sentences AS
SELECT job_id, position, source_numbers, target_numbers, source_text, target_text, score FROM store.links;
COMMENT ON VIEW public.aligned_sentences IS 'A row for each link between two translations.';
COMMENT ON COLUMN public.aligned_sentences.position IS 'The link''s place in its job, from 0.';
COMMENT ON COLUMN public.aligned_sentences.source_numbers IS 'Sentence numbers, from 0. Empty for a gap.';
COMMENT ON COLUMN public.aligned_sentences.target_numbers IS 'Sentence numbers, from 0. Empty for a gap.';

CREATE VIEW public.campaign_triggers AS
SELECT t.id, t.campaign, c.segmentation, t.member, t.contest, t.answer_id, t.milieu, t.score, t.scoring_id,
       t.triggered_at, t.webhook_id, t.delivery, t.attempts,
       CASE WHEN t.delivery = 'pending' THEN t.next_attempt_at END AS next_attempt_at, t.delivered_at, t.error
FROM store.triggers t JOIN store.campaigns c ON c.name = t.campaign;
COMMENT ON VIEW public.campaign_triggers IS 'A row for each campaign and member it has reached, at most once.';
COMMENT ON COLUMN public.campaign_triggers.id IS 'The cursor: ids become visible in rising order, so WHERE id > last skips nothing.';
COMMENT ON COLUMN public.campaign_triggers.delivery IS 'Of the webhook: none, pending, delivered or failed.';

CREATE VIEW public.job_status AS
SELECT coalesce(j.translation_id, 'rescoring-' || j.id) AS job_id,
       CASE WHEN j.kind = 'chunk' THEN 'rescoring' ELSE j.kind END AS kind,
       CASE WHEN j.state = 'queued' AND chunks.size IS NOT NULL THEN 'running' ELSE j.state END AS status,
       v.segmentation, v.number AS version, j.scoring_id,
       CASE WHEN j.state = 'done' THEN j.size WHEN j.state IN ('queued', 'running') AND j.kind = 'rescoring'
            THEN j.size - coalesce(chunks.size, 0) ELSE 0 END AS done,
       j.size AS total, coalesce(j.error, chunks.error) AS error, j.created_at, j.started_at, j.finished_at
FROM store.jobs j
LEFT JOIN store.versions v ON v.id = j.version_id
CROSS JOIN LATERAL (SELECT sum(size)::int AS size, max(error) AS error FROM store.jobs WHERE parent_id = j.id) AS chunks
WHERE j.kind <> 'chunk' OR j.state = 'failed';
COMMENT ON VIEW public.job_status IS 'A row for each alignment and each recent re-scoring.';
COMMENT ON COLUMN public.job_status.kind IS 'alignment or rescoring.';
COMMENT ON COLUMN public.job_status.status IS 'queued, running, done, failed or superseded.';
COMMENT ON COLUMN public.job_status.total IS 'Answers to score, or links found.';


-- Roles belong to the whole server, so another database may have made this one, even at this moment.
DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'milieu_reader') THEN CREATE ROLE milieu_reader NOLOGIN; END IF;
EXCEPTION
    WHEN duplicate_object OR unique_violation THEN NULL;
    WHEN insufficient_privilege THEN
        RAISE 'this user may not create roles; have an administrator run CREATE ROLE milieu_reader, then migrate again';
END $$;
GRANT SELECT ON public.current_assignments, public.assignment_scores, public.member_milieus, public.contest_shares,
    public.share_history, public.waiting_answers, public.rejects, public.aligned_sentences, public.campaign_triggers,
    public.job_status TO milieu_reader;
