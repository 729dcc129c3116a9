# yaml-language-server: $schema=../schemas/suite.schema.json
#
# One overall score for each model, from at most 495 moves. Run it for each model, at any time, and
# `evalrun report` ranks them all.
#
# The puzzles are made from the seed, and each model gets those of its own level. They come from the
# `test` half, which nothing that tunes or trains is given.
name: leaderboard
seed: 1
controls: [random, greedy, engine]
tasks:
  - id: chess
    game: chess
    positions: { set: mates, adaptive: true, sample: 33, split: test }

  - id: gomoku
    game: gomoku
    positions: { set: wins, adaptive: true, sample: 33, split: test }

# It names no model, so it runs with no key. To score one: evalrun suites/leaderboard.yaml --model gpt-5.5
