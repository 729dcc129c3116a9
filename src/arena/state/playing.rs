//! Reading the position, moving and resigning. A player reaches only its own game.

use tokio::sync::watch;

use super::Arena;
use crate::arena::error::{Error, Result};
use crate::arena::limits::{MAX_RECORDED_REFUSALS, MAX_TEXT_CHARS};
use crate::arena::open_game::Ruling;
use crate::arena::player::Player;
use crate::arena::record::{COLORS, Record, Verdict};
use crate::arena::view::{Moved, PlayerView, Standing, Status, to_tenths};
use crate::play::{RESIGNED, Referee, reply};
use crate::results::Color;

/// A player's state. While the player has to wait, `changes` signals the next change.
pub struct Reading {
    pub state: PlayerView,
    pub changes: Option<watch::Receiver<()>>,
}

fn color_of(player: &Player, game: &Record) -> Color {
    COLORS[usize::from(game.entrant(Color::Black).player != *player)]
}

fn state_of(game: &Record, referee: &Referee, color: Color) -> PlayerView {
    let moves: Vec<String> = game.moves().map(str::to_owned).collect();
    PlayerView {
        standing: Standing::in_game(game, color),
        board: Some(referee.state().diagram()),
        ply: moves.len(),
        moves,
        seconds_left: None,
    }
}

/// Whether move number `ply` was this side's, and is the one that `text` names.
fn was_played(game: &Record, color: Color, ply: usize, text: &str) -> Result<bool> {
    let meant = reply::read(text, game.replay()?.state()).ok();
    Ok(COLORS[ply % 2] == color && meant.is_some() && game.moves().nth(ply) == meant.as_deref())
}

impl Arena {
    /// Reading the position on one's own turn starts the clock.
    pub fn read(&mut self, player: &Player) -> Result<Reading> {
        let now = self.now;
        if let Some(queued) = self.queued.as_mut()
            && queued.entrant.player == *player
        {
            queued.last_call = now;
            let changes = Some(queued.changes.subscribe());
            let state = PlayerView {
                standing: self.standing(player)?,
                board: None,
                moves: Vec::new(),
                ply: 0,
                seconds_left: None,
            };
            return Ok(Reading { state, changes });
        }
        let id = self.playing.get(&player.key());
        let Some(game) = id.and_then(|id| self.games.get_mut(id)) else {
            let game = self.latest_game(player)?;
            let mut state = state_of(&game, &game.replay()?, color_of(player, &game));
            state.standing = self.standing(player)?;
            let changes = None;
            return Ok(Reading { state, changes });
        };
        let color = color_of(player, &game.record);
        game.make_known_to(color);
        let mut state = state_of(&game.record, game.referee(), color);
        let is_own_turn = game.mover() == color;
        state.seconds_left = is_own_turn.then(|| to_tenths(game.read(now).as_secs_f64()));
        let changes = (!is_own_turn).then(|| game.changes());
        Ok(Reading { state, changes })
    }

    pub fn make_move(&mut self, player: &Player, text: &str, ply: Option<usize>) -> Result<Moved> {
        let reason = self.try_move(player, text, ply)?.err();
        Ok(Moved {
            accepted: reason.is_none(),
            reason,
            standing: self.tell_standing(player)?,
        })
    }

    /// Gives up the open game, or leaves the queue. A player that was matched and has not been
    /// told so means to leave the queue, so its game is void.
    pub fn resign(&mut self, player: &Player) -> Result<Standing> {
        if self.is_queued(player) {
            let (status, waiting) = (Status::Over, self.standing(player)?);
            self.leave_queue()?;
            return Ok(Standing { status, ..waiting });
        }
        if let Some(&id) = self.playing.get(&player.key()) {
            let color = color_of(player, &self.games[&id].record);
            if self.games[&id].is_known_to(color) {
                self.finish(id, Verdict::new(Some(color.other()), RESIGNED))?;
            } else {
                self.void(id, &format!("{color} left before it had seen the game"))?;
            }
        }
        self.standing(player)
    }

    /// A built-in level's move, or `None` if it failed to find one. The game may be over by now.
    pub fn play_level_move(&mut self, id: i64, chosen: Option<&str>) -> Result<()> {
        let Some(game) = self.games.get_mut(&id) else {
            return Ok(());
        };
        if !chosen.is_some_and(|chosen| game.play(chosen, self.now)) {
            return self.void(id, "the built-in level found no move");
        }
        self.store.add_attempt(&game.record)?;
        self.after_move(id)
    }

    /// The standing for an answer, from which the player knows of its game.
    pub(super) fn tell_standing(&mut self, player: &Player) -> Result<Standing> {
        let id = self.playing.get(&player.key());
        if let Some(game) = id.and_then(|id| self.games.get_mut(id)) {
            game.make_known_to(color_of(player, &game.record));
        }
        self.standing(player)
    }

    fn standing(&self, player: &Player) -> Result<Standing> {
        if self.is_queued(player) {
            let move_seconds = self.config.move_time.as_secs_f64();
            return Ok(Standing::waiting(&self.config.settings, move_seconds));
        }
        let of = |game: &Record| Standing::in_game(game, color_of(player, game));
        if let Some(id) = self.playing.get(&player.key()) {
            return Ok(of(&self.games[id].record));
        }
        let game = self.latest_game(player)?;
        Ok(Standing {
            void_reason: self.store.void_reason(game.id)?,
            ..of(&game)
        })
    }

    fn latest_game(&self, player: &Player) -> Result<Record> {
        if let Some(id) = self.store.joined_game_id(player)? {
            return Ok(self.store.game(id)?);
        }
        let cause = match player {
            Player::Guest(_) => "this seat is unknown, or has left the queue",
            _ => "you are in no game and not in the queue",
        };
        Err(Error::Invalid(format!("{cause}; call join_game")))
    }

    /// The inner error is the reason why the move is not on the board.
    fn try_move(
        &mut self,
        player: &Player,
        text: &str,
        ply: Option<usize>,
    ) -> Result<std::result::Result<(), String>> {
        let refuse = |reason: &str| Ok(Err(reason.to_owned()));
        if self.standing(player)?.status == Status::Waiting {
            return refuse("you have no opponent yet");
        }
        if text.chars().nth(MAX_TEXT_CHARS).is_some() {
            return refuse(&format!("a move has at most {MAX_TEXT_CHARS} characters"));
        }
        let id = self.playing.get(&player.key()).copied();
        let Some(game) = id.and_then(|id| self.games.get_mut(&id)) else {
            let game = self.latest_game(player)?;
            return match ply {
                Some(ply) if was_played(&game, color_of(player, &game), ply, text)? => Ok(Ok(())),
                _ => refuse("the game is over"),
            };
        };
        let color = color_of(player, &game.record);
        if let Some(ply) = ply.filter(|ply| *ply != game.ply()) {
            return if was_played(&game.record, color, ply, text)? {
                Ok(Ok(()))
            } else {
                refuse(&format!("the game is at ply {}, not {ply}", game.ply()))
            };
        }
        if game.mover() != color {
            return refuse("it is not your turn");
        }
        // A level answers so fast that the second of two moves sent at once could be in turn.
        let faces_level = game.record.entrant(color.other()).player.level().is_some();
        if faces_level && ply.is_none() && game.ply() >= COLORS.len() && !game.is_read {
            return refuse("your opponent has moved since you last called get_state");
        }
        let (id, ruling) = (game.record.id, game.submit(text, self.now));
        if !matches!(ruling, Ruling::Dropped(_)) {
            self.store.add_attempt(&game.record)?;
        }
        match ruling {
            Ruling::Played => self.after_move(id).map(Ok),
            Ruling::Refused(reason) => refuse(&reason),
            Ruling::Dropped(reason) => refuse(&format!(
                "{reason} (past the limit of {MAX_RECORDED_REFUSALS} refused moves in a game, no more are recorded)"
            )),
        }
    }
}
