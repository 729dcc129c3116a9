"""Holds the feedback of chess episodes against python-chess and Stockfish.

usage: chess_mistakes.py COUNT EPISODES...

It checks COUNT moves, taking the kinds in turn, and prints how many of each kind it checked and
the claims that were not borne out.
"""

import collections
import itertools
import json
import pathlib
import re
import shutil
import sys

import chess
import chess.engine

# A claim that the first search does not bear out gets the second.
NODES = [40_000, 1_500_000]
MATE = 100_000
# A blunder must cost this many centipawns. Two searches of one move differ by about as much.
NOISE = 50
PAWNS = {"pawn": 1, "knight": 3, "bishop": 3, "rook": 5, "queen": 9, "king": 0}
SAN = r"[a-hKQRBNO][\w=+#-]*"
ADVICE = rf"\. (?P<better>{SAN}) (?:was better|was right|avoids that)\."
FORMS = {
    "missed_mate": rf"misses a mate in (?P<moves>\d+)(?:, since (?P<escape>{SAN}) then escapes)?"
    rf"\. (?P<better>{SAN}) (?:gives|forces) it\.",
    "allowed_mate": rf"allows a mate in (?P<moves>\d+)(?: by (?P<reply>{SAN}))?{ADVICE}",
    "hanging_piece": rf"leaves the (?P<lost>\w+) on (?P<square>\w\d) hanging to (?P<reply>{SAN}){ADVICE}",
    "losing_capture": rf"takes a (?P<taken>\w+) but loses the (?P<lost>\w+) to (?P<reply>{SAN}){ADVICE}",
    "missed_capture": rf"misses a capture that wins material\. (?P<better>{SAN}) takes the (?P<taken>\w+)\.",
    "weaker_move": rf".+{ADVICE}",
}


def after(board, *moves):
    board = board.copy(stack=False)
    for move in moves:
        board.push(move)
    return board


def taken_by(board, move):
    if board.is_en_passant(move):
        return "pawn"
    piece = board.piece_at(move.to_square)
    return chess.piece_name(piece.piece_type) if piece else None


def exchange(board, capture):
    """What a capture wins against the best run of captures on its square."""
    then = after(board, capture)
    replies = [it for it in then.legal_moves if it.to_square == capture.to_square]
    lost = max([0, *(exchange(then, reply) for reply in replies)])
    return PAWNS[taken_by(board, capture)] - lost


class Claim:
    def __init__(self, episode):
        self.kind, self.text = episode["feedback"]["kind"], episode["feedback"]["text"]
        form = rf"(?P<number>\d+\.+)?(?P<played>{SAN}) {FORMS[self.kind]}"
        self.said = re.fullmatch(form, self.text).groupdict()
        self.board = board = chess.Board(episode["start"])
        for turn in episode["turns"]:
            number = f"{board.fullmove_number}{'.' if board.turn else '...'}"
            self.played = chess.Move.from_uci(turn["move"])
            if turn["by"] == "player" and self.said["number"] in (None, number):
                break
            board.push(self.played)
        self.better = board.parse_san(self.said["better"])
        self.then = after(board, self.played)
        reply = self.said.get("reply") or self.said.get("escape")
        self.reply = reply and self.then.parse_san(reply)

    def fits_the_board(self):
        board, said = self.board, self.said
        if board.san(self.played) != said["played"] or self.better == self.played:
            return False
        if self.kind == "missed_capture":
            is_named = taken_by(board, self.better) == said["taken"]
            return is_named and exchange(board, self.better) > 0
        if self.kind not in ("hanging_piece", "losing_capture"):
            return True
        taken = taken_by(board, self.played)
        square = said.get("square") or chess.square_name(self.played.to_square)
        return (
            taken_by(self.then, self.reply) == said["lost"]
            and chess.square_name(self.reply.to_square) == square
            and said.get("taken", taken) == taken
            and exchange(self.then, self.reply) - PAWNS.get(taken, 0) >= 2
        )

    def fits_the_engine(self, engine, nodes):
        def score(*moves):
            board = after(self.board, *moves)
            if board.is_checkmate():
                return MATE if board.turn != self.board.turn else -MATE
            found = engine.analyse(
                board, chess.engine.Limit(nodes=nodes), game=object()
            )
            return found["score"].pov(self.board.turn).score(mate_score=MATE)

        # With no engine, the other move is only said to avoid the loss, so the best move stands in.
        better = score() if "avoids that" in self.text else score(self.better)
        played = score(self.played, self.reply) if self.reply else score(self.played)
        # The count of a mate's moves includes the better move, or the reply.
        further_moves = int(self.said.get("moves") or 1) - 1
        if self.kind == "missed_mate":
            return better >= MATE - further_moves > played
        if self.kind == "allowed_mate":
            moves = further_moves if self.reply else further_moves + 1
            return played <= moves - MATE < better
        return better - played >= (-NOISE if self.kind == "weaker_move" else NOISE)


def main():
    by_kind = collections.defaultdict(list)
    for path in sys.argv[2:]:
        for episode in map(json.loads, pathlib.Path(path).read_text().splitlines()):
            if episode.get("feedback", {}).get("kind") in FORMS:
                by_kind[episode["feedback"]["kind"]].append(episode)
    for episodes in by_kind.values():
        episodes.sort(
            key=lambda it: (it["case_index"], it["task"], it["player"], it["round"])
        )
    in_turn = itertools.zip_longest(*(by_kind[kind] for kind in FORMS))
    chosen = [episode for each in in_turn for episode in each if episode]
    claims = [Claim(episode) for episode in chosen[: int(sys.argv[1])]]
    stockfish = shutil.which("stockfish") or "/usr/games/stockfish"
    with chess.engine.SimpleEngine.popen_uci(stockfish) as engine:
        refuted = [
            f"{claim.board.fen()}: {claim.text}"
            for claim in claims
            if not claim.fits_the_board()
            or not any(claim.fits_the_engine(engine, nodes) for nodes in NODES)
        ]
    checked = collections.Counter(claim.kind for claim in claims)
    print(json.dumps({"checked": checked, "refuted": refuted}))


main()
