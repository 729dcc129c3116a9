-- Tables that the first release lacks. It ignores them, so the format stays 1.

-- The player left the queue after this game, whose result is therefore no longer its state.
CREATE TABLE IF NOT EXISTS left_queue (
    player TEXT PRIMARY KEY,
    after_game INTEGER NOT NULL REFERENCES games
) STRICT, WITHOUT ROWID;
