# yaml-language-server: $schema=../schemas/suite.schema.json
#
# All three games, each with enough cases that its gate can fail.
name: nightly
seed: 1
controls: [random, greedy, engine]
baseline: ../results/baselines/nightly.json
tasks:
  - id: gomoku
    game: gomoku
    opponent: standard
    rounds: 20
    # A model that loses every game has no score left to lose, but its `accuracy` can still fall.
    gate: { metrics: [score, accuracy] }

  - id: gomoku-tactics
    game: gomoku
    positions: { set: tactics, sample: 60 }

  - id: chess
    game: chess
    positions: { set: core, sample: 60 }

  - id: life
    game: life
    rounds: 20
    # Each trial fixes other cells, so a memorised board does not help.
    pinned_cells: 16

# It names no model, so it runs with no key. To score one: evalrun suites/nightly.yaml --model gpt-5.5
