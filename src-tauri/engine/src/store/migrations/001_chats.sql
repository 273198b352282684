-- When SQLite rebalances a table it leaves stale copies of rows in the unused part of a page,
-- where secure_delete never reaches them. Overflow pages are not copied, and are zeroed when
-- freed. So every table that holds text starts its rows with a page of padding, which pushes
-- the text into overflow pages. `chats` holds no text. Times are Unix milliseconds.

CREATE TABLE chats (
    id            TEXT PRIMARY KEY,
    kind          TEXT NOT NULL CHECK (kind IN ('quick', 'kept', 'settings', 'automation')),
    archived      INTEGER NOT NULL,
    agent         TEXT NOT NULL,
    last_activity INTEGER NOT NULL,
    overdue_since INTEGER,
    warned        INTEGER NOT NULL,
    unseen        INTEGER NOT NULL,
    entries       INTEGER NOT NULL,
    -- Its agent is running, so a crash may leave a refreshed sign-in in its home.
    live          INTEGER NOT NULL DEFAULT 0,
    closing       INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX expiring ON chats (last_activity) WHERE kind = 'quick' AND NOT archived AND NOT closing;
CREATE INDEX overdue ON chats (last_activity) WHERE overdue_since NOT NULL;

CREATE TABLE details (
    chat    TEXT PRIMARY KEY REFERENCES chats,
    padding BLOB NOT NULL DEFAULT (zeroblob(1024)),
    json    TEXT NOT NULL
) STRICT;

CREATE TABLE drafts (
    chat    TEXT PRIMARY KEY REFERENCES chats,
    padding BLOB NOT NULL DEFAULT (zeroblob(1024)),
    json    TEXT NOT NULL
) STRICT;

CREATE TABLE entries (
    chat     TEXT NOT NULL REFERENCES chats,
    position INTEGER NOT NULL,
    padding  BLOB NOT NULL DEFAULT (zeroblob(1024)),
    json     TEXT NOT NULL,
    PRIMARY KEY (chat, position)
) STRICT;
