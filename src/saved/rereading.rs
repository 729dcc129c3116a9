//! Holds today's reading of a reply against the record of a run that an earlier release read.
//!
//! That release's reader is gone, so its ruling is believed, but only as far as some reader could
//! have made it. A ruling that is not believed fails the check as in any other run.

use crate::base::Fault;
use crate::base::text::excerpt;
use crate::play::{Illegal, Limits, Referee, Rules, State, reply};
use crate::results::{Attempt, Rejection, RejectionKind};

type Ruling = Result<String, Rejection>;

/// Makes the referee rule on `attempt` as the record says. `played` is the move that the record
/// gives it, if any. Returns a note if today's reader makes something else of it.
pub async fn follow_record(
    attempt: &mut Attempt,
    played: Option<&str>,
    referee: &Referee,
    rules: &dyn Rules,
) -> Result<Option<String>, Fault> {
    let state = referee.state();
    let Some(recorded) = recorded_ruling(attempt, played, state) else {
        return Ok(None);
    };
    let reading = referee.read(attempt);
    let mut today = reading.clone();
    // A vote records the move that it names. Any other reply records what the rules made of that.
    if let Ok(meant) = &reading
        && attempt.vote.is_none()
        && !is_alike(&recorded, &today, state)
    {
        today = trial(meant, referee, rules).await?;
    }
    let is_unchanged = is_alike(&recorded, &today, state);
    // A vote that did not decide does not record why it was not read.
    let is_unread_vote = !attempt.decides() && recorded.is_err() && today.is_err();
    let is_believed = is_unchanged || is_possible(&recorded, attempt, reading.is_ok(), state);
    if is_unread_vote || !is_believed {
        return Ok(None);
    }
    let note = (!is_unchanged).then(|| {
        let (recorded, reading) = (shown(&recorded), shown(&reading));
        format!("a reply was read as {recorded}, and would today be read as {reading}")
    });
    attempt.read_as = Some(recorded);
    Ok(note)
}

/// `None` for a reply that nobody ruled on, such as one that came too late.
fn recorded_ruling(attempt: &Attempt, played: Option<&str>, state: &dyn State) -> Option<Ruling> {
    let rejection = attempt.rejection.clone();
    match &attempt.vote {
        Some(vote) => {
            let unread = || rejection.unwrap_or_else(|| reply::no_move(state));
            Some(vote.answer.clone().ok_or_else(unread))
        }
        None => rejection.map(Err).or(played.map(|it| Ok(it.to_owned()))),
    }
}

/// What the rules would make of a move, in a copy of the game.
async fn trial(meant: &str, referee: &Referee, rules: &dyn Rules) -> Result<Ruling, Fault> {
    let case = referee.case().clone();
    let later_turns = &referee.turns()[case.opening.len()..];
    let mut copy = Referee::open(rules, case, referee.round(), Limits::default()).await?;
    for played in later_turns.iter().filter_map(|turn| turn.played.as_deref()) {
        let ruling = copy.rule_on_move(played).await?;
        ruling.map_err(|Illegal(cause)| Fault(cause))?;
    }
    let ruling = copy.rule_on_move(meant).await?;
    let played = copy.turns().last().and_then(|turn| turn.played.clone());
    Ok(ruling
        .map(|()| played.unwrap_or_default())
        .map_err(Rejection::from))
}

fn is_possible(recorded: &Ruling, attempt: &Attempt, is_read: bool, state: &dyn State) -> bool {
    let played = match recorded {
        Ok(played) => played,
        Err(rejection) => return rejection.kind != RejectionKind::Truncated && !attempt.truncated,
    };
    if attempt.truncated || attempt.malformed || (is_read && ends_as_asked(&attempt.reply)) {
        return false;
    }
    let named = reply::named_moves(&attempt.reply, state);
    named.iter().any(|it| state.same_move(it, played))
}

/// Whether the last line is `Move:` and one word, under no heading. No release read such a reply
/// as another move.
fn ends_as_asked(reply: &str) -> bool {
    let reply = reply.trim_end();
    let (above, line) = reply.rsplit_once('\n').unwrap_or(("", reply));
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == ',');
    let has_heading = above.trim_end_matches([' ', '*', '_', '\n']).ends_with(':');
    line.strip_prefix("Move: ").is_some_and(is_plain) && !has_heading
}

fn is_alike(recorded: &Ruling, today: &Ruling, state: &dyn State) -> bool {
    match (recorded, today) {
        (Ok(recorded), Ok(today)) => recorded == today || state.same_choice(recorded, today),
        (Err(recorded), Err(today)) => recorded.kind == today.kind,
        _ => false,
    }
}

fn shown(ruling: &Ruling) -> String {
    match ruling {
        Ok(meant) => excerpt(meant, 100),
        Err(rejection) => rejection.kind.to_string(),
    }
}
