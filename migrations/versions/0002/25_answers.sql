ALTER TABLE store.answers ALTER message_at DROP NOT NULL, ADD history json;
CREATE INDEX answers_received_at_idx ON store.answers (received_at);

-- A position is a stream id as one number: its milliseconds times 10^20, plus its sequence number.
ALTER TABLE store.rejects ADD position numeric;
UPDATE store.rejects SET position = split_part(message_id, '-', 1)::numeric * 1e20 + split_part(message_id, '-', 2)::numeric;
ALTER TABLE store.rejects ALTER position SET NOT NULL;
CREATE INDEX rejects_contest_answer_id_idx ON store.rejects (contest, answer_id);
DELETE FROM store.rejects r USING store.answers a
WHERE a.contest = r.contest AND a.answer_id = r.answer_id AND a.text IS NULL AND r.position < a.position;

-- Without statistics the planner assumes 200 contests. With 200 rows for each id, it sees that the two together are a key.
ALTER TABLE store.answers ALTER answer_id SET (n_distinct = -0.005);
ALTER TABLE store.assignments ALTER answer_id SET (n_distinct_inherited = -0.005);
ANALYZE store.answers (answer_id);
