"""Reads an answer in the forms that people and models write. Any other text is a `ValueError`.

Each reader takes the whole text, so nothing is picked out of a sentence or a list of guesses.
"""

import ast
import json
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

SYMBOLS = {
    "\u2212": "-",
    "\u2019": "'",
    "\u2018": "'",
    "\u201c": '"',
    "\u201d": '"',
    "\u00d7": "*",
    "\u00b7": "*",
    "\u00f7": "/",
    "\r": "",
    "\u00a0": " ",
    r"\times": "*",
    r"\cdot": "*",
    r"\div": "/",
    r"\left(": "(",
    r"\right)": ")",
    r"^{\circ}": "°",
    r"^\circ": "°",
    r"\%": "%",
    r"\$": "$",
    "{,}": ",",
    r"\,": "",
    r"\ ": " ",
}
SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
WRAPPERS = [
    r"```(?:\w*\n)?(.*)```",
    r"`([^`]*)`",
    r"\*\*(.*)\*\*",
    r"\$\$?([^$]*)\$\$?",
    r"\\\((.*)\\\)",
    r"\\\[(.*)\\\]",
    r"\\(?:boxed|text|textbf|mathrm)\{(.*)\}",
    r'"([^"]*)"',
    r"'([^']*)'",
    r"(.*[^.])\.",
]
UNITS = {"degree", "degrees", "dollar", "dollars", "percent", "steps", "minutes"}
WORD_ANSWERS = {"yes", "no", "true", "false", "none", "impossible", "infeasible"}
OPERATORS: dict[type, Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def whole_match(pattern: str, text: str) -> re.Match[str]:
    found = re.fullmatch(pattern, text.strip(), re.IGNORECASE | re.DOTALL)
    if found is None:
        raise ValueError("the answer has another form")
    return found


def unwrapped(text: str) -> str:
    """The text without the code fence, emphasis, LaTeX, quotes or full stop around it."""
    text = text.strip()
    for wrapper in WRAPPERS:
        if found := re.fullmatch(wrapper, text, re.DOTALL):
            return unwrapped(found[1])
    return text


def plain(text: str) -> str:
    """The unwrapped text, with the keyboard's symbols in place of typeset ones."""
    for typeset, typed in SYMBOLS.items():
        text = text.replace(typeset, typed)
    text = re.sub(
        "[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda it: "^" + it[0].translate(SUPERSCRIPTS), text
    )
    text = re.sub(r"\^\{(-?\d+)\}", r"^\1", text)
    text = re.sub(r"\\[dt]?frac\s*\{\s*(-?\d+)\s*\}\s*\{\s*(\d+)\s*\}", r"\1/\2", text)
    return unwrapped(text)


def result(text: str) -> str:
    """What follows `x =`, or a sum and its equals sign."""
    pattern = r"(?:(?:[a-z]\w*\s*|[-+*/^().,\di\s]+)[=≈])?([^=≈]*)"
    return plain(whole_match(pattern, plain(text))[1])


def number(text: str) -> Fraction:
    """A decimal number, such as `-1,250.0`, `1.25e3` or `1.25 * 10^3`."""
    digits = r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d*)?"
    exponent = r"(?:e|\s*[*x]\s*10\s*(?:\^|\*\*))\(?([-+]?\d{1,4})\)?"
    found = whole_match(f"({digits})(?:{exponent})?", text)
    return Fraction(found[1].replace(",", "")) * Fraction(10) ** int(found[2] or 0)


def quantity(text: str, question: str) -> Fraction:
    """A number, which may have a common unit, or one that the question uses."""
    found = whole_match(r"[$€£]?(.*?)\s*(?:[°%]|\s([a-z]+))?", result(text))
    unit = (found[2] or "").lower()
    # A name, such as that of a weekday, or a word on a line of its own would be a second guess.
    known = UNITS | (set(re.findall(r"\b[a-z]+\b", question)) - WORD_ANSWERS)
    if unit and (unit not in known or "\n" in found[0]):
        raise ValueError("that is no unit")
    return number(found[1])


def ratio(text: str) -> tuple[int, int]:
    """A fraction's numerator and denominator as they are written, since it may not be reduced."""
    found = whole_match(r"(-?\d+)(?:\s*/\s*(\d+))?", result(text))
    return int(found[1]), int(found[2] or 1)


def number_or_ratio(text: str) -> Fraction:
    if "/" in plain(text):
        return Fraction(*ratio(text))
    return number(result(text))


def seconds(text: str) -> Fraction:
    """A duration, such as `34`, `34 days`, `6:09` or `2 days, 01:45:29.84`."""
    days = r"(?:(\d+)(?:(?:\s*d(?:ays?)?)+,?\s*|,\s*|$))?"
    clock = r"(?:(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?"
    parts = whole_match(f"(?=.){days}{clock}", plain(text)).groups(default="0")
    lengths = (86_400, 3_600, 60, 1)
    return sum(
        (Fraction(it) * length for it, length in zip(parts, lengths)), Fraction()
    )


def words(text: str) -> list[str]:
    """The words of a sentence, without their case and punctuation."""
    return re.findall(r"\w+", plain(text).lower())


def items(text: str) -> list[str]:
    """The items of one list, with or without brackets, quotes, commas or arrows."""
    text = plain(text)
    if text[:1] + text[-1:] in ("[]", "()", "{}"):
        text = text[1:-1]
    parts = re.split(r"(?:[\s,;→]|->)+", text)
    return [unwrapped(part) for part in parts if part]


def numbers(text: str) -> list[Fraction]:
    return [number(item) for item in items(text)]


def grid(text: str) -> list[list[str]]:
    """Rows of cells, given as lines or as a list of lists."""
    text = plain(text)
    if nested := re.fullmatch(r"\[\s*\[(.*)\]\s*\]", text, re.DOTALL):
        lines = re.split(r"\]\s*,?\s*\[", nested[1])
    else:
        # A sudoku's boxes may be drawn.
        lines = [it for it in text.splitlines() if not re.fullmatch(r"[-+|\s]*", it)]
    return [items(line.replace("|", " ")) for line in lines]


def number_grid(text: str) -> list[list[Fraction]]:
    return [[number(cell) for cell in row] for row in grid(text)]


def data(text: str) -> Any:
    """A value in JSON, or as Python writes it. Any other text is a string."""
    for form in (text.strip(), unwrapped(text)):
        for read in (json.loads, ast.literal_eval):
            try:
                return json.loads(json.dumps(read(form)))
            except (ValueError, SyntaxError, TypeError):
                continue
    return unwrapped(text)


def exact_value(expression: str) -> Fraction:
    """The value of decimal numbers that are joined by brackets and the four basic operators."""
    expression = " ".join(expression.split())

    def value(node: ast.expr) -> Fraction:
        if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
            return OPERATORS[type(node.op)](value(node.left), value(node.right))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return -value(node.operand)
        return number(ast.get_source_segment(expression, node) or "")

    return value(ast.parse(expression, mode="eval").body)


def formula(text: str) -> str:
    """A formula as SymPy reads it: `3x^2` becomes `3*x**2`."""
    text = re.sub(r"^[^=,]*=", "", plain(text)).replace("^", "**")
    text = re.sub(r"\barc(?=sin|cos|tan)", "a", text)
    # The logarithm of a size has the same derivative as that of the number.
    text = re.sub(r"\b(?:ln|log)\s*\|([^|]*)\|", r"log(\1)", text)
    text = re.sub(r"\b(?:ln|log)\((?:[Aa]bs\b|\|([^|]*)\|)", r"log(\1", text)
    text = re.sub(r"(?<=[\d)]) ?(?=[A-Za-z(])(?!e[-+]?\d)", "*", text).strip()
    if isinstance(ast.parse(text, mode="eval").body, ast.Tuple | ast.List):
        raise ValueError("that is more than one formula")  # noqa: TRY004
    return text
