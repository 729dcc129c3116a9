use proptest::prelude::*;

use super::{START, game_at};
use crate::base::Seed;
use crate::games::chess::board;
use crate::play::{State, reply};

const CASTLING: &str = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1";
const PROMOTION: &str = "3r4/4P1k1/8/8/8/8/8/4K3 w - - 0 1";
const EN_PASSANT: &str = "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 2";
const PAWN_AND_BISHOP: &str = "4k3/8/8/6p1/8/2n5/1P1B4/4K3 w - - 0 1";
const BISHOP_ALONE: &str = "4k3/8/8/8/8/2n5/3B4/4K3 w - - 0 1";

/// The move in UCI, or the kind of rejection.
fn read(fen: &str, answer: &str) -> String {
    let mut state = game_at(fen);
    match reply::read(&format!("Move: {answer}"), &state) {
        Ok(meant) => state.apply(&meant).unwrap_or_else(|_| "illegal".to_owned()),
        Err(rejection) => rejection.kind.to_string(),
    }
}

#[test]
fn every_spelling_gives_the_move_that_was_meant() {
    for (fen, expected, answers) in [
        (
            START,
            "e2e4",
            "E4|Pe4|♙e4|e2 to e4|e2 e4|e2 - e4|e2→e4|E2-E4|pawn to e4|e4 (e2e4)",
        ),
        (
            START,
            "e2e4",
            "e4 takes d5 away|e4 - d5 is next|e4 to control d5|e4, e2e4|e4: solid",
        ),
        (
            START,
            "g1f3",
            "nf3|NF3|♞f3|♘ f3|Ngf3|N1f3|Ng1f3|Nxf3|g1xf3|Knight to f3|knight f3",
        ),
        (
            START,
            "g1f3",
            "knight from g1 to f3|Nf3 - e5 is next|g1f3 (Nf3)|Nf3#|Nf3++",
        ),
        (START, "b2b4", "b4|B4|B2B4|B2-B4|b2b4"),
        (START, "illegal", "Bg1f3|Nf3e5|e7e5|e5|O-O|Nd2"),
        (
            START,
            "unreadable",
            "be|a|e9|e44|e4-square|b2b|face2|he4|ad1|0000|1-0|knight on f3",
        ),
        (
            START,
            "unreadable",
            "e4/d4|e4, d4|Nf3 (g1h3)|e4's|good|long|e2e9",
        ),
        (
            CASTLING,
            "e1g1",
            "o-o|OO|O-O+|e1h1|Ke1g1|castle kingside|Short castle|O-O (e1g1)",
        ),
        (
            CASTLING,
            "e1c1",
            "0-0-0|O–O–O|e1a1|castles queenside|e1c1 (O-O-O)",
        ),
        (CASTLING, "illegal", "Kg1"),
        (
            PROMOTION,
            "e7e8q",
            "e8Q|e8q|e8(Q)|e8 (Q)|e8/Q|e8=♕|e8=Queen|e7e8=Q|e7-e8Q|e8 = Q|e7e8 q",
        ),
        (
            PROMOTION,
            "e7d8n",
            "exd8=N|ed8N|e7xd8n|exd8 promoting to a knight",
        ),
        (PROMOTION, "e7e8b", "e7e8b|e8=B"),
        (PROMOTION, "illegal", "e8|e8=K|d8=Q|e8 queen it"),
        (
            EN_PASSANT,
            "e5d6",
            "exd6|ed6|exd6 e.p.|exd6ep|exd6 en passant|e5d6|e:d6|Pxd6|pawn takes d6",
        ),
        (EN_PASSANT, "illegal", "d6|exd5|Pd6"),
        (PAWN_AND_BISHOP, "b2c3", "bxc3|bc3|b2xc3"),
        (
            PAWN_AND_BISHOP,
            "d2c3",
            "Bxc3|Bc3|BXC3|bd2c3|bishop takes c3",
        ),
        (PAWN_AND_BISHOP, "d2g5", "bxg5|bg5"),
        (BISHOP_ALONE, "illegal", "bxc3"),
    ] {
        for answer in answers.split('|') {
            assert_eq!(read(fen, answer), expected, "{answer}");
        }
    }
}

#[test]
fn json_can_name_the_two_squares() {
    let state = game_at(PROMOTION);
    let text = r#"{"move": {"from": "e7", "to": "e8", "promotion": "r"}}"#;
    let meant = reply::read(text, &state).unwrap();
    assert_eq!(state.clone().apply(&meant).unwrap(), "e7e8r");
}

#[test]
fn every_legal_move_survives_san_and_uci() {
    let mut rng = Seed::new(1).rng();
    let mut state = game_at(START);
    while let Some(next) = state.random_move(&mut rng) {
        let position = state.history().position();
        for played in board::sorted_moves(position) {
            for text in [board::san(position, played), board::uci(played)] {
                assert_eq!(
                    crate::games::chess::notation::resolve(position, &text),
                    Ok(played)
                );
            }
        }
        state.apply(&next).unwrap();
    }
}

proptest! {
    #![proptest_config(crate::base::seeded(2000))]

    #[test]
    fn what_is_read_as_a_move_is_well_formed_by_itself(
        text in "([a-hBNQO♘é×x18 =+#().-]|e2|e4|e8| to |knight| takes ){0,8}"
    ) {
        use crate::games::chess::notation::leading;
        if let Some((written, rest)) = leading(&text) {
            prop_assert_eq!(leading(&text[..text.len() - rest.len()]), Some((written, "")));
        }
    }
}
