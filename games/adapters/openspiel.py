"""OpenSpiel's games in which one player, or two opponents, take turns."""

import functools
import math
import random
from collections import Counter
from dataclasses import dataclass
from typing import Any

from openspiel_words import side_in_words, words_for
from protocol import Message, Refusal, library, require_known, serve, split_settings

# Raise it with every change here or in openspiel_words.py that could move a score.
REVISION = 2
SIMULATIONS = {"easy": 10, "standard": 100, "hard": 1000}
# A game in which random play lasts longer gets fewer simulations, so that a move stays quick.
USUAL_LENGTH = 60
MAX_KEPT_POSITIONS = 1000
# These games' own text for a side shows what that side must not see.
LEAKY = {"repeated_leduc_poker"}


@dataclass
class Position:
    state: Any
    chance_moves: int


class Game:
    def __init__(self, settings: str) -> None:
        self.spiel = library("pyspiel", "open-spiel")
        name, parameters, rules = split_settings(settings, "connect_four")
        self.game = self.load(name, parameters)
        self.type = self.game.get_type()
        self.is_open = self.type.information.name == "PERFECT_INFORMATION"
        self.words = words_for(self.type.short_name, self.game.get_parameters())
        self.rules = rules or self.words.rules
        # Requests carry whole games, and most go on from a position that was asked for before.
        self.kept: dict[tuple[int, tuple[str, ...]], Position] = {}
        try:
            self.check_kind()
            self.length = sum(map(self.random_length, range(3))) / 3
        except (Refusal, self.spiel.SpielError) as reason:
            raise Refusal(f"{name} cannot be played: {reason}") from None

    def load(self, name: str, parameters: Message) -> Any:
        types = {it.short_name: it for it in self.spiel.registered_games()}
        short_name = name.partition("(")[0]
        require_known("game", short_name, types)
        defaults = types[short_name].parameter_specification
        for key, value in parameters.items():
            require_known("parameter", key, defaults)
            if isinstance(defaults[key], float) and isinstance(value, int):
                parameters[key] = float(value)
        parameters = {**self.spiel.game_parameters_from_string(name), **parameters}
        del parameters["name"]
        if not parameters and not types[short_name].default_loadable:
            raise Refusal(
                f"{name} cannot be played without parameters: {', '.join(defaults)}"
            )
        try:
            return self.spiel.load_game(short_name, parameters)
        except (self.spiel.SpielError, IndexError, TypeError) as error:
            raise Refusal(
                f"{name} cannot be played: it does not load: {error}"
            ) from None

    def check_kind(self) -> None:
        players, kind = self.game.num_players(), self.type
        has_text = (
            kind.provides_information_state_string or kind.provides_observation_string
        )
        for is_so, reason in [
            (kind.dynamics.name != "SEQUENTIAL", "its players do not take turns"),
            (players > 2, f"it has {players} players"),
            (
                players == 2 and kind.utility.name not in ("ZERO_SUM", "CONSTANT_SUM"),
                "it is neither zero-sum nor constant-sum",
            ),
            (
                kind.chance_mode.name == "SAMPLED_STOCHASTIC",
                "a seed cannot set its chance moves",
            ),
            (not self.is_open and not has_text, "it cannot print what one side sees"),
            (kind.short_name in LEAKY, "its text for one side shows the other's cards"),
        ]:
            if is_so:
                raise Refusal(reason)
        if not 0 < self.game.max_utility() - self.game.min_utility() < math.inf:
            raise Refusal("its returns have no fixed range")

    def random_length(self, seed: int) -> int:
        position, chance, length = self.start(seed), random.Random(seed), 0
        if not position.state.is_terminal():
            self.view(position.state)
        while not position.state.is_terminal():
            actions = position.state.legal_actions()
            if not actions:
                raise Refusal("it has no list of actions")
            position.state.apply_action(actions[int(chance.random() * len(actions))])
            position, length = self.settle(position, seed), length + 1
        return length

    def start(self, seed: int) -> Position:
        # A deal can end a game, as in blackjack. The seed then gets another.
        for deal in range(100):
            position = self.settle(
                Position(self.game.new_initial_state(), 1000 * deal), seed
            )
            if not position.state.is_terminal():
                return position
        raise Refusal("it is over before its first move")

    @staticmethod
    def settle(position: Position, seed: int) -> Position:
        """Each chance move has its own draw, so both rounds of a case get the same deal."""
        while position.state.is_chance_node():
            outcomes, weights = zip(*position.state.chance_outcomes(), strict=True)
            chance = random.Random(f"{seed} {position.chance_moves}")
            position.state.apply_action(chance.choices(outcomes, weights)[0])
            position.chance_moves += 1
        return position

    def actions(self, state: Any) -> dict[str, int]:
        """The legal actions by their names."""
        if state.is_terminal():
            return {}
        names = {it: self.words.name(state, it) for it in state.legal_actions()}
        counts = Counter(names.values())
        return {
            name if name and counts[name] == 1 else f"{name} [{it}]".lstrip(): it
            for it, name in names.items()
        }

    def position(self, seed: int, moves: tuple[str, ...]) -> Position | None:
        """None if a move is illegal."""
        known = len(moves)
        while known > 0 and (seed, moves[:known]) not in self.kept:
            known -= 1
        position = self.kept.pop((seed, moves[:known]), None) or self.start(seed)
        self.keep(seed, moves[:known], position)
        for count in range(known, len(moves)):
            action = self.actions(position.state).get(moves[count])
            if action is None:
                return None
            following = Position(position.state.child(action), position.chance_moves)
            position = self.settle(following, seed)
            self.keep(seed, moves[: count + 1], position)
        return position

    def keep(self, seed: int, moves: tuple[str, ...], position: Position) -> None:
        self.kept[seed, moves] = position
        if len(self.kept) > MAX_KEPT_POSITIONS:
            del self.kept[next(iter(self.kept))]

    def view(self, state: Any) -> str:
        side = state.current_player()
        if view := self.words.view(state):
            return view
        if state.is_terminal():
            return str(state)
        texts = [str(state)] if self.is_open else []
        if not self.is_open and self.type.provides_observation_string:
            texts.append(state.observation_string(side))
        if not self.is_open and self.type.provides_information_state_string:
            texts.append(state.information_state_string(side))
        if self.game.num_players() == 2:
            texts.append(side_in_words(self.type.short_name, side))
        return "\n\n".join(dict.fromkeys(text.strip("\n") for text in texts))

    def describe(self) -> Message:
        # A search on the true state would see what the other side hides.
        can_search = self.is_open and self.type.reward_model.name == "TERMINAL"
        starts_alike = self.is_open and self.type.chance_mode.name == "DETERMINISTIC"
        is_match = self.game.num_players() == 2
        return {
            "protocol": 1,
            "revision": f"{REVISION} with open-spiel {self.spiel.__version__}",
            "players": self.game.num_players(),
            "rules": self.rules,
            "levels": list(SIMULATIONS) if can_search else [],
            "opening_moves": 2 if is_match and starts_alike and self.length > 5 else 0,
        }

    def state(self, state: Any) -> Message:
        view = self.view(state)
        if not state.is_terminal():
            moves = list(self.actions(state))
            return {
                "view": view,
                "to_move": state.current_player(),
                "legal_moves": moves,
            }
        low, high = self.game.min_utility(), self.game.max_utility()
        shares = [(it - low) / (high - low) for it in state.returns()]
        return {"view": view, "scores": [100 * min(max(it, 0), 1) for it in shares]}

    def choose(self, state: Any, level: str, seed: int) -> Message:
        simulations = SIMULATIONS[level] * min(1, USUAL_LENGTH / self.length)
        bot = self.spiel.MCTSBot(
            self.game,
            self.spiel.RandomRolloutEvaluator(1, seed),
            uct_c=self.game.max_utility() - self.game.min_utility(),
            max_simulations=max(2, round(simulations)),
            max_memory_mb=1000,
            solve=True,
            seed=seed,
            verbose=False,
        )
        names = {action: name for name, action in self.actions(state).items()}
        return {"move": names[bot.step(state.clone())]}


@functools.lru_cache(maxsize=16)
def game_of(settings: str) -> Game:
    return Game(settings)


def answer(settings: str, request: Message) -> Message:
    game = game_of(settings)
    if request["op"] == "describe":
        return game.describe()
    position = game.position(request["seed"], tuple(request["moves"]))
    if position is None:
        return {"illegal": "that is not one of the legal moves"}
    if request["op"] == "choose":
        return game.choose(position.state, request["level"], request["move_seed"])
    return game.state(position.state)


if __name__ == "__main__":
    serve(answer)
