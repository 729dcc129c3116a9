# yaml-language-server: $schema=../schemas/suite.schema.json
#
# Does a prompt help? Each prompt is a row on the same cases, and the summary gives its paired
# difference from the first. Every case takes one request, or a few.
#
# The puzzles are made from the seed, so `sample` can be as large as a close call needs. Choose
# `categories` of which your model solves about half. Confirm a winner once, with --split test.
name: prompt-lab
seed: 1
cache: true # so that editing one prompt pays only for that prompt's row
tasks:
  - id: chess
    game: chess
    positions: { set: mates, categories: [mate-1, mate-2], sample: 60, split: dev }
    prompts: [chess/default, chess/blind, chess/examples, chess/pattern]

  - id: gomoku
    game: gomoku
    positions: { set: wins, categories: [win-1, win-2, win-3], sample: 60, split: dev }
    prompts: [gomoku/default, gomoku/stones, gomoku/checklist]

# These prompts are plain text, which any chat model takes. Where yours can, add chess/tool,
# chess/prefill, chess/image, gomoku/image or gomoku/json; chess/votes costs five requests a case.
#
# To try it: evalrun suites/prompt-lab.yaml --model gpt-5.5 --watch
