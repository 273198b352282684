-- For how long an overdue chat's warning has been on show, and when that warning ends.
ALTER TABLE chats ADD COLUMN shown INTEGER NOT NULL DEFAULT 0;
ALTER TABLE chats ADD COLUMN deletes_at INTEGER;
-- After the clock has jumped forward: no timed sweep deletes the chat until then.
ALTER TABLE chats ADD COLUMN spared_until INTEGER;
-- Activity that was dated in the future. It counts again if the clock gets there.
ALTER TABLE chats ADD COLUMN ahead INTEGER;

-- An engine with no desktop may have used these warnings up.
UPDATE chats SET overdue_since = NULL, warned = 0;

CREATE TABLE expiry (
    -- The boot that the last sweep ran in, and when it began by that sweep's clock.
    boot   TEXT NOT NULL,
    booted INTEGER NOT NULL,
    -- Chats that have expired since anyone was last told.
    untold INTEGER NOT NULL
) STRICT;

INSERT INTO expiry VALUES ('', 0, 0);
