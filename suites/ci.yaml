# yaml-language-server: $schema=../schemas/suite.schema.json
#
# A sequential gate over all three games. Each case takes one request. The first run, with --no-baseline,
# plays all 2,400 episodes and is accepted as the baseline. A later run stops once each row has held or regressed.
name: ci
seed: 1
baseline: ../results/baselines/ci.json
# Retries can hide unreadable replies from the score, so `legal_rate` is gated too.
gate: { metrics: [score, legal_rate], detect: 10 }
tasks:
  - id: chess
    game: chess
    positions: { set: core }
    repeats: 4

  - id: gomoku-tactics
    game: gomoku
    # The other categories take several moves.
    positions: { set: tactics, categories: [win-1, block, defend], sample: 240 }
    repeats: 4

  - id: life
    game: life
    rounds: 480
    # Each trial fixes other cells, so a memorised board does not help.
    pinned_cells: 16
    # Life's score has no fixed range, and a sequential gate needs one.
    gate: { metrics: [percentile, legal_rate] }

# It names no model, so it runs with no key. To gate one: evalrun suites/ci.yaml --model gpt-5.5
