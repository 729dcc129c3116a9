use proptest::prelude::*;
use serde_json::{Value, json};

use crate::base::{Seed, Workspace};
use crate::games::chess::positions::{self, TestPosition, set};
use crate::play::Positions;

const FEN: &str = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1";
const HEADER: &str = "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes\n";
const ROWS: &str = "\
00017,6k1/5ppp/8/8/8/8/8/R3K3 b - - 0 1,g8h8 a1a8,1203,80,90,10,mate short
x9ZQa,6k1/5ppp/8/8/8/8/8/R3K3 b - - 0 1,h7h6 a1a8 g8h7 a8a7,900,80,90,10,long
";

const PGN: &str = "\
[Event \"A\"]

1. e4 {a
[%clk 0:01:00] b} e5 $1 2. Nf3!? (2. f4 (2. d4)) 2... Nc6 *

[Event \"B\"]
[FEN \"4k3/8/8/8/8/8/8/4K2R w K - 0 1\"]

1. 0-0 ; short
Kd7 1/2-1/2
";

fn load_with(content: impl AsRef<[u8]>, mut wanted: Value) -> Result<Vec<TestPosition>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mine"), content).unwrap();
    wanted["file"] = json!("mine");
    let workspace = Workspace::around(folder.path());
    let loaded = positions::load(
        &Positions::read(&wanted).unwrap(),
        &workspace,
        Seed::new(0),
        None,
    );
    loaded
        .map(|loaded| loaded.entries)
        .map_err(|error| error.to_string())
}

fn load(content: impl AsRef<[u8]>) -> Result<Vec<TestPosition>, String> {
    load_with(content, json!({}))
}

fn built_in(name: &str) -> positions::Loaded {
    let wanted = Positions::read(&json!(name)).unwrap();
    positions::load(&wanted, &Workspace::current(), Seed::new(0), None).unwrap()
}

/// The file as other programs save it.
fn saved_again(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let skippable_frame = [0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 0];
    let packed = zstd::encode_all(text.as_bytes(), 1).unwrap();
    let texts = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\n{}", text.replace('\n', " \n\n")),
        text.trim_end().to_owned(),
    ];
    let bytes = [utf16, [&skippable_frame[..], &packed].concat(), packed];
    texts
        .map(String::into_bytes)
        .into_iter()
        .chain(bytes)
        .collect()
}

#[test]
fn every_format_reads_the_same_however_it_was_saved() {
    let set = format!("{{\"positions\": [\n{{\"fen\": \"{FEN}\"}}\n]}}\n");
    let epd = "6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#; id \"a; # b\";\n";
    for text in [
        &format!("{FEN}\n"),
        epd,
        ROWS,
        &format!("{HEADER}{ROWS}"),
        &set,
        PGN,
    ] {
        let expected = load(text).unwrap();
        for variant in saved_again(text) {
            assert_eq!(load(&variant).as_ref(), Ok(&expected), "{text}");
        }
    }
}

#[test]
fn comments_counters_and_quotes_change_nothing() {
    let expected = load(FEN).unwrap();
    for text in [
        format!("# mine\n// too\n{FEN} # easy\n{FEN}\n"),
        format!("\"{FEN}\"\n,,\n"),
        format!("FEN\n{FEN}"),
        FEN.replace(" 0 1", ""),
        FEN.replace(" - - 0 1", ""),
        FEN.replace(' ', "\t"),
        FEN.replace("w -", "w Kkq"),
    ] {
        assert_eq!(load(&text).as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn an_epd_line_is_read_as_collections_write_it() {
    let expected = load(format!("{FEN} bm Ra8; id \"a\";")).unwrap();
    for operations in [
        "- bm Ra8; id a",
        "bm Ra8 +; id \"a\";",
        "bm Ra8 #; id \"a\";",
        "bm Ra8# dm 1 id \"a\"",
        "id \"a\" dm 1 bm Ra8 c0 \"I am here\"",
        "c0 \"bm Ra7;\"; bm Ra8; id a;",
        "bm Ra8; c0 \"a,\"; id \"a\"; c1 \"b|\"",
        "bm Ra8; id a\0\n\x1a",
        "0 1; v=20; bm Ra8; c0 I am here; id a;",
    ] {
        let line = FEN.replace("0 1", operations);
        assert_eq!(load(&line).as_ref(), Ok(&expected), "{line}");
    }
}

#[test]
fn pgn_gives_the_last_position_of_each_game() {
    let fens = |text: &[u8]| -> Vec<String> {
        let entries = load(text).unwrap();
        entries.iter().map(|entry| entry.case(None).start).collect()
    };
    let expected = [
        "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3",
        "8/3k4/8/8/8/8/8/5RK1 w - - 2 2",
    ];
    assert_eq!(fens(PGN.as_bytes()), expected);
    let in_latin_1 = [b"My games\n[White \"R\xe9ti\"]\n", PGN.as_bytes()].concat();
    assert_eq!(fens(&in_latin_1), expected);
    let untagged = b"1. f3 e5 2. g4 Qh4#\n1.e4 e5\n\n2.Nf3 Nc6\n1. Nf3 Nc6 2. e4 e5";
    assert_eq!(fens(untagged), expected[..1]);
    let first = "1. e4 e5 2. Nf3 Nc6";
    let second = "[FEN \"4k3/8/8/8/8/8/8/4K2R w K - 0 1\"] 1. O-O Kd7 *";
    for text in [
        format!("1. f3 e5 2. g4 Qh4# 0-1 {first} 1-0 {{resigns}} {second}"),
        format!("[Result \"*\"] {first} {{not 1-0 1. d4}} *\n{second}"),
        format!("{first} ; a {{ in a remark\n{second}"),
        format!("1. e4 {{a {{ too}} 1. ... e5 (1... c5 *) 2. Nf3 Nc6 *\n{second}"),
    ] {
        assert_eq!(fens(text.as_bytes()), expected, "{text}");
    }
    let only_tags = format!("[FEN \"{}\"]\n\n[FEN \"{}\"]", expected[0], expected[1]);
    assert_eq!(fens(only_tags.as_bytes()), expected);
}

#[test]
fn a_table_survives_a_spreadsheet() {
    let table = format!("{HEADER}{ROWS}");
    let expected = load(&table).unwrap();
    let each_line =
        |change: fn(&str) -> String| table.lines().map(change).collect::<Vec<_>>().join("\n");
    for text in [
        ROWS.to_owned(),
        table.replace(',', ";"),
        table.replace(',', "\t"),
        table.replace(',', " , "),
        table
            .replace("00017", "17")
            .replace("1203", "\"1,203\"")
            .replace("900", "900.0"),
        format!("sep=,\nMy puzzles,,,\n,,,\n{table},,,\n{table}"),
        table.replace("PuzzleId", "puzzle id"),
        table.replace("mate short", "\"mate\r\n\nshort\n\""),
        table.replace("long", "long,a 5\" disk"),
        table
            .replace("1203", "1.203E+03")
            .replace("mate ", "mate\u{a0}"),
        format!("My puzzles,,,\n{ROWS}"),
        each_line(|line| format!("\"{}\"", line.replace(',', "\",\""))),
        each_line(|line| line.rsplit(',').collect::<Vec<_>>().join(",")),
    ] {
        assert_eq!(load(&text).as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    let keyed =
        format!("{{\"positions\": [\n\n{{\"fen\": \"{FEN}\", \"key\": {{\"a1a8\": 5}}}}]}}");
    for (text, expected) in [
        (
            format!("{FEN}\r\n\r\nnonsense"),
            "line 3: `nonsense` is not a usable FEN",
        ),
        (
            format!("nonsense\n{FEN}"),
            "line 1: `nonsense` is not a usable FEN",
        ),
        (FEN.replace(" w - - 0 1", ""), "does not say who moves"),
        (
            format!("{FEN} bm Ra9;"),
            "line 1: bm: `Ra9` is not a chess move",
        ),
        (
            format!("{FEN} id a;\n{FEN} id a; am Ra2;"),
            "line 2: the id `a` is already that of line 1",
        ),
        (
            "R5k1/5ppp/8/8/8/8/8/4K3 b - - 0 1".to_owned(),
            "no legal move",
        ),
        (
            ROWS.replace("a8a7", "a8b7"),
            "line 2: Moves: a8b7 is not a legal move",
        ),
        (ROWS.replace(" a8a7", ""), "line 2: `Moves` holds 3 moves"),
        (ROWS.replace("1203", "12.3"), "line 1: the rating `12.3`"),
        (keyed, "line 3: the key does not fit the position"),
        ("x".repeat(70_000), "limit of 64 KB"),
        (format!("abcde,lost,e2e4 e7e5,1500\n{ROWS}"), "line 1: "),
        (format!("{ROWS}Total,,,2103"), "line 3: the row has no FEN"),
        (
            ROWS.replace("mate", "\"mate"),
            "line 1: a cell opens with a quote",
        ),
        (
            PGN.replace("Nc6", "Sc6"),
            "line 1: `Sc6` in this game is not a move",
        ),
        (
            PGN.replace("Kd7", "Kf7"),
            "line 6: in this game, 1... Kf7 is not",
        ),
        (PGN.replace("d4))", "d4)"), "line 1: a variation"),
        (PGN.replace("b}", "b"), "line 1: a comment"),
        (
            "1. e4 {open e5 *\n\n[Event \"B\"]\n\n1. d4 {a} d5 *".to_owned(),
            "line 1: a comment",
        ),
        (
            "1. e4 e5 1. d4 d5".to_owned(),
            "line 1: this game runs into",
        ),
        (
            "1. e4 e5 1-0 d4 d5".to_owned(),
            "line 1: this game runs into",
        ),
        (
            format!("[Variant \"Atomic\"]\n{PGN}"),
            "the variant `Atomic`",
        ),
        (HEADER.to_owned(), "holds no position"),
    ] {
        let error = load(&text).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_selection_narrows_or_says_why_it_cannot() {
    let ids = |wanted| {
        let entries = load_with(ROWS, wanted);
        entries.map_or_else(
            |error| error,
            |entries| entries.iter().map(|e| e.id.clone()).collect(),
        )
    };
    assert_eq!(ids(json!({"ids": [17]})), "00017");
    assert_eq!(ids(json!({"categories": ["Long"]})), "x9ZQa");
    assert_eq!(ids(json!({"rating": [1203, 1500]})), "00017");
    assert_eq!(ids(json!({"sample": 1})).len(), 5);
    assert!(ids(json!({"ids": ["x9ZQb"]})).contains("did you mean `x9ZQa`?"));
    assert!(ids(json!({"categories": ["mates"]})).contains("did you mean `mate`?"));
    assert!(ids(json!({"rating": [1, 2]})).contains("holds no position"));
}

#[test]
fn a_set_survives_being_written() {
    let classic = built_in("classic");
    let mut written = Vec::new();
    set::write(&mut written, &classic.header, &classic.entries).unwrap();
    assert_eq!(load(written).unwrap(), classic.entries);
}

proptest! {
    #![proptest_config(crate::base::seeded(500))]

    #[test]
    fn a_damaged_file_loads_or_is_named_in_the_error(
        format in 0..4usize,
        place in any::<prop::sample::Index>(),
        removed in 0..4usize,
        inserted in "[\",;#/ \n0-9a-hKé\u{a0}-]{0,4}",
    ) {
        let mut text = [
            PGN.to_owned(),
            format!("{HEADER}{ROWS}"),
            format!("{FEN} bm Ra8#; id \"a\"; c0 \"b\";"),
            format!("{{\"positions\": [{{\"fen\": \"{FEN}\", \"weight\": 2, \"bm\": [\"Ra8\"]}}]}}"),
        ][format].clone();
        let start = place.index(text.len());
        text.replace_range(start..text.len().min(start + removed), &inserted);
        match load(text) {
            Ok(entries) => prop_assert!(entries.iter().all(|entry| !entry.case(None).rounds.is_empty())),
            Err(error) => prop_assert!(error.contains("mine"), "{}", error),
        }
    }
}
