//! The leaderboard.

use super::Arena;
use crate::arena::error::{Error, Result};
use crate::arena::limits::PAGE_ROWS;
use crate::arena::view::{Leaderboard, Rated};
use crate::base::text::counted;
use crate::games::gomoku::Level;

impl Arena {
    /// One page, the first by default, as the account `you` sees it.
    pub fn leaderboard(&self, page: Option<u32>, you: Option<i64>) -> Result<Leaderboard> {
        let page = page.unwrap_or(1);
        let pages = self.store.account_count()?.div_ceil(PAGE_ROWS).max(1);
        if !(1..=pages).contains(&page) {
            let pages = counted(pages, "page");
            let message = format!("the leaderboard has {pages}, counted from 1");
            return Err(Error::Invalid(message));
        }
        let mut players = self.store.ranked_accounts(page)?;
        for level in Level::ALL.map(Rated::from) {
            let ahead = self.store.accounts_at_or_above(level.rating)?;
            if page == pages.min(ahead / PAGE_ROWS + 1) {
                players.push(level);
            }
        }
        let is_unproven = |it: &Rated| !it.built_in && it.wins + it.draws + it.losses == 0;
        players.sort_by(|a, b| {
            (is_unproven(a).cmp(&is_unproven(b))).then(b.rating.total_cmp(&a.rating))
        });
        let you = you.map(|id| self.store.account(id)).transpose()?.flatten();
        Ok(Leaderboard {
            players,
            you,
            page,
            pages,
        })
    }
}
