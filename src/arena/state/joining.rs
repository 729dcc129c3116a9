//! Making accounts, and matching players.

use chrono::{SecondsFormat, Utc};

use super::{Arena, Queued};
use crate::arena::error::{Error, Result};
use crate::arena::name::{account_name, name_key};
use crate::arena::player::{Agent, Entrant, GUEST, Player, derived_secret, new_secret};
use crate::arena::record::{Record, Seat};
use crate::arena::view::Standing;
use crate::games::gomoku::Level;
use crate::results::Color;

impl Arena {
    /// Makes an account, and gives its token. The same name with the same `form_key` gives the same
    /// token again, so a form that is sent twice loses nothing.
    pub fn register(&mut self, name: &str, form_key: &str) -> Result<String> {
        let name = account_name(name)?;
        let token = derived_secret(form_key, &format!("token of {}", name_key(&name)));
        if self.store.account_of_token(&token)?.is_some() {
            return Ok(token);
        }
        if self.store.has_name(&name)? {
            return Err(Error::NameTaken);
        }
        self.new_accounts.take(self.now)?;
        self.store.add_account(&name, &token)?;
        Ok(token)
    }

    /// The seat for a guest who joins: the one that it passed, else that of its MCP session, else a
    /// new one. Only the arena makes seats and sessions, so that no seat can be guessed.
    pub fn seat_for(&self, passed: Option<String>, session: Option<&str>) -> Result<String> {
        match (passed, session) {
            (Some(seat), _) if self.knows(&Player::guest(&seat))? => Ok(seat),
            (_, Some(id)) if self.store.session(id)?.is_some() => Ok(derived_secret(id, "seat")),
            _ => new_secret(),
        }
    }

    fn knows(&self, player: &Player) -> Result<bool> {
        Ok(self.is_queued(player) || self.store.latest_game_id(player)?.is_some())
    }

    /// Starts a game against `level`, or else against the player in the queue, or else joins the
    /// queue. A player has one game at a time, so a repeated call only tells where it stands.
    pub fn join(
        &mut self,
        player: &Player,
        agent: Agent,
        level: Option<Level>,
    ) -> Result<Standing> {
        if self.playing.contains_key(&player.key()) {
            return self.tell_standing(player);
        }
        let account = player.account().map(|id| self.store.account(id));
        let name = account.transpose()?.flatten().map(|account| account.name);
        let queued = self.queued.as_ref().map(|queued| queued.entrant.clone());
        let is_queued = self.is_queued(player);
        let earlier = queued.clone().filter(|_| is_queued);
        let entrant = Entrant {
            player: player.clone(),
            name: name.unwrap_or_else(|| GUEST.to_owned()),
            agent: agent.or(earlier.map(|it| it.agent).unwrap_or_default()),
        };
        match (level, queued) {
            (Some(level), _) => {
                self.start([entrant, level.into()])?;
                if is_queued {
                    self.clear_queue()?;
                }
            }
            (None, Some(other)) if !is_queued => {
                self.start([other, entrant])?;
                self.clear_queue()?;
            }
            (None, _) => {
                self.check_room()?;
                self.store.set_queued(&entrant)?;
                self.queued = Some(Queued::new(entrant, self.now));
            }
        }
        self.tell_standing(player)
    }

    fn check_room(&self) -> Result<()> {
        let limit = self.config.open_games;
        if self.games.len() < limit {
            return Ok(());
        }
        Err(Error::Busy(format!(
            "the arena's limit of {limit} open games is reached; try again later"
        )))
    }

    /// The first of `pair` is the player who joined first.
    fn start(&mut self, mut pair: [Entrant; 2]) -> Result<()> {
        self.check_room()?;
        self.new_games.take(self.now)?;
        let id = self.store.next_game_id()?;
        if self.second_has_black(&pair, id)? {
            pair.reverse();
        }
        let ratings = None;
        let record = Record {
            id,
            settings: self.config.settings.clone(),
            move_seconds: self.config.move_time.as_secs_f64(),
            seed: getrandom::u32().unwrap_or(id as u32),
            started: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
            seats: pair.map(|entrant| Seat { entrant, ratings }),
            attempts: Vec::new(),
            verdict: None,
        };
        self.store.add_game(&record)?;
        self.add_open_game(record)
    }

    /// Black goes to the one who has had it less often, then to the one who had White last, then
    /// to the one who came first.
    fn second_has_black(&self, pair: &[Entrant; 2], game: i64) -> Result<bool> {
        let claim = |color: &Color| if *color == Color::White { 1 } else { -1 };
        let [first, second] = pair.each_ref().map(|entrant| &entrant.player);
        let colors = self.store.recent_colors(first)?;
        let own: i32 = colors.iter().map(claim).sum();
        if second.level().is_some() {
            // A guest is new each time, so guests as a whole take turns.
            let is_new_guest = first.account().is_none() && colors.is_empty();
            return Ok(own < 0 || is_new_guest && game % 2 == 0);
        }
        let others = self.store.recent_colors(second)?;
        let last = |colors: &[Color]| colors.first().map_or(0, claim);
        Ok((others.iter().map(claim).sum(), last(&others)) > (own, last(&colors)))
    }
}
