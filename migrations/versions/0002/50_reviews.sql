ALTER TABLE store.reviews ADD drawn_from text;

CREATE TABLE store.held_out_scores (
    contest text COLLATE "C" NOT NULL,
    answer_id text COLLATE "C" NOT NULL,
    segmentation text COLLATE "C" NOT NULL,
    scoring_id bigint NOT NULL REFERENCES store.scorings ON DELETE CASCADE,
    revision int NOT NULL,
    best smallint,
    score real,
    PRIMARY KEY (contest, answer_id, segmentation, scoring_id),
    CONSTRAINT held_out_scores_contest_fkey FOREIGN KEY (contest, answer_id, segmentation)
        REFERENCES store.reviews ON DELETE CASCADE
);
ALTER TABLE store.held_out_scores ALTER contest SET STATISTICS 0;
