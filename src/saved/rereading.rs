//! Holds today's reading of a reply against the record of a run that an earlier release read.
//!
//! That release's reader is gone, so its ruling is believed, but only as far as some reader could
//! have made it. A ruling that is not believed fails the check as in any other run.

use crate::base::Fault;
use crate::base::text::excerpt;
use crate::play::{Illegal, Limits, Meaning, Referee, Rules, State, earlier_moves, reply};
use crate::results::{Attempt, Rejection, RejectionKind};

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
    let is_believed = is_unchanged || is_possible(&recorded, attempt, referee);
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
fn recorded_ruling(attempt: &Attempt, played: Option<&str>, state: &dyn State) -> Option<Meaning> {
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
async fn trial(meant: &str, referee: &Referee, rules: &dyn Rules) -> Result<Meaning, Fault> {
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

fn is_possible(recorded: &Meaning, attempt: &Attempt, referee: &Referee) -> bool {
    match recorded {
        Ok(played) => {
            let moves = earlier_moves(attempt, referee);
            moves.iter().any(|it| referee.state().same_move(it, played))
        }
        Err(rejection) => rejection.kind != RejectionKind::Truncated && !attempt.truncated,
    }
}

fn is_alike(recorded: &Meaning, today: &Meaning, state: &dyn State) -> bool {
    match (recorded, today) {
        (Ok(recorded), Ok(today)) => recorded == today || state.same_choice(recorded, today),
        (Err(recorded), Err(today)) => recorded.kind == today.kind,
        _ => false,
    }
}

fn shown(ruling: &Meaning) -> String {
    match ruling {
        Ok(meant) => excerpt(meant, 100),
        Err(rejection) => rejection.kind.to_string(),
    }
}
