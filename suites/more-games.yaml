# yaml-language-server: $schema=../schemas/suite.schema.json
#
# A few of the games and puzzles of two libraries. They need: pip install open-spiel reasoning-gym
name: more-games
seed: 1
tasks:
  - { id: connect-four, game: openspiel, settings: { game: connect_four }, opponent: easy, rounds: 20 }
  - { id: othello, game: openspiel, settings: { game: othello }, rounds: 10 }
  - { id: hex, game: openspiel, settings: { game: hex, board_size: 7 }, rounds: 10 }
  - { id: checkers, game: openspiel, settings: { game: checkers }, rounds: 10 }
  - { id: leduc-poker, game: openspiel, settings: { game: leduc_poker }, rounds: 100 }

  - { id: countdown, game: reasoning-gym, settings: { game: countdown }, rounds: 30 }
  - { id: knights-and-knaves, game: reasoning-gym, settings: { game: knights_knaves }, rounds: 30 }
  - { id: mini-sudoku, game: reasoning-gym, settings: { game: mini_sudoku }, rounds: 30 }
  - { id: tower-of-hanoi, game: reasoning-gym, settings: { game: tower_of_hanoi, max_disks: 5 }, rounds: 30 }

# It names no model, so it runs with no key. To score one: evalrun suites/more-games.yaml --model gpt-5.5
