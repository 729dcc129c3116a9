"""What Reasoning Gym's verifiers leave unchecked."""

import ast
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

Entry = dict[str, Any]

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


def numbers(text: str) -> list[str]:
    """A time such as 10:30 is one number."""
    return re.findall(r"-?\d+(?:[.:]\d+)*", text)


def has_no_further_number(text: str, entry: Entry) -> bool:
    return len(numbers(text)) <= len(numbers(entry["answer"]))


def is_the_number(text: str, entry: Entry) -> bool:
    return list(map(float, numbers(text))) == [float(entry["answer"])]


def has_the_words(text: str, entry: Entry) -> bool:
    given, right = (
        re.findall(r"[^\s,]+", it.lower()) for it in (text, str(entry["answer"]))
    )
    return given == right


def is_the_probability(text: str, entry: Entry) -> bool:
    return abs(Fraction(text) - Fraction(entry["answer"])) <= Fraction(1, 10_000)


def is_one_path(text: str, _: Entry) -> bool:
    return re.fullmatch(r"[UDLR]+", text) is not None


def is_one_expression(text: str, _: Entry) -> bool:
    return not isinstance(ast.parse(text, mode="eval").body, ast.Tuple)


def makes_24(text: str, entry: Entry) -> bool:
    used = sorted(map(int, re.findall(r"\d+", text)))
    is_plain = (
        re.fullmatch(r"[-+*/()\d ]+", text) and "**" not in text and "//" not in text
    )
    is_24 = bool(is_plain) and abs(plain_eval(text) - 24) < 1e-9
    return is_24 and used == sorted(entry["metadata"]["numbers"])


# These verifiers give a full mark to the first of several guesses, or to a wrong answer.
FURTHER_CHECKS: dict[str, Callable[[str, Entry], bool]] = {
    "advanced_geometry": has_no_further_number,
    "coin_flip": is_the_probability,
    "fraction_simplification": has_no_further_number,
    "game_of_life_halting": has_the_words,
    "gsm_symbolic": is_the_number,
    "intermediate_integration": is_one_expression,
    "letter_jumble": has_the_words,
    "polynomial_equations": has_no_further_number,
    "puzzle24": makes_24,
    "simple_integration": is_one_expression,
    "sokoban": is_one_path,
    "spell_backward": has_the_words,
    "time_intervals": has_no_further_number,
    "word_sorting": has_the_words,
}
