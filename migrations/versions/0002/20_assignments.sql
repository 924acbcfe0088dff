ALTER TABLE store.assignments
    ADD confidence real, ADD held boolean NOT NULL DEFAULT false, ADD is_foreign boolean NOT NULL DEFAULT false;

-- It has no primary key, and a publication of all tables would otherwise forbid deleting from it.
ALTER TABLE store.stale_contests REPLICA IDENTITY FULL;
