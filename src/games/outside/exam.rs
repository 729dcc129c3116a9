//! The exam of `evalrun game check`, which tries a program as runs will.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Outside;
use super::client::{Client, KEYS, Position, Ruling, small};
use super::mistakes;
use super::pool::{Pool, quoted};
use crate::base::text::counted;
use crate::base::{Fault, InputError, Rng, Seed, locked, names};

const MADE_UP_MOVE: &str = "zq-no-such-move";
/// So many positions of each game are asked about again, and so many listed moves tried in each.
const CHECKED_POSITIONS: usize = 16;
const CHECKED_MOVES: usize = 32;
/// Levels may be slow, so each moves in only so many positions of a game.
const POSITIONS_FOR_LEVELS: usize = 2;

pub struct Exam {
    /// The processes that are compared with the game's own.
    others: Arc<Pool>,
    /// How many games are played, each with a seed of its own.
    games: u32,
    max_moves: u32,
}

#[derive(Default, Serialize)]
pub struct Findings {
    /// What was shown.
    pub passed: Vec<String>,
    pub warnings: Vec<String>,
    /// What went wrong first, with the exchange.
    pub failure: Option<String>,
    /// A small task of a game that has passed, unless it would need a model as its opponent.
    #[serde(skip)]
    pub task: Option<Value>,
}

/// Two processes of one game, and the counts of what they were asked.
struct Examiner {
    first: Client,
    second: Client,
    max_moves: usize,
    ended: usize,
    highest_score: f64,
    has_unusable_feedback: bool,
    /// The scores of the games that the strongest level played alone.
    level_scores: Vec<f64>,
    longest: usize,
    repeated: usize,
    accepted: usize,
    made_up: usize,
    chosen: usize,
}

/// One game: the position at each index follows so many of the moves.
struct Played {
    seed: u32,
    moves: Vec<String>,
    positions: Vec<Position>,
}

impl Exam {
    pub fn new(game: &Outside, games: u32, max_moves: u32) -> Result<Self, InputError> {
        Ok(Self {
            others: game.new_pool()?,
            games,
            max_moves,
        })
    }

    /// An error means that the game did not describe itself.
    pub async fn run(
        &self,
        game: &Outside,
        settings: &Map<String, Value>,
    ) -> Result<Findings, InputError> {
        let second = Client::connect(Arc::clone(&self.others), settings.clone());
        let (first, second) = tokio::join!(game.connect(settings.clone()), second);
        let (first, second) = (first?, second?);
        let mut examiner = Examiner {
            first,
            second,
            max_moves: self.max_moves as usize,
            ended: 0,
            highest_score: 0.0,
            has_unusable_feedback: false,
            level_scores: Vec::new(),
            longest: 0,
            repeated: 0,
            accepted: 0,
            made_up: 0,
            chosen: 0,
        };
        Ok(match examiner.examine(self.games).await {
            Ok(()) => examiner.findings(&game.name, self.games as usize),
            Err(Fault(failure)) => Findings {
                failure: Some(failure),
                // A mistyped key may be the cause.
                warnings: examiner.ignored_keys(),
                ..Findings::default()
            },
        })
    }
}

impl Examiner {
    fn ignored_keys(&self) -> Vec<String> {
        let warning = |key: &String| {
            let likely = names::nearest(key, &KEYS).map(|it| format!("; did you mean `{it}`?"));
            let likely = likely.unwrap_or_default();
            format!("the key `{key}` of an answer is ignored{likely}")
        };
        locked(&self.first.ignored_keys)
            .iter()
            .map(warning)
            .collect()
    }

    async fn examine(&mut self, games: u32) -> Result<(), Fault> {
        let request = json!({"op": "describe", "settings": self.first.settings}).to_string();
        let described = [&self.first.description, &self.second.description];
        require_same(&request, described, "in another process")?;
        for number in 0..games {
            let seed = Seed::new(number.into()).with("exam");
            let mut rng = seed.with("moves").rng();
            let played = self.play(small(seed), &mut rng).await?;
            // Backwards, which a program that keeps a state of its own gets wrong.
            let places = spread(played.positions.len(), CHECKED_POSITIONS);
            for &place in places.iter().rev() {
                self.check_repeats(&played, place).await?;
                self.check_moves(&played, place, &mut rng).await?;
            }
            for place in spread(played.moves.len().max(1), POSITIONS_FOR_LEVELS) {
                self.check_levels(&played, place, &mut rng).await?;
            }
        }
        Ok(())
    }

    /// Plays at random. Where no moves are listed the strongest level plays, if there is one.
    async fn play(&mut self, seed: u32, rng: &mut Rng) -> Result<Played, Fault> {
        let client = &self.first;
        let (mut moves, mut positions) = (Vec::<String>::new(), Vec::new());
        let mut position = client.position(seed, &moves).await?;
        loop {
            positions.push(position.clone());
            let is_over = position.scores.is_some();
            if (is_over && moves.is_empty()) || (!is_over && moves.len() >= self.max_moves) {
                let wrong = if is_over {
                    "the game is over before its first move".to_owned()
                } else {
                    format!(
                        "random play does not end within {}; end the game by a rule or, if it is \
                         only long, raise --max-moves and the task's `max_moves`",
                        counted(self.max_moves, "move")
                    )
                };
                return Err(self.bad_state(&wrong, seed, &moves, &position));
            }
            position = match (&position.legal_moves, client.description.levels.last()) {
                _ if is_over => break,
                (Some(listed), _) => {
                    moves.extend(rng.pick(listed).cloned());
                    client.position(seed, &moves).await?
                }
                (None, Some(level)) => {
                    let (chosen, next) = self.level_move(seed, &moves, level, rng).await?;
                    moves.push(chosen);
                    next
                }
                (None, None) => break,
            };
        }
        if let Some(scores) = &position.scores {
            self.ended += 1;
            let is_unusable = |given| mistakes::read(given, scores.len()).is_none();
            self.has_unusable_feedback |= position.feedback.as_ref().is_some_and(is_unusable);
            self.highest_score = scores.iter().copied().fold(self.highest_score, f64::max);
            if scores.len() == 1 && positions.iter().all(|it| it.legal_moves.is_none()) {
                self.level_scores.push(scores[0]);
            }
        }
        self.longest = self.longest.max(moves.len());
        Ok(Played {
            seed,
            moves,
            positions,
        })
    }

    async fn check_repeats(&mut self, played: &Played, place: usize) -> Result<(), Fault> {
        let moves = &played.moves[..place];
        let request = self.first.state_request(played.seed, moves);
        let before = Ruling::Played(played.positions[place].clone());
        for (client, when) in [
            (&self.first, "when it is asked again"),
            (&self.second, "in another process"),
        ] {
            let again = client.ruling(played.seed, moves).await?;
            require_same(&request, [&before, &again], when)?;
        }
        self.repeated += 1;
        Ok(())
    }

    async fn check_moves(
        &mut self,
        played: &Played,
        place: usize,
        rng: &mut Rng,
    ) -> Result<(), Fault> {
        let (seed, position) = (played.seed, &played.positions[place]);
        if position.scores.is_some() {
            return Ok(());
        }
        let moves = &played.moves[..place];
        let with = |last: &str| [moves, &[last.to_owned()]].concat();
        let mut listed = position.legal_moves.clone().unwrap_or_default();
        let mut seen = HashSet::new();
        if let Some(twice) = listed.iter().find(|it| !seen.insert(*it)) {
            let wrong = format!("`legal_moves` lists `{twice}` twice");
            return Err(self.bad_state(&wrong, seed, moves, position));
        }
        rng.shuffle(&mut listed);
        for legal in listed.iter().take(CHECKED_MOVES) {
            self.first.position(seed, &with(legal)).await?;
            self.accepted += 1;
        }
        self.made_up += 1;
        let moves = with(MADE_UP_MOVE);
        let Ruling::Played(next) = self.first.ruling(seed, &moves).await? else {
            return Ok(());
        };
        // Where any text is an answer, a wrong one may be played.
        let wrong = match &next.scores {
            _ if !listed.is_empty() => "a made-up move was accepted, and must be `illegal`",
            Some(scores) if scores[position.to_move] >= 100.0 => {
                "a made-up answer got the full score"
            }
            _ => return Ok(()),
        };
        Err(self.bad_state(wrong, seed, &moves, &next))
    }

    fn bad_state(&self, wrong: &str, seed: u32, moves: &[String], answer: &Position) -> Fault {
        failure(wrong, &self.first.state_request(seed, moves), answer)
    }

    async fn check_levels(
        &mut self,
        played: &Played,
        place: usize,
        rng: &mut Rng,
    ) -> Result<(), Fault> {
        for level in &self.first.description.levels {
            (self.level_move(played.seed, &played.moves[..place], level, rng)).await?;
            self.chosen += 1;
        }
        Ok(())
    }

    /// A level's move and the position after it, if both processes choose it and it is accepted.
    async fn level_move(
        &self,
        seed: u32,
        moves: &[String],
        level: &str,
        rng: &mut Rng,
    ) -> Result<(String, Position), Fault> {
        let move_seed = rng.below(1 << 31) as u32;
        let request = self.first.choose_request(seed, moves, level, move_seed);
        let (chosen, again) =
            tokio::try_join!(self.first.choose(&request), self.second.choose(&request))?;
        let answers = [&chosen, &again].map(|chosen| json!({"move": chosen}));
        require_same(&request, answers.each_ref(), "in another process")?;
        let moves = [moves, std::slice::from_ref(&chosen)].concat();
        match self.first.ruling(seed, &moves).await? {
            Ruling::Played(position) => Ok((chosen, position)),
            Ruling::Refused { illegal } => {
                let wrong = format!("the level {level} chose a move that is refused: {illegal}");
                Err(failure(&wrong, &request, &answers[0]))
            }
        }
    }

    fn findings(&self, name: &str, games: usize) -> Findings {
        let description = &self.first.description;
        let mut passed = vec![
            format!(
                "It describes itself: revision {}, for {}.",
                description.revision,
                counted(description.players, "player")
            ),
            format!(
                "It repeats for a seed and across processes, in {}.",
                counted(self.repeated, "position")
            ),
        ];
        let mut warnings = Vec::new();
        if self.ended > 0 {
            passed.push(format!(
                "Play ends with scores in range, in {} of at most {}.",
                counted(self.ended, "game"),
                counted(self.longest, "move")
            ));
        }
        if self.ended < games {
            let warning = "without `legal_moves` or a level, the exam cannot play to the end and check \
                 the scores, and no control can play; give a puzzle one level that returns its solution";
            warnings.push(warning.to_owned());
        }
        let made_up = counted(self.made_up, "position");
        passed.push(match self.accepted {
            0 => format!("A made-up answer is refused or falls short, in {made_up}."),
            listed => format!(
                "It accepts the {} tried, and refuses a made-up one in {made_up}.",
                counted(listed, "listed move")
            ),
        });
        if self.chosen > 0 {
            let levels = description.levels.join(", ");
            passed.push(format!(
                "Its levels play legal moves, and repeat: {levels}."
            ));
        }
        if !self.level_scores.is_empty() {
            let mean = self.level_scores.iter().sum::<f64>() / self.level_scores.len() as f64;
            let told = format!("Its strongest level scores {mean:.1} on average.");
            if mean > 0.0 {
                passed.push(told);
            } else {
                warnings.push("the strongest level always scores 0".to_owned());
            }
        }
        if self.highest_score > 0.0 && self.highest_score <= 1.0 {
            warnings.push("no score was above 1, though scores run from 0 to 100".to_owned());
        }
        if self.has_unusable_feedback {
            let form = "give a text, or an object with a `kind` of 1 to 40 characters and a `text`";
            warnings.push(format!("a final state's `feedback` is ignored; {form}"));
        }
        warnings.extend(self.ignored_keys());
        let is_match = description.players == 2;
        let opponent = description.levels.first().filter(|_| is_match);
        let settings = &self.first.settings;
        let task = json!({"game": name, "settings": settings, "opponent": opponent, "rounds": 2});
        Findings {
            passed,
            warnings,
            failure: None,
            task: (!is_match || opponent.is_some() || self.accepted > 0).then_some(task),
        }
    }
}

/// At most `most` of the places below `count`, evenly spread, with the first and the last.
fn spread(count: usize, most: usize) -> Vec<usize> {
    if count <= most {
        (0..count).collect()
    } else {
        (0..most).map(|it| it * (count - 1) / (most - 1)).collect()
    }
}

fn failure(wrong: &str, request: &str, answer: &impl Serialize) -> Fault {
    let answer = json!(answer).to_string();
    Fault(wrong.to_owned() + &quoted("request", request) + &quoted("answer", &answer))
}

fn require_same<T: Serialize + PartialEq>(
    request: &str,
    [first, second]: [&T; 2],
    when: &str,
) -> Result<(), Fault> {
    if first == second {
        return Ok(());
    }
    let wrong = format!(
        "the game does not repeat: it gives another answer {when}. Take all chance from the \
         request's seeds, keep no state, and sort whatever comes from a set"
    );
    let Fault(message) = failure(&wrong, request, first);
    Err(Fault(
        message + &quoted("other answer", &json!(second).to_string()),
    ))
}
