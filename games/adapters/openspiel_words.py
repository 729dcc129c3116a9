"""Rules in words, readable boards and plain names of moves, which OpenSpiel does not have."""

import re
from string import ascii_lowercase
from typing import Any

Parameters = dict[str, Any]

# OpenSpiel numbers the players from 0, but the boards and moves of these games count from 1.
COUNTED_FROM_1 = {"dots_and_boxes", "maedn"}
# What players 0 and 1 play, where the game's text gives the sides other names or none.
SIDES = {
    ("Black", "White"): "antichess chess crazyhouse dark_chess kriegspiel rbc",
    ("the pieces shown as 1", "the pieces shown as 2"): "chinese_checkers",
    ("the pieces shown as b", "the pieces shown as w"): "breakthrough gomoku",
    ("the pieces shown as o", "the pieces shown as x"): "clobber",
    ("the stones shown as x", "the stones shown as o"): "dark_hex dark_hex_ir hex",
    ("the stones shown as O", "the stones shown as @"): "havannah pentago y",
    ("the pawn shown as 0", "the pawn shown as @"): "quoridor",
}


def side_in_words(game: str, side: int) -> str:
    if game in COUNTED_FROM_1:
        return f"You are player {side + 1}, of players 1 and 2."
    numbered = f"You are player {side}, of players 0 and 1."
    for names, games in SIDES.items():
        if game in games.split():
            return f"{numbered} You play {names[side]}."
    return numbered


class Words:
    """What a game has that nobody has written words for."""

    rules = ""

    def name(self, state: Any, action: int) -> str:
        return " ".join(state.action_to_string(action).split())

    def view(self, state: Any) -> str | None:
        return None


class WithoutCheckMarks(Words):
    """A `+` or `#` would give a check or a mate away. In shogi, `+` is a promotion."""

    def name(self, state: Any, action: int) -> str:
        return super().name(state, action).rstrip("+#")


def board(state: Any, heading: str, rows: list[str], marks: str = "XO") -> str:
    if not state.is_terminal():
        note = f"You are {marks[state.current_player()]}."
    elif state.returns()[0] == 0:
        note = "It is a draw."
    else:
        note = f"{marks[int(state.returns()[0] < 0)]} has won."
    return "\n".join([heading, *rows, "", note])


def letters(count: int) -> str:
    return " ".join(ascii_lowercase[:count])


class ConnectFour(Words):
    def __init__(self, parameters: Parameters) -> None:
        self.columns = parameters["columns"]
        self.rules = (
            f"You are playing Connect Four on an upright board of {self.columns} columns and "
            f"{parameters['rows']} rows. X and O take turns to drop a disc into a column that is "
            "not full, where it falls to the lowest free place. The first with "
            f"{parameters['x_in_row']} discs in an unbroken line, across, down or diagonally, "
            "wins. A full board is a draw. A dot is a free place. A move is the number of a "
            "column, counted from 1 at the left."
        )

    def name(self, state: Any, action: int) -> str:
        return str(action + 1)

    def view(self, state: Any) -> str:
        width = len(str(self.columns))
        numbers = [str(it + 1) for it in range(self.columns)]
        lines = [numbers, *map(list, str(state).upper().split())]
        heading, *rows = (" ".join(it.rjust(width) for it in line) for line in lines)
        return board(state, heading, rows)


class Othello(Words):
    rules = (
        "You are playing Othello on a board of 8 by 8 squares. X and O take turns to place a disc "
        "on an empty square, shown as a dot. The new disc must enclose, with another of your "
        "discs, an unbroken line of the opponent's discs, across, down or diagonally. All the "
        "lines that it encloses become yours. A player with no such move must pass. When neither "
        "can move, the player with more discs wins, and equal numbers are a draw. A move is a "
        "square's column letter and then its row number, or the word pass."
    )

    def view(self, state: Any) -> str:
        found = re.findall(r"^(\d(?: [-xo]){8})", str(state), re.MULTILINE)
        return board(
            state, f"  {letters(8)}", [it.upper().replace("-", ".") for it in found]
        )


class Hex(Words):
    rules = (
        "You are playing Hex. X and O take turns to place a stone on an empty cell, shown as a "
        "dot. X wins by joining the top row to the bottom row with a chain of X stones, and O by "
        "joining the left column to the right column with a chain of O stones. There is no draw. "
        "Each row is drawn half a cell further right than the one above, and the columns slant "
        "with them. A cell touches six others: its two neighbours in its row, the cells of its "
        "own and the next column in the row above, and the cells of its own and the previous "
        "column in the row below. A move is a cell's column letter and then its row number."
    )

    def view(self, state: Any) -> str:
        cells = [
            line.split() for line in str(state).upper().splitlines() if line.strip()
        ]
        rows = [f"{' ' * y}{y + 1:>2} {' '.join(row)}" for y, row in enumerate(cells)]
        return board(state, f"  {letters(len(cells[0]))}", rows)


class Checkers(Words):
    rules = (
        "You are playing checkers on a board of 8 by 8 squares. W has the men w and the kings W, "
        "and moves up the board. B has the men b and the kings B, and moves down. A dot is an "
        "empty square. A man moves one square diagonally forwards, and a king one square "
        "diagonally in any direction. A piece captures in the same directions, by jumping over "
        "an adjacent enemy piece to the empty square behind it, and you must capture if you can. "
        "If the piece can then jump again, it is your move again, and you must go on with it. A "
        "man that reaches the far row becomes a king, and that ends your turn, even if the king "
        "could jump. A player with no legal move loses, and 40 moves in a row without a capture, "
        "counting both sides', are a draw. A move is the square that a piece leaves and then the "
        "square on which it lands, with no space, for one step or one jump."
    )

    def view(self, state: Any) -> str:
        pieces = str.maketrans("o8+*", "wWbB")
        lines = str(state).splitlines()[:8]
        rows = [f"{it[0]} {' '.join(it[1:].translate(pieces))}" for it in lines]
        return board(state, f"  {letters(8)}", rows, "WB")


class LeducPoker(Words):
    rules = (
        "You are playing one hand of Leduc poker against one opponent. The deck has six cards: two "
        "jacks, two queens and two kings. Each player puts 1 chip in the pot and gets one private "
        "card. After a round of betting one public card is shown, and a second round follows. The "
        "same player opens both rounds. Call matches the opponent's stake, or checks if the stakes "
        "are equal. Raise matches it and adds 2 chips in the first round or 4 in the second, at "
        "most twice in a round. Fold gives up the pot. At the showdown a private card that pairs "
        "the public card wins, and otherwise the higher private card wins, with the king highest "
        "and the jack lowest. Equal cards share the pot. Win as many chips as you can, and lose as "
        "few."
    )
    RANKS = ("jack", "queen", "king")
    CHIPS = 100

    def view(self, state: Any) -> str:
        if state.is_terminal():
            return "\n".join(
                f"Player {side} had a {self.RANKS[card // 2]}, and nets {chips:+g} chips."
                for side, (card, chips) in enumerate(
                    zip(state.history(), state.returns())
                )
            )
        # All that follows comes from the mover's own information, and never from the true state.
        side = state.current_player()
        known = dict(
            re.findall(r"\[(\w+): ([^\]]*)\]", state.information_state_string(side))
        )
        stakes = [self.CHIPS - int(it) for it in known["Money"].split()]
        lines = [f"Your card is a {self.RANKS[int(known['Private']) // 2]}."]
        lines.append(f"First round: {self.bets(known['Round1'], side)}.")
        if "Public" in known:
            lines.append(
                f"The public card is a {self.RANKS[int(known['Public']) // 2]}."
            )
            lines.append(f"Second round: {self.bets(known['Round2'], side)}.")
        lines.append(
            f"Your stake is {stakes[side]}, and your opponent's is {stakes[1 - side]}."
        )
        return "\n".join(lines)

    @staticmethod
    def bets(actions: str, side: int) -> str:
        told = []
        for turn, action in enumerate(actions.split()):
            is_raised = "2" in actions.split()[:turn]
            verb = "raised" if action == "2" else "called" if is_raised else "checked"
            told.append(f"{'you' if turn % 2 == side else 'your opponent'} {verb}")
        return ", ".join(told) or "you open the betting"


def words_for(game: str, parameters: Parameters) -> Words:
    """A variant that the words do not describe gets none."""

    def has(**usual: Any) -> bool:
        return all(parameters.get(key, value) == value for key, value in usual.items())

    if game == "connect_four":
        return ConnectFour(parameters)
    if game == "othello":
        return Othello()
    if game == "hex" and has(swap=False, string_rep="standard"):
        return Hex()
    if game == "checkers" and has(rows=8, columns=8):
        return Checkers()
    if game == "leduc_poker" and has(
        action_mapping=False, suit_isomorphism=False, starting_player=0
    ):
        return LeducPoker()
    if game in ("chess", "antichess", "crazyhouse", "dark_chess"):
        return WithoutCheckMarks()
    return Words()
