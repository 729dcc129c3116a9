use serde_json::{Map, json};

use super::{START, board};
use crate::games::chess::analysis::{Analysis, Line};
use crate::games::chess::judgement::Findings;
use crate::games::chess::scoring::*;

#[test]
fn quality_and_accuracy_follow_their_formulas() {
    assert_eq!([0, 600, 99_000].map(quality), [100.0, 0.0, 0.0]);
    assert!((quality(100) - 73.915).abs() < 0.001);
    assert!((accuracy(0, -100) - 67.24).abs() < 0.01);
    assert_eq!(accuracy(MATE - 1, 1200), 100.0);
    assert_eq!(accuracy(MATE - 1, 2 - MATE), 0.0);
}

#[test]
fn cbi_is_that_of_a_published_result() {
    let categories = [75.72, 85.11, 45.53, 0.0, 96.84, 92.2];
    assert!((cbi(&categories, 1.0, 0.0) - 589.2).abs() < 0.05);
}

#[test]
fn a_rating_is_finite_and_narrows_with_more_puzzles() {
    let even = |count| puzzle_rating((0..count).map(|n| (1800, f64::from(n % 2)))).unwrap();
    let (few, many) = (even(10), even(1000));
    assert!((many.median - 1800).abs() <= 2);
    // The standard error at an even score is 347.4 / sqrt(n).
    assert!((many.high - many.low - 43).abs() <= 3, "{many:?}");
    assert!(few.low < 1650 && few.high > 1950, "{few:?}");
    let perfect = puzzle_rating([(1500, 1.0); 20]).unwrap();
    assert!(perfect.low > 1700 && perfect.high < 4000, "{perfect:?}");
    assert_eq!(puzzle_rating([]), None);
}

#[test]
fn a_line_seen_from_the_move_before_counts_mates_rightly() {
    let start = board::parse_fen(START).unwrap();
    let first = board::legal(&start, "e2e4").unwrap();
    let seen = |score| {
        let reply = Line::read(&board::after(&start, first), score, ["e7e5"]).unwrap();
        display(reply.preceded_by(first).score)
    };
    assert_eq!([30, 2 - MATE, MATE - 2].map(seen), ["-0.30", "#3", "#-2"]);
}

#[test]
fn findings_of_another_move_are_refused() {
    let start = board::parse_fen(START).unwrap();
    let line = |score, uci| Line::read(&start, score, [uci]).unwrap();
    let analysis = Analysis::new(vec![line(-70, "a2a3"), line(30, "e2e4")]).unwrap();
    let mut judgement = Map::new();
    Findings::new(&analysis, 4, Some(line(-70, "a2a3"))).write(&start, &mut judgement);
    let loss = |judgement: &Map<_, _>, uci| {
        let findings = Findings::read(judgement, &start, board::legal(&start, uci));
        findings.map(|findings| findings.grade(&start).loss).ok()
    };
    assert_eq!(loss(&judgement, "a2a3"), Some(100));
    assert_eq!(loss(&judgement, "e2e4"), None);
    judgement["played"]["score"] = json!(30);
    assert_eq!(loss(&judgement, "a2a3"), None);
}
