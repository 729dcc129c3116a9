//! The rule of a search: who plays which cases, who is dropped, and when it ends. It does no I/O.
//!
//! A parent and its children play the same cases, and the worse half is dropped after each stage.
//! Every stage has fresh cases, so the luck of one generation is not carried into the next.

use crate::results::{Dropped, Ending, Generation, Stage};
use crate::run::Amount;

/// A larger budget buys more cases for each generation, and not more generations.
const MAX_GENERATIONS: usize = 24;
/// A parent and its children. The most that the budget allows is taken.
const ENTRANTS: [usize; 3] = [8, 4, 2];
pub const MAX_WRITTEN: usize = MAX_GENERATIONS * (ENTRANTS[0] - 1);
/// The cases that the last two of a generation have played.
pub const USUAL_CASES: usize = 24;
const MAX_CASES: usize = 1000;
/// A budget that allows only one generation may give it so few cases for each entrant.
const FEWEST_CASES_PER_ENTRANT: usize = 3;
/// What a lone prompt plays first, so that the writer has mistakes to see.
pub const OPENING_CASES: usize = 12;
const FEWEST_OPENING_CASES: usize = 3;
/// With a writer, the task's own prompts get at most this share of the search's budget.
const OPENING_SHARE: f64 = 0.25;
/// A parent that has lost no points in so many cases is taken to lose none.
const FLAWLESS_CASES: usize = 100;
const MAX_REFUSALS_IN_A_ROW: usize = 20;
/// On a ladder, the next stage meets another rung once the mean score leaves this range.
const EVEN_SCORES: [f64; 2] = [35.0, 65.0];

/// What the search may still spend, and what things cost.
#[derive(Debug, Clone, Copy)]
pub struct Funds {
    /// What is left beside the final test's share.
    pub spare: Amount,
    /// One candidate on one case.
    pub play: Amount,
    /// One reply of the writer.
    pub reply: Amount,
}

impl Funds {
    /// The plays that can be bought beside so many replies of the writer.
    pub fn plays(&self, replies: usize) -> usize {
        // Sums of prices are a hair off.
        ((self.spare - self.reply * replies as f64).times(self.play) + 1e-6) as usize
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Ask the writer for children of the parent, and pass those that may play to [`enter`].
    Write {
        parent: usize,
        replies: usize,
    },
    /// Play the stage, and pass its scores to [`finish_stage`].
    Play(Stage),
    End(Ending),
}

#[derive(Debug, Clone, Copy)]
pub struct Rule {
    /// The task's own prompts are the first so many candidates.
    pub own_prompts: usize,
    pub has_writer: bool,
    pub dev_cases: usize,
    /// The rungs of a ladder. Other tasks have none.
    pub rungs: usize,
}

impl Rule {
    /// What to do next. A new generation or stage is added to `generations`, and is given again
    /// until it is done, so a resumed search goes on with the same one.
    pub fn next_step(
        &self,
        generations: &mut Vec<Generation>,
        funds: &Funds,
        parent_has_failures: bool,
    ) -> Step {
        if generations.last().is_none_or(|last| last.winner.is_some()) {
            match self.next_generation(generations, funds, parent_has_failures) {
                Ok(generation) => generations.push(generation),
                Err(ending) => return Step::End(ending),
            }
        }
        let (parent, rung) = (parent(generations), self.next_rung(generations));
        let first_case = cases_used(generations);
        let generation = generations.last_mut().expect("one was just added");
        if generation.entrants.is_empty() {
            let replies = generation.replies;
            return Step::Write { parent, replies };
        }
        if let Some(open) = generation.stages.last().filter(|it| it.scores.is_empty()) {
            return Step::Play(open.clone());
        }
        let candidates = survivors(generation);
        let played = generation.cases_of(candidates[0]);
        let wanted = stage_cases(candidates.len(), generation.cases, played);
        let cases = wanted.min(funds.plays(0) / candidates.len());
        if cases == 0 {
            generation.winner = ranking(generation).first().copied();
            return Step::End(Ending::Budget);
        }
        let stage = Stage {
            candidates,
            first_case,
            cases,
            rung,
            scores: Vec::new(),
        };
        generation.stages.push(stage.clone());
        Step::Play(stage)
    }

    fn next_generation(
        &self,
        earlier: &[Generation],
        funds: &Funds,
        parent_has_failures: bool,
    ) -> Result<Generation, Ending> {
        if earlier.is_empty() {
            return Ok(self.opening(funds));
        }
        if !self.has_writer {
            return Err(Ending::NoWriter);
        }
        if earlier.len() > MAX_GENERATIONS {
            return Err(Ending::Generations);
        }
        if refusals_in_a_row(earlier) >= MAX_REFUSALS_IN_A_ROW {
            return Err(Ending::Refusals);
        }
        if parent_has_failures {
            return self.with_children(earlier, funds).ok_or(Ending::Budget);
        }
        let parent = parent(earlier);
        if cases_played(earlier, parent) >= FLAWLESS_CASES.min(self.dev_cases) {
            return Err(Ending::NoMistakes);
        }
        Ok(Generation {
            entrants: vec![parent],
            cases: USUAL_CASES.min(self.dev_cases),
            ..Generation::default()
        })
    }

    /// The task's own prompts. Without a writer they are the whole search.
    fn opening(&self, funds: &Funds) -> Generation {
        let (entrants, mut plays) = (self.own_prompts, funds.plays(0));
        let mut most = self.most_cases();
        if self.has_writer {
            plays = (plays as f64 * OPENING_SHARE) as usize;
            most = if entrants == 1 {
                OPENING_CASES.min(self.dev_cases)
            } else {
                USUAL_CASES.max(FEWEST_CASES_PER_ENTRANT * entrants)
            };
        }
        Generation {
            entrants: (0..entrants).collect(),
            cases: affordable_cases(entrants, most, plays).max(FEWEST_OPENING_CASES),
            ..Generation::default()
        }
    }

    fn with_children(&self, earlier: &[Generation], funds: &Funds) -> Option<Generation> {
        let generations_left = MAX_GENERATIONS + 1 - earlier.len();
        let share = funds.plays(generations_left * (ENTRANTS[0] - 1)) / generations_left;
        let wanted = affordable_cases(ENTRANTS[0], self.most_cases(), share).max(USUAL_CASES);
        // On a few cases a good parent would too often lose by chance.
        let has_had_children = earlier
            .iter()
            .any(|it| it.replies > 0 && it.entrants.len() > 1);
        ENTRANTS.into_iter().find_map(|entrants| {
            let replies = entrants - 1;
            let cases = affordable_cases(entrants, wanted, funds.plays(replies));
            let fewest = if has_had_children {
                USUAL_CASES
            } else {
                FEWEST_CASES_PER_ENTRANT * entrants
            };
            (cases >= fewest).then(|| Generation {
                replies,
                cases,
                ..Generation::default()
            })
        })
    }

    fn most_cases(&self) -> usize {
        self.dev_cases.clamp(USUAL_CASES, MAX_CASES)
    }

    /// Prompts differ most against an opponent of the model's own strength.
    fn next_rung(&self, generations: &[Generation]) -> Option<usize> {
        let highest = self.rungs.checked_sub(1)?;
        let Some(last) = generations.iter().flat_map(|it| &it.stages).next_back() else {
            return Some(0);
        };
        let scores = Vec::from_iter(last.scores.iter().flatten().copied());
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let (rung, [low, high]) = (last.rung.unwrap_or(0), EVEN_SCORES);
        let next = (rung + usize::from(mean > high)).saturating_sub(usize::from(mean < low));
        Some(next.min(highest))
    }
}

/// The last winner. Before there is one, it is the task's first prompt.
pub fn parent(generations: &[Generation]) -> usize {
    let mut winners = generations.iter().filter_map(|it| it.winner);
    winners.next_back().unwrap_or(0)
}

/// Lets the parent and these children play the newest generation.
pub fn enter(generations: &mut [Generation], children: &[usize]) {
    let parent = parent(generations);
    if let Some(generation) = generations.last_mut() {
        generation.entrants = [&[parent], children].concat();
        generation.winner = children.is_empty().then_some(parent);
    }
}

/// The stage that is being played, or else the newest generation's last one.
pub fn last_stage(generations: &mut [Generation]) -> Option<&mut Stage> {
    generations.last_mut()?.stages.last_mut()
}

/// Takes the scores of the open stage, in the order of its candidates. At least one has a score.
pub fn finish_stage(generations: &mut [Generation], scores: Vec<Option<f64>>) {
    let Some(generation) = generations.last_mut() else {
        return;
    };
    if let Some(stage) = generation.stages.last_mut() {
        stage.scores = scores;
    }
    if let [winner] = survivors(generation)[..] {
        generation.winner = Some(winner);
    }
}

/// The candidates of the last finished stage, best first. Of equals the older comes first, so a
/// child must beat its parent.
fn ranking(generation: &Generation) -> Vec<usize> {
    let Some(last) = generation.stages.iter().rfind(|it| !it.scores.is_empty()) else {
        return generation.entrants.clone();
    };
    // Equal means may differ in their last digits, if their stages did.
    let merit = |id: usize| generation.score_of(id).map(|it| (it * 1e6).round() as i64);
    let mut ranked = last.candidates.clone();
    ranked.sort_by_key(|&id| (std::cmp::Reverse(merit(id)), id));
    ranked
}

/// Those that have not been dropped, oldest first.
fn survivors(generation: &Generation) -> Vec<usize> {
    let mut ranked = ranking(generation);
    if generation.stages.iter().any(|it| !it.scores.is_empty()) {
        let scored = ranked.iter().filter_map(|&id| generation.score_of(id));
        let kept = ranked.len().div_ceil(2).min(scored.count()).max(1);
        ranked.truncate(kept);
    }
    ranked.sort_unstable();
    ranked
}

/// The cases of a stage of so many candidates. Each stage doubles the cases that they have played.
fn stage_cases(candidates: usize, last_total: usize, played: usize) -> usize {
    let total = last_total.div_ceil(candidates.next_power_of_two().max(2) / 2);
    total.saturating_sub(played).max(1)
}

/// The plays of a whole generation.
fn plays_of(entrants: usize, cases: usize) -> usize {
    let (mut candidates, mut played, mut plays) = (entrants, 0, 0);
    loop {
        let stage = stage_cases(candidates, cases, played);
        plays += candidates * stage;
        played += stage;
        candidates = candidates.div_ceil(2);
        if candidates <= 1 {
            return plays;
        }
    }
}

/// The most cases, up to `most`, that a generation can have for so many plays.
fn affordable_cases(entrants: usize, most: usize, plays: usize) -> usize {
    let fits = |cases: &usize| plays_of(entrants, *cases) <= plays;
    (1..=most).take_while(fits).last().unwrap_or(0)
}

fn refusals_in_a_row(generations: &[Generation]) -> usize {
    let latest = generations.iter().rev();
    let childless = latest.take_while(|it| it.entrants.len() == 1);
    childless.map(|it| it.replies).sum()
}

/// The cases that all stages have taken from the `dev` half.
pub fn cases_used(generations: &[Generation]) -> usize {
    let stages = generations.iter().flat_map(|it| &it.stages);
    stages.map(|stage| stage.cases).sum()
}

pub fn cases_played(generations: &[Generation], id: usize) -> usize {
    generations.iter().map(|it| it.cases_of(id)).sum()
}

/// Where a candidate was dropped, if it was.
pub fn dropped(generations: &[Generation], id: usize) -> Option<Dropped> {
    let place = generations
        .iter()
        .rposition(|it| it.entrants.contains(&id))?;
    let generation = &generations[place];
    let is_ahead = match generation.winner {
        Some(winner) => winner == id,
        None => survivors(generation).contains(&id),
    };
    (!is_ahead).then(|| Dropped {
        generation: place,
        stages: generation.stages_of(id).count(),
        cases: generation.cases_of(id),
        score: generation.score_of(id),
    })
}

/// A candidate's result on one case.
#[derive(Debug, Clone, Copy, Default)]
pub struct Scored {
    pub score: f64,
    pub weight: f64,
}

/// A stage's scores, from each candidate's result on each case. A case that met a fault is left
/// out for all. `None` if more did so than `max_fault_rate` allows.
pub fn stage_scores(
    results: &[Vec<Option<Scored>>],
    max_fault_rate: f64,
) -> Option<Vec<Option<f64>>> {
    // A text that the provider refuses every time would otherwise hold the search up for good.
    let one_is_whole = results.iter().any(|own| own.iter().all(Option::is_some));
    let is_at_fault = |own: &[Option<Scored>]| one_is_whole && own.iter().all(Option::is_none);
    let is_shared = |case: &usize| {
        results
            .iter()
            .all(|it| it[*case].is_some() || is_at_fault(it))
    };
    let cases = results.first()?.len();
    let shared: Vec<usize> = (0..cases).filter(is_shared).collect();
    let allowed = (max_fault_rate * (cases * results.len()) as f64).ceil() as usize;
    if shared.is_empty() || cases - shared.len() > allowed {
        return None;
    }
    let mean = |own: &Vec<Option<Scored>>| {
        let (mut points, mut weights) = (0.0, 0.0);
        for &case in &shared {
            let Scored { score, weight } = own[case]?;
            points += score * weight;
            weights += weight;
        }
        Some(points / f64::max(weights, f64::MIN_POSITIVE))
    };
    Some(results.iter().map(mean).collect())
}
