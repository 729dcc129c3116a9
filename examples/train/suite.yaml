name: five
attempts: 1
tasks:
  - id: wins
    game: gomoku
    size: 6
    notation: letters
    positions: { set: wins, categories: [win-1], split: test, sample: 300 }
    prompts: [short.j2]
