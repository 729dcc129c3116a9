"""Decides whether an answer to a puzzle of Reasoning Gym is right.

The library's verifiers pay for some wrong answers, and refuse many right ones for their layout.
So an answer is read first. Where a puzzle has one solution, the two are then compared. Where it
has many, the verifier is given the answer in the form that it expects.
"""

import ast
import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context
from fractions import Fraction
from typing import Any

import gym_forms as forms
from protocol import library

# What an answer may hold where a verifier evaluates it: data, arithmetic and SymPy's mathematics.
PLAIN_SYNTAX = (
    *(ast.Expression, ast.Constant, ast.List, ast.Tuple, ast.Load, ast.Name, ast.Call),
    *(ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop),
)
PLAIN_NAMES = re.compile(
    r"[A-Za-z]|Symbol|Integer|Float|Rational|Abs|pi|sqrt|exp|log|ln|a?(sin|cos|tan|cot|sec|csc)h?"
)


def plain_eval(text: Any, *scopes: Any) -> Any:
    """Several verifiers pass an answer to `eval`. A model's text must not run as a program."""
    for node in ast.walk(ast.parse(text.strip(), mode="eval")):
        is_name = isinstance(node, ast.Name) and not PLAIN_NAMES.fullmatch(node.id)
        if is_name or not isinstance(node, PLAIN_SYNTAX):
            raise ValueError("this is no plain expression")
    return eval(text, *(scopes or [{}]))


@dataclass
class Puzzle:
    dataset: Any
    question: str
    # The answer that the generator stored, if it stores one.
    answer: Any
    metadata: dict[str, Any]

    def verifies(self, text: str, **changed_metadata: Any) -> bool:
        """Whether the library's verifier gives a full mark."""
        entry = {"answer": self.answer, "metadata": self.metadata | changed_metadata}
        return bool(self.dataset.score_answer(text, entry) >= 1)


Check = Callable[[str, Puzzle], bool]


def same(read: Callable[[str], object]) -> Check:
    """The check that an answer and the stored one are equal, once both are read."""
    return lambda text, puzzle: read(text) == read(str(puzzle.answer))


def verified(restate: Callable[[str], str]) -> Check:
    return lambda text, puzzle: puzzle.verifies(restate(text))


def joined(separator: str, item_pattern: str) -> Callable[[str], str]:
    """Restates a list. Verifiers skip what they cannot read, so each item must fit the pattern."""
    return lambda text: separator.join(
        forms.whole_match(item_pattern, item)[0] for item in forms.items(text)
    )


# Numbers


def is_rounded(given: Fraction, exact: Fraction | float, places: int) -> bool:
    """Whether `given` is correct to that many decimal places. A tie may go either way."""
    error = abs(given - Fraction(exact)) * Fraction(10) ** places
    return error <= Fraction(1, 2) + Fraction(1, 10**6)


def significant(value: Fraction, digits: int) -> Fraction:
    context = Context(prec=digits, rounding=ROUND_HALF_UP)
    return Fraction(context.divide(value.numerator, value.denominator))


def is_the_number(text: str, puzzle: Puzzle) -> bool:
    return forms.quantity(text, puzzle.question) == forms.number(str(puzzle.answer))


def is_the_number_or_word(text: str, puzzle: Puzzle) -> bool:
    check = is_the_number if puzzle.answer.isdigit() else same(word)
    return check(text, puzzle)


def is_the_candidate(text: str, puzzle: Puzzle) -> bool:
    """The question shows each candidate in one of these formats."""
    given, right = forms.number(forms.result(text)), puzzle.metadata["solution"]
    shown = [forms.number(format(right, it)) for it in ("", "f", ".15e")]
    return given in shown or is_rounded(given, right, 6)


def is_the_decimal(text: str, puzzle: Puzzle) -> bool:
    """The stored answer was rounded at every step, so the exact value may round otherwise."""
    given = forms.number(forms.result(text))
    exact = forms.exact_value(puzzle.question.splitlines()[-1].partition("=")[0])
    digits = puzzle.dataset.config.precision
    is_exact = significant(given, digits) == significant(exact, digits)
    return is_exact or given == forms.number(puzzle.answer)


def is_the_power(text: str, puzzle: Puzzle) -> bool:
    given, exact = forms.number(forms.result(text)), forms.number(puzzle.answer)
    return significant(given, 3) == significant(exact, 3) or puzzle.verifies(text)


def is_the_probability(text: str, puzzle: Puzzle) -> bool:
    """The question names no precision. A decimal needs three digits, and no wrong one."""
    exact = Fraction(**puzzle.metadata["rational"])
    text = forms.result(text)
    if text.endswith("%"):
        text = text.removesuffix("%")
        exact *= 100
    given = forms.number_or_ratio(text)
    if "/" in text or given == exact:
        return given == exact
    digits = len(re.sub(r"\D", "", re.split("[e*x]", text.lower())[0]).strip("0"))
    leading_place = math.floor(math.log10(exact))
    places = max(digits, 3) - 1 - leading_place
    return is_rounded(given, exact, min(places, 9 - leading_place))


def is_the_measure(text: str, puzzle: Puzzle) -> bool:
    """The question asks for three decimals, though a stored angle has two."""
    metadata = puzzle.metadata
    if metadata["task_type"] == "orthocenter":
        point = forms.items(forms.result(text))
        pairs = zip(point, metadata["orthocenter_approx"], strict=True)
        return all(
            is_rounded(forms.number_or_ratio(it), exact, 3) for it, exact in pairs
        )
    given = forms.quantity(text, puzzle.question)
    is_angle = metadata["task_type"] == "angle_measure"
    exact = metadata["angle_ABC_degrees" if is_angle else "incircle_radius_approx"]
    return is_rounded(given, exact, 3) or given == forms.quantity(puzzle.answer, "")


def are_the_roots(text: str, puzzle: Puzzle) -> bool:
    """The question's words on rounding also allow a root to be cut off after four decimals."""
    sympy = library("sympy", "reasoning-gym")
    polynomial = sympy.parse_expr(puzzle.metadata["polynomial_expr"])
    roots = sorted({Fraction(str(it.evalf(20))) for it in sympy.real_roots(polynomial)})
    listed = forms.items(re.sub(r"\b[a-z]\s*=", "", forms.plain(text)))
    given = sorted(set(map(forms.number_or_ratio, listed)))

    def is_root(value: Fraction, root: Fraction) -> bool:
        cut_off = (math.floor(root * 10_000), math.trunc(root * 10_000))
        return is_rounded(value, root, 4) or value * 10_000 in cut_off

    return len(given) == len(roots) and all(map(is_root, given, roots))


def is_the_complex_number(text: str, puzzle: Puzzle) -> bool:
    text = re.sub(r"[\s*]", "", forms.result(text))
    return puzzle.verifies(text.replace("+-", "-"))


def is_the_hexadecimal(text: str, puzzle: Puzzle) -> bool:
    text = forms.result(text)
    return puzzle.verifies(text) or int(text, 16) == int(puzzle.answer, 16)


def is_the_numeral(text: str, puzzle: Puzzle) -> bool:
    base = puzzle.metadata["target_base"]
    return int(forms.plain(text), base) == int(puzzle.answer, base)


def prime_factors(text: str) -> list[int]:
    factors = []
    for term in re.split(r"[*x,]", forms.result(text).replace("**", "^")):
        found = forms.whole_match(r"(\d+)(?:\s*\^\s*(\d\d?))?", term)
        factors += [int(found[1])] * int(found[2] or 1)
    return sorted(factors)


def reaches_the_target(text: str, puzzle: Puzzle) -> bool:
    target = puzzle.metadata.get("target", 24)
    pattern = rf"([-+*/()\d\s]+)(?:=\s*{target})?"
    expression = forms.whole_match(pattern, forms.plain(text).replace("x", "*"))[1]
    used = sorted(map(int, re.findall(r"\d+", expression)))
    uses_each_once = used == sorted(puzzle.metadata["numbers"])
    return uses_each_once and forms.exact_value(expression) == target


# Words


def word(text: str) -> str:
    """One word, in any case, which may be spelled out."""
    return re.sub(r"[-\s]", "", forms.plain(text).lower())


def is_spelled_backward(text: str, puzzle: Puzzle) -> bool:
    """The question's example is `sun -> nus`."""
    right = word(puzzle.answer)
    return word(text) in (right, f"{right[::-1]}>{right}")


def truth(text: str) -> bool:
    return {"true": True, "yes": True, "false": False, "no": False}[word(text)]


def exact_text(text: str) -> list[str]:
    return forms.unwrapped(text).split()


def roles(text: str) -> list[tuple[str, str]]:
    said = [it for it in forms.words(text) if it not in ("is", "a", "an", "and")]
    return sorted(zip(said[::2], said[1::2], strict=True))


def assignments(text: str) -> str:
    listed = forms.items(re.sub(r"""["']?\s*[=:]\s*""", "=", text).replace('"', ""))
    pairs = [forms.whole_match(r"'?([A-Z])=(\d)", it).groups() for it in listed]
    if len({letter for letter, _ in pairs}) < len(pairs):
        raise ValueError("a letter has two digits")
    return ",".join(f"{letter.upper()}={digit}" for letter, digit in pairs)


# Grids


def cells(text: str) -> list[str]:
    """Rows whose cells are single characters, with or without spaces between them."""
    return ["".join(row).replace("\ufe0f", "") for row in forms.grid(text)]


def futoshiki_cells(text: str) -> list[str]:
    return cells(re.sub("[<>∧∨^v]", " ", text))


def is_the_pooled_matrix(text: str, puzzle: Puzzle) -> bool:
    rows = zip(forms.number_grid(text), puzzle.metadata["solution"], strict=True)
    pairs = [pair for row in rows for pair in zip(*row, strict=True)]
    return all(is_rounded(given, exact, 2) for given, exact in pairs)


def places_the_queens(text: str, puzzle: Puzzle) -> bool:
    given = [row.upper() for row in cells(text.replace(".", "_"))]
    return given in map(cells, puzzle.metadata["valid_answers"])


def solves_the_survo(text: str, puzzle: Puzzle) -> bool:
    """The verifier knows one solution, and a puzzle can have several."""
    given = forms.number_grid(text)
    rows = zip(given, puzzle.metadata["puzzle"], strict=True)
    pairs = [pair for row in rows for pair in zip(*row, strict=True)]
    keeps_the_clues = all(cell == clue for cell, clue in pairs if clue != 0)
    placed = sorted(cell for cell, clue in pairs if clue == 0)
    lines = [*given[:-1], *list(zip(*given))[:-1]]
    return (
        keeps_the_clues
        and placed == sorted(puzzle.metadata["candidate_numbers"])
        and all(sum(line[:-1]) == line[-1] for line in lines)
    )


# Moves


def moves_the_tower(text: str, puzzle: Puzzle) -> bool:
    """The verifier wants the fewest moves, which the question does not ask for."""
    move = r"(?:\d+[.)]|-)?\s*move\s*disk\s*(\d+)\s*from\s*peg\s*(\d+)\s*to\s*peg\s*(\d+)\.?"
    lines = [it for it in re.split(r"[\n,;]", forms.plain(text)) if it.strip()]
    moves = [forms.whole_match(move, line).groups() for line in lines]
    restated = [f"Move disk {disk} from Peg {a} to Peg {b}" for disk, a, b in moves]
    return puzzle.verifies("\n".join(restated), solution_length=len(moves))


def swaps_the_knights(text: str, puzzle: Puzzle) -> bool:
    """As with the tower, a longer solution than the stored one is right."""
    if not puzzle.metadata["is_possible"]:
        return forms.words(text) == ["no"]
    moves = []
    for move in forms.data(text):
        colour, start, end = forms.items(move.upper())
        moves.append(f"{colour.replace('W', 'w')},{start},{end}")
    return puzzle.verifies(json.dumps(moves), solution=moves)


def one_path(text: str) -> str:
    """Spaces and commas may part single steps, but not two paths."""
    steps = forms.items(text.upper())
    path = "".join(steps)
    if len(steps) not in (1, len(path)):
        raise ValueError("that is more than one path")
    return forms.whole_match("[UDLR]+", path)[0]


# Formulas and data


def is_the_integral(text: str, puzzle: Puzzle) -> bool:
    """The question's examples write `X`, whatever its variable is."""
    variable = puzzle.metadata["variable"]
    text = re.sub(rf"\b{variable.swapcase()}\b", variable, forms.formula(text))
    if variable != "e":
        text = re.sub(r"\be\b", "E", text)
    return puzzle.verifies(text)


def is_a_conclusion(text: str, puzzle: Puzzle) -> bool:
    """The verifier pays for a copy of a premise, and not for the Q that P and P → Q give."""
    text = forms.plain(text)
    for symbol, spellings in [
        ("↔", r"<->|<=>|⇔|\\leftrightarrow|\\iff|\bIFF\b"),
        ("→", r"->|=>|⇒|\\rightarrow|\\to|\\implies|\bIMPLIES\b"),
        ("∧", r"&&?|\\land|\\wedge|\bAND\b"),
        ("∨", r"\|\|?|\\lor|\\vee|\bOR\b|\bv\b"),
        ("¬", r"[~!]|\\neg|\\lnot|\bNOT\b"),
    ]:
        text = re.sub(spellings, symbol, text)
    if not re.fullmatch(r"(?:[A-Z]\b|[↔→∧∨¬()\s])+", text):
        return False
    premises = [re.sub(r"\s", "", it) for it in puzzle.metadata["premises"]]
    compact = re.sub(r"\s", "", text)
    is_a_premise = compact in premises or f"({compact})" in premises
    return not is_a_premise and puzzle.verifies(f"({text}) ∧ ({text})")


def is_same_data(given: Any, stored: Any) -> bool:
    if isinstance(given, dict) and isinstance(stored, dict):
        has_the_keys = given.keys() == stored.keys()
        return has_the_keys and all(
            is_same_data(given[it], stored[it]) for it in stored
        )
    if isinstance(given, list) and isinstance(stored, list):
        return len(given) == len(stored) and all(map(is_same_data, given, stored))
    if isinstance(stored, float) and type(given) in (int, float):
        # The last digits of a program's result depend on the order of its steps.
        return json.dumps(given) == json.dumps(stored) or math.isclose(given, stored)
    return isinstance(given, bool) == isinstance(stored, bool) and bool(given == stored)


def is_the_data(text: str, puzzle: Puzzle) -> bool:
    given, stored = forms.data(text), json.loads(puzzle.answer)
    # The question's description of the output calls a lone value `return`.
    return is_same_data(given, stored) or is_same_data(given, {"return": stored})


GENERATORS_BY_CHECK: list[tuple[Check, str]] = [
    (
        is_the_number,
        """aiw basic_arithmetic binary_alternation chain_sum circuit_logic count_bits
        count_primes decimal_chain_sum gcd gsm_symbolic largest_island lcm leg_counting
        letter_counting maze number_sequence products rectangle_count rotten_oranges
        self_reference simple_equations simple_geometry""",
    ),
    (is_the_number_or_word, "calendar_arithmetic"),
    (is_the_candidate, "number_format"),
    (is_the_decimal, "decimal_arithmetic"),
    (is_the_power, "power_function"),
    (is_the_probability, "coin_flip"),
    (is_the_measure, "advanced_geometry"),
    (are_the_roots, "polynomial_equations"),
    (is_the_complex_number, "complex_arithmetic"),
    (is_the_hexadecimal, "bitwise_arithmetic"),
    (is_the_numeral, "base_conversion"),
    (same(forms.ratio), "dice fraction_simplification"),
    (same(forms.seconds), "time_intervals"),
    (same(prime_factors), "prime_factorization"),
    (reaches_the_target, "countdown puzzle24"),
    (
        same(forms.numbers),
        """arc_1d list_functions number_filtering number_sorting path_star spiral_matrix
        string_splitting string_synthesis""",
    ),
    (
        same(word),
        """acre color_cube_rotation family_relationships figlet_font mahjong_puzzle
        needle_haystack tsumego zebra_puzzles""",
    ),
    (
        same(truth),
        "course_schedule game_of_life_halting isomorphic_strings ransom_note syllogism",
    ),
    (same(exact_text), "bf emoji_mystery string_insertion string_manipulation"),
    (same(forms.words), "caesar_cipher letter_jumble sentence_reordering"),
    (same(forms.items), "ab word_sequence_reversal word_sorting"),
    (is_spelled_backward, "spell_backward"),
    (same(roles), "knights_knaves"),
    (verified(assignments), "cryptarithm"),
    (verified(word), "palindrome_generation"),
    (verified(joined(",", r"[a-z]+")), "word_ladder"),
    (
        same(forms.number_grid),
        "arc_agi binary_matrix game_of_life manipulate_matrix rearc rotate_matrix",
    ),
    (same(cells), "mini_sudoku modulo_grid sudoku"),
    (same(futoshiki_cells), "futoshiki"),
    (is_the_pooled_matrix, "pool_matrix"),
    (places_the_queens, "n_queens"),
    (solves_the_survo, "survo"),
    (
        verified(lambda text: forms.whole_match(r"[01\n]+", "\n".join(cells(text)))[0]),
        "kakurasu",
    ),
    (moves_the_tower, "tower_of_hanoi"),
    (swaps_the_knights, "knight_swap"),
    (verified(one_path), "sokoban"),
    (verified(joined(" ", "[A-C]")), "quantum_lock"),
    (verified(joined(" ", r"(?:[A-Z]+[-+]\d+)+")), "rush_hour"),
    (verified(joined(" ", r"\d*[A-Z]w?'?\d*'?")), "rubiks_cube"),
    (verified(lambda text: " ".join(forms.words(text))), "shortest_path"),
    (is_the_integral, "intermediate_integration simple_integration"),
    (verified(lambda text: forms.formula(text).lower()), "polynomial_multiplication"),
    (is_a_conclusion, "propositional_logic"),
    (is_the_data, "codeio"),
    (
        verified(lambda text: json.dumps(forms.data(text))),
        "boxnet graph_color group_anagrams jugs palindrome_partitioning",
    ),
]
CHECKS = {name: check for check, names in GENERATORS_BY_CHECK for name in names.split()}


def check_of(generator: str) -> Check:
    """A generator that a later version of the library adds is left to its verifier."""
    return CHECKS.get(generator, verified(forms.unwrapped))
