-- Format 2 has new kinds of entry. All that it adds to the tables is derived from the logs and the headers.

-- The title as it was written.
ALTER TABLE sessions ADD name TEXT NOT NULL DEFAULT '';
-- What its descendants spent, as JSON, if it has any.
ALTER TABLE sessions ADD spend_below TEXT;
-- The cost with theirs, as a decimal, and whether the true one may be higher.
ALTER TABLE sessions ADD cost TEXT NOT NULL DEFAULT '0';
ALTER TABLE sessions ADD partial INTEGER NOT NULL DEFAULT 0;
-- Whether it has consulted, and its latest turn has no end.
ALTER TABLE sessions ADD unfinished INTEGER NOT NULL DEFAULT 0;

DROP INDEX sessions_by_project;
CREATE INDEX sessions_by_project ON sessions (project, updated, key, parent, id, title, name, cost, partial);
CREATE INDEX sessions_unsettled ON sessions (project, updated) WHERE waiting OR unfinished;

DROP INDEX charges;
CREATE TABLE charges (
    session        INTEGER NOT NULL,
    position       INTEGER NOT NULL,
    time           INTEGER NOT NULL,
    project        TEXT NOT NULL,
    payer          TEXT NOT NULL,
    model          TEXT NOT NULL,
    advisor        INTEGER NOT NULL,
    cost           TEXT NOT NULL,
    partial        INTEGER NOT NULL,
    input          INTEGER NOT NULL,
    output         INTEGER NOT NULL,
    reasoning      INTEGER NOT NULL,
    cache_read     INTEGER NOT NULL,
    cache_write    INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    PRIMARY KEY (session, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE consultations (
    session  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    time     INTEGER NOT NULL,
    project  TEXT NOT NULL,
    body     TEXT NOT NULL,
    UNIQUE (session, position)
) STRICT;

CREATE INDEX consultations_by_project ON consultations (project, time);
