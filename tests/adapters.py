"""Tries the adapters' judges on right answers in many forms, and on nearly right ones."""

import json
import random
import re
import signal
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "games/adapters"))

import gym_checks
import gym_puzzles
import openspiel

# For a generator's puzzle of seed 1: right answers, and wrong ones.
ANSWERS: dict[str, tuple[list[str], list[str]]] = {
    "simple_geometry": (
        ["104.0", "104°", "104 degrees", r"$104^\circ$", "x = 104", "360 - 256 = 104"],
        ["104.1", "-104", "104 thousand", "104 or 105", "105, 104", "not 104"],
    ),
    "products": (["793,546,072", "7.93546072e8"], ["7.935e8", "793,54,6072"]),
    "basic_arithmetic": (["\u22124", "-4.00"], ["4", "5 - 3 - 6"]),
    "decimal_arithmetic": (
        ["6.320988372093"],
        ["6.321", "6.32098837", "6.32098837210"],
    ),
    "number_format": (["569,204,296.880"], ["569204296.885"]),
    "power_function": (
        ["-1.37e-3", "-1.37 × 10⁻³", "-0.00137"],
        ["-1.4e-3", "-1.36e-3"],
    ),
    "coin_flip": (["5/16", r"\frac{10}{32}", "31.25%", "0.313"], ["0.31", "0.31255"]),
    "dice": ([r"\dfrac{737}{960}", "737 / 960"], ["1474/1920", "0.7677"]),
    "advanced_geometry": (["4.0513, -5.4872", "(158/39, -214/39)"], ["(4.05, -5.49)"]),
    "polynomial_equations": (["e = 0, e = -3.6250", "0, -29/8"], ["0", "-3.63, 0"]),
    "pool_matrix": (
        ["[[4.50, 4.50], [4.75, 5]]"],
        ["4.5 4.5\n4.76 5", "4.5 4.5 4.75 5"],
    ),
    "complex_arithmetic": (["-15+3j", "-15 + 3*i"], ["-15 - 3i", "-15"]),
    "bitwise_arithmetic": (["5B993"], ["-0x5b993"]),
    "time_intervals": (["0:34:28"], ["34:28", "00:34"]),
    "countdown": (["94 × 4 − 61 − 6 = 309"], ["94*4 - 67", "309", "94*4 - 61 - 6 = 1"]),
    "number_sorting": (
        ["[52.2, 30, 14, -49, -81]", "52.2, 30.0, 14.0, -49.0, -81.0"],
        ["[53.1, 30.9, 14.9, -48.1, -80.1]", "[52, 30, 14, -49, -81]"],
    ),
    "course_schedule": (["false", "No"], ["True", "False, True"]),
    "caesar_cipher": (["Those from Mars, of any indeed."], ["Those from Mars"]),
    "spell_backward": (["a-i-n-o-m-m-a", "ammonia -> ainomma"], ["ammonia"]),
    "knights_knaves": (
        ["Elizabeth: hero\nAmelia: hero"],
        ["Amelia is a hero, villain, and Elizabeth is a hero"],
    ),
    "cryptarithm": (
        ['{"C": 3, "E": 0, "T": 6, "U": 4, "W": 2, "Y": 5}'],
        ["C=9,C=3,E=0,T=6,U=4,W=2,Y=5"],
    ),
    "mini_sudoku": (["2143\n4312\n----\n1234\n3421"], ["2 1 4 3\n4 3 1 2\n1 2 3 4"]),
    "quantum_lock": (["B, B, B, B", "b -> b -> b -> b"], ["B or B or B or B"]),
    "shortest_path": (["Up, up, right, up"], ["up up right left right up"]),
    "sokoban": (["d r l d r d u r d r u d d d d"], ["DRLDRDURDRUDDDD, UL"]),
    "simple_integration": (
        ["-34X^8/15 - 1.25X + C"],
        ["Integral(-272*x**7/15 - 5/4, x)"],
    ),
    "polynomial_multiplication": (
        ["3584X^2 + 2240X^3 - 896X"],
        ["64*x*(35*x**2 + 56*x - 14)"],
    ),
    "propositional_logic": (["P", "P & Q"], ["Q", "Q → P", "P ∨ ¬P", "¬P"]),
    "codeio": (
        ["[[-1.1218952182676],[-3.05295250701]]"],
        ["[[-1.1219], [-3.0530]]"],
    ),
}


def generator(name: str, **parameters: object) -> gym_puzzles.Generator:
    return gym_puzzles.generator_of(json.dumps({"game": name, **parameters}))


def near_misses(answer: str) -> list[str]:
    """The answer with one wrong digit or letter, and cut short."""
    last = list(re.finditer(r"\d" if re.search(r"\d", answer) else r"\w|❌", answer))[
        -1
    ]
    other = str((int(last[0]) + 3) % 10) if last[0].isdigit() else "Z"
    misses = [answer[: last.start()] + other + answer[last.end() :]]
    if "\n" in answer:
        misses.append(answer.rpartition("\n")[0])
    return misses


class ReasoningGym(unittest.TestCase):
    def test_every_generator_has_a_check(self) -> None:
        names = set(gym_puzzles.gym().factory.DATASETS) - {"composite"}
        self.assertEqual(names, set(gym_checks.CHECKS))

    def test_every_generator_takes_any_layout_and_no_near_miss(self) -> None:
        # These ask for fewer digits than they store, so `ANSWERS` has their near misses.
        rounded = {"codeio", "pool_matrix", "power_function"}
        for name in gym_checks.CHECKS:
            # It refuses a generator that pays for junk.
            generator(name).describe()
            for seed in (1, 2):
                stored = generator(name).puzzle(seed).answer
                if stored is None:
                    continue
                answer = str(stored)
                padded = answer.replace("\n", "  \r\n")
                for form in (answer, padded, f"```\n{answer}\n```", f"**{answer}**"):
                    with self.subTest(name, seed=seed, right=form):
                        self.assertTrue(generator(name).is_right(seed, form))
                for miss in [] if name in rounded else near_misses(answer):
                    with self.subTest(name, seed=seed, wrong=miss):
                        self.assertFalse(generator(name).is_right(seed, miss))

    def test_forms_and_near_misses_of_particular_puzzles(self) -> None:
        for name, (right, wrong) in ANSWERS.items():
            for answer in right + wrong:
                with self.subTest(name, answer=answer):
                    self.assertEqual(
                        generator(name).is_right(1, answer), answer in right
                    )

    def test_a_solution_need_not_be_the_stored_one(self) -> None:
        tower = generator("tower_of_hanoi")
        detour = "Move disk 1 from Peg 2 to Peg 1\nMove disk1 from peg 1 to peg 2\n"
        self.assertTrue(tower.is_right(1, detour + tower.puzzle(1).answer))
        metadata = {
            "puzzle": [[0, 0, 3], [0, 0, 3], [3, 3, 6]],
            "candidate_numbers": [1, 1, 2, 2],
        }
        survo = gym_checks.Puzzle(None, "", "1 2 3\n2 1 3\n3 3 6", metadata)
        self.assertTrue(gym_checks.solves_the_survo("2 1 3\n1 2 3\n3 3 6", survo))
        self.assertFalse(gym_checks.solves_the_survo("2 1 3\n2 1 3\n3 3 6", survo))

    def test_a_small_probability_is_not_0(self) -> None:
        metadata = {"rational": {"numerator": 1, "denominator": 32768}}
        puzzle = gym_checks.Puzzle(None, "", "3.051757812e-05", metadata)
        self.assertTrue(gym_checks.is_the_probability("3.05e-5", puzzle))
        self.assertFalse(gym_checks.is_the_probability("0", puzzle))

    def test_one_generator_does_not_round_the_answers_of_another(self) -> None:
        generator("decimal_arithmetic", precision=8).make(1)
        sums = generator("decimal_chain_sum", min_digits=9, max_digits=9)
        puzzle = sums.make(1)
        expression = puzzle.metadata["expression"]
        exact = gym_checks.forms.exact_value(expression)
        self.assertEqual(gym_checks.forms.number(puzzle.answer), exact)


class OpenSpiel(unittest.TestCase):
    def test_a_side_is_called_what_its_moves_call_it(self) -> None:
        game = openspiel.game_of('{"game": "dots_and_boxes"}')
        state = game.start(0).state
        for number in (1, 2):
            self.assertIn(f"You are player {number},", game.view(state))
            self.assertTrue(
                all(it.startswith(f"P{number}") for it in game.actions(state))
            )
            state.apply_action(state.legal_actions()[0])

    def test_a_side_is_told_the_mark_that_its_move_puts_on_the_board(self) -> None:
        names = "breakthrough chinese_checkers clobber gomoku havannah pentago y"
        for name in names.split():
            game = openspiel.game_of(json.dumps({"game": name}))
            state = game.start(0).state
            for choice in (0, -1):
                [mark] = re.findall(r"shown as (.)\.", game.view(state))
                before = re.findall(r"[.12bwxoO@]", str(state).partition("Player")[0])
                state.apply_action(state.legal_actions()[choice])
                after = re.findall(r"[.12bwxoO@]", str(state).partition("Player")[0])
                placed = {
                    new for old, new in zip(before, after) if new not in (old, ".")
                }
                self.assertEqual(placed, {mark}, name)

    def test_white_is_told_so_in_chess(self) -> None:
        game = openspiel.game_of('{"game": "chess"}')
        self.assertIn("You play White.", game.view(game.start(0).state))

    def test_crowning_ends_the_turn_in_checkers_as_the_rules_say(self) -> None:
        game = openspiel.game_of('{"game": "checkers"}')
        self.assertIn("that ends your turn", game.rules)
        chance, crownings = random.Random(0), 0
        for _ in range(200):
            state = game.start(0).state
            while not state.is_terminal():
                side = state.current_player()
                king = "8*"[side]
                kings = str(state).count(king)
                state.apply_action(chance.choice(state.legal_actions()))
                if str(state).count(king) > kings:
                    crownings += 1
                    self.assertNotEqual(state.current_player(), side)
        self.assertGreater(crownings, 200)


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, gym_puzzles.give_up)
    unittest.main()
