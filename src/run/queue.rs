//! The episodes that wait in one lane, task by task.

use std::collections::VecDeque;
use std::iter::Peekable;

use super::budget::{Commitment, Ledger};
use super::journal::EpisodeId;

type OfTask<T> = Peekable<Box<dyn Iterator<Item = (EpisodeId, T)> + Send>>;

pub struct Queue<T>(VecDeque<OfTask<T>>);

impl<T> Queue<T> {
    pub fn new<I>(tasks: impl IntoIterator<Item = I>) -> Self
    where
        I: Iterator<Item = (EpisodeId, T)> + Send + 'static,
    {
        let boxed = |task| Box::new(task) as Box<dyn Iterator<Item = (EpisodeId, T)> + Send>;
        Self(tasks.into_iter().map(|it| boxed(it).peekable()).collect())
    }

    /// The next episode. Under a budget the tasks take turns, so that each has some finished
    /// episodes when it is spent.
    pub async fn next<'l>(&mut self, ledger: &'l Ledger) -> Option<(T, Option<Commitment<'l>>)> {
        self.0.retain_mut(|task| task.peek().is_some());
        let firsts = self.0.iter_mut().filter_map(|task| Some(task.peek()?.0));
        let firsts: Vec<_> = firsts.collect();
        firsts.first()?;
        let (place, commitment) = ledger.begin_one_of(&firsts).await;
        let (_, episode) = self.0[place].next()?;
        if commitment.is_some() {
            self.0.make_contiguous()[place..].rotate_left(1);
        }
        Some((episode, commitment))
    }
}
