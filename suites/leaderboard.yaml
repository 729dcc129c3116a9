# yaml-language-server: $schema=../schemas/suite.schema.json
#
# One overall score for each model, from about 500 requests. Run it for each model, at any time,
# and `evalrun report` ranks them all.
name: leaderboard
seed: 1
controls: [random, greedy, engine]
tasks:
  - id: chess
    game: chess
    positions: { set: core, sample: 180 }

  - id: gomoku-tactics
    game: gomoku
    positions: { set: tactics, sample: 60 }

  - id: gomoku
    game: gomoku
    # A ladder finds opponents of the model's own strength, so even a weak model gets a rating.
    opponent: ladder
    rounds: 12

  - id: life
    game: life
    rounds: 40
    # Each trial fixes other cells, so a memorised board does not help.
    pinned_cells: 16

# It names no model, so it runs with no key. To score one: evalrun suites/leaderboard.yaml --model gpt-5.5
