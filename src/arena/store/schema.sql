-- Format 1. A player is `account:ID`, `guest:SEAT-HASH` or `level:NAME`. A colour is 0 for Black.

CREATE TABLE accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    lower_name TEXT NOT NULL UNIQUE,
    token_hash TEXT NOT NULL UNIQUE,
    rating REAL NOT NULL,
    -- Of rated games.
    wins INTEGER NOT NULL DEFAULT 0,
    draws INTEGER NOT NULL DEFAULT 0,
    losses INTEGER NOT NULL DEFAULT 0,
    -- As last reported.
    client TEXT,
    model TEXT,
    effort TEXT
) STRICT;
CREATE INDEX accounts_by_rank ON accounts (wins + draws + losses = 0, rating DESC);

CREATE TABLE games (
    id INTEGER PRIMARY KEY,
    rules TEXT NOT NULL,
    size INTEGER NOT NULL,
    move_seconds REAL NOT NULL,
    seed INTEGER NOT NULL,
    started TEXT NOT NULL,
    winner INTEGER,
    ending TEXT
) STRICT;
CREATE INDEX open_games ON games (id) WHERE ending IS NULL;

CREATE TABLE seats (
    game INTEGER NOT NULL REFERENCES games,
    color INTEGER NOT NULL,
    player TEXT NOT NULL,
    name TEXT NOT NULL,
    client TEXT,
    model TEXT,
    effort TEXT,
    rating_before REAL,
    rating_after REAL,
    PRIMARY KEY (game, color)
) STRICT, WITHOUT ROWID;
CREATE INDEX seats_by_player ON seats (player, game);

-- Moves, played and refused, in the order of their arrival.
CREATE TABLE entries (
    game INTEGER NOT NULL REFERENCES games,
    number INTEGER NOT NULL,
    color INTEGER NOT NULL,
    text TEXT NOT NULL,
    refusal TEXT,
    ms INTEGER NOT NULL,
    PRIMARY KEY (game, number)
) STRICT, WITHOUT ROWID;

-- At most one row, since a second player is matched at once.
CREATE TABLE queue (
    player TEXT NOT NULL,
    name TEXT NOT NULL,
    client TEXT,
    model TEXT,
    effort TEXT
) STRICT;

-- MCP sessions of the older protocol revisions, so that their clients outlast a restart.
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY,
    id_hash TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL
) STRICT;
