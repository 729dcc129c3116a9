-- Tables that the first release lacks. It ignores them, so the format stays 1.

-- The player left the queue after this game, whose result is therefore no longer its state.
CREATE TABLE IF NOT EXISTS left_queue (
    player TEXT PRIMARY KEY,
    after_game INTEGER NOT NULL REFERENCES games
) STRICT, WITHOUT ROWID;

-- What each name is compared by. Two accounts of an earlier release may share one.
CREATE TABLE IF NOT EXISTS name_looks (
    account INTEGER PRIMARY KEY REFERENCES accounts,
    look TEXT NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS accounts_by_look ON name_looks (look);

CREATE TABLE IF NOT EXISTS void_reasons (
    game INTEGER PRIMARY KEY REFERENCES games,
    reason TEXT NOT NULL
) STRICT;
