CREATE TABLE sessions (
    key       INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    -- Copies of fields of `header` and `summary`, for lists to filter and sort on.
    parent    TEXT,
    project   TEXT NOT NULL,
    directory TEXT NOT NULL,
    -- In lower case.
    title     TEXT NOT NULL,
    updated   INTEGER NOT NULL,
    waiting   INTEGER NOT NULL DEFAULT 0,
    -- The number of entries.
    length    INTEGER NOT NULL DEFAULT 0,
    -- The position after the last `fork` entry. What comes before is another session's cost and record.
    own_from  INTEGER NOT NULL DEFAULT 0,
    -- Whether an entry from `own_from` on starts a consultation.
    consulted INTEGER NOT NULL DEFAULT 0,
    summary   TEXT NOT NULL DEFAULT '{}',
    header    TEXT NOT NULL
) STRICT;

CREATE INDEX sessions_by_project ON sessions (project, updated);
CREATE INDEX sessions_by_update ON sessions (updated);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;

CREATE TABLE entries (
    session  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    time     INTEGER NOT NULL,
    body     TEXT NOT NULL,
    UNIQUE (session, position)
) STRICT;

CREATE INDEX charges ON entries (session, position) WHERE kind = 'charge';
