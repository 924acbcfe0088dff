-- Stored links get the mark that the side-by-side page gave them: a fifth below the median score, or a shared target.
ALTER TABLE store.links ADD COLUMN doubtful boolean NOT NULL DEFAULT false;
ALTER TABLE store.links ALTER COLUMN doubtful DROP DEFAULT;

UPDATE store.links l SET doubtful = true
FROM (SELECT job_id, percentile_cont(0.5) WITHIN GROUP (ORDER BY score) AS score FROM store.links GROUP BY 1) typical,
     (SELECT job_id, position, count(*) OVER (PARTITION BY job_id, target_numbers) AS uses FROM store.links) own
WHERE typical.job_id = l.job_id AND own.job_id = l.job_id AND own.position = l.position
  AND cardinality(l.source_numbers) > 0 AND cardinality(l.target_numbers) > 0
  AND (l.score IS NULL OR l.score < typical.score - 0.2 * abs(typical.score) OR own.uses > 1);

CREATE OR REPLACE VIEW public.aligned_sentences AS
SELECT job_id, position, source_numbers, target_numbers, source_text, target_text, score, doubtful FROM store.links;
COMMENT ON COLUMN public.aligned_sentences.doubtful IS 'Whether a person should check the link. False for a gap.';
