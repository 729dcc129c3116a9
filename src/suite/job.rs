//! From a plan's rows to episodes that can be played.

use std::sync::Arc;

use super::{ModelSeat, Plan, RowIndex, TaskIndex};
use crate::base::Fault;
use crate::episode::{OpenEpisode, Setup, Side};
use crate::play::Round;

/// One episode of a plan, before it starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Job {
    pub row: RowIndex,
    pub case_index: u32,
    pub round: Round,
    /// On a ladder, the place of its opponent among the task's rungs.
    pub rung: Option<usize>,
}

impl Job {
    pub fn new(row: RowIndex, case_index: u32, round: Round) -> Self {
        Self {
            row,
            case_index,
            round,
            rung: None,
        }
    }
}

impl Plan {
    /// A row's episodes of one case. In a round robin each pair numbers the rounds in its own way.
    pub fn jobs_of_case(
        &self,
        row: RowIndex,
        case_index: u32,
    ) -> impl Iterator<Item = Job> + use<> {
        let planned = &self.rows[row];
        let pair = planned.rival.as_ref().map_or(0, |rival| rival.pair);
        let cases = self.tasks[planned.task].game.cases();
        let mut rounds = cases.outline(case_index as usize).rounds;
        for round in &mut rounds {
            round.number = self.record.tasks[planned.task].round_of_pair(pair, round.number);
        }
        rounds
            .into_iter()
            .map(move |round| Job::new(row, case_index, round))
    }

    /// A task with its own opponent, and `player` on the other side.
    pub fn setup(&self, task: TaskIndex, player: Side) -> Setup<'_> {
        let own = &self.tasks[task];
        Setup {
            task: &self.record.tasks[task],
            game: &own.game,
            seed: own.seed,
            player,
            opponent: own.opponent.as_ref().map_or(Side::Opponent, prompted),
        }
    }

    pub async fn open_episode(&self, job: Job) -> Result<OpenEpisode, Fault> {
        let row = &self.rows[job.row];
        let control = || Side::Control(row.key.player.clone());
        let mut setup = self.setup(row.task, row.player.as_ref().map_or_else(control, prompted));
        if let Some(rival) = &row.rival {
            setup.opponent = prompted(&rival.seat);
        } else if let Some(rung) = job.rung {
            setup.opponent = Side::Rung(setup.task.rungs[rung].name.clone());
        }
        let case = setup.game.cases().fetch(job.case_index as usize).await?;
        OpenEpisode::new(setup, case, job.round).await
    }
}

fn prompted(seat: &ModelSeat) -> Side {
    Side::Prompted(Arc::clone(&seat.prompt))
}
