use proptest::prelude::*;

use super::*;

const GLIDER: &str = "010/001/111";

fn cells_of(text: &str) -> String {
    match Pattern::parse(text) {
        Ok(pattern) => pattern.cells.to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn every_format_gives_the_same_cells_however_it_was_saved() {
    for clean in [
        "{\"board\": [\n[0,1,0],\n[0,0,1],\n[1,1,1]]}",
        "[\"010\", \"001\", \"111\"]",
        "{\"Board\": \"010/001/111\"}",
        "010\n\n001\n111",
        "0;1;0\n0;0;1\n;;\n1;1;1",
        "010/001/111",
        "#N Glider\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!",
        "X=3,Y=3\nBO$\n\n#C between\n2\nBO$3O\n!\nFree text, $5.",
        "bo$2bo$3o$!",
        "x = 3, y = 3\nbo$2bo$3o",
        "#Life 1.06\n0 -1\n1 0\n-1 1\n0 1\n1 1",
        "!Name: Glider\n.O\n..O\nOOO",
        ".*.\n! between\n..*\n***",
        ".O./..O/OOO",
    ] {
        let spaced = format!("\n# a note\n\n  {}  \n\n", clean.replace('\n', " \n"));
        let line_ends = ["\r\n", "\r"].map(|end| clean.replace('\n', end));
        for text in [clean, &spaced, &line_ends[0], &line_ends[1]] {
            assert_eq!(cells_of(text), GLIDER, "{text:?}");
        }
    }
}

#[test]
fn dead_rows_are_kept() {
    assert_eq!(cells_of("x = 2, y = 4\no2$bo!"), "10/00/01/00");
    assert_eq!(cells_of("OO\n.O\n\nO"), "11/01/00/10");
}

#[test]
fn rle_may_state_its_rule_and_board() {
    let pattern = Pattern::parse("x = 1, y = 1, rule = 23/36:P30,20\no!").unwrap();
    assert_eq!(pattern.rule, "B36/S23".parse().ok());
    assert_eq!(pattern.topology, Some(Topology::Bounded));
    assert_eq!(pattern.size, Some((20, 30)));
}

#[test]
fn a_figure_is_put_in_the_middle() {
    let pattern = Pattern::parse("OO").unwrap();
    assert_eq!(pattern.centred(3, 4).unwrap().to_string(), "0000/0110/0000");
    assert!(pattern.centred(3, 1).is_err());
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, expected) in [
        ("! only a comment", "holds no board"),
        (".OO\nOO.\n\n.O.", "line 3: a blank line"),
        (".O\n\n..O\n\nOOO", "line 2: a blank line"),
        ("Glider\n.O\n..O", "line 1: `G` is not a cell"),
        ("#..\n...", "line 1: `#` is not a cell"),
        ("010\n01", "line 2: this row has 2 cells"),
        ("[[0,1],[2,0]]", "row 2 has a cell that is neither"),
        ("{\"cells\": []}", "the JSON object has no key"),
        ("x = 3, y = 3\nbo$2bo$3", "the RLE pattern does not end"),
        (
            "x = 3, y = 3\n99999999999999999999o!",
            "line 2: the board is larger",
        ),
        ("x = 9999, y = 3\no!", "line 1: the board is larger"),
        ("x = 1, y = 1, rule = B3/S23:K8,8\no!", "line 1: `:K8,8`"),
        ("x = 1, y = 1\no!\nx = 1, y = 1\no!", "line 3: a second"),
        ("x = 3, y = 3\nbo$2bo", "the RLE pattern does not end"),
        ("#Life 1.05\n#P 0 0\n**", "line 1: Life 1.05 files"),
        ("#Life 1.06\n0 1\n1", "line 3: this is not a cell's"),
        ("#Life 1.06\n0 1\n0 2000000000", "the board is larger"),
        ("[M2] (golly 4.0)\n$$..*$", "line 1: macrocell files"),
    ] {
        assert!(cells_of(text).starts_with(expected), "{}", cells_of(text));
    }
}

proptest! {
    #![proptest_config(crate::base::seeded(1000))]

    #[test]
    fn any_text_is_a_board_or_an_error(
        text in r#"(x = 2, y = 9|, rule = |B3/S2|:T|#r |[\[\]{}0129bo$!#.O,/ \n"é]){0,16}"#,
    ) {
        if let Ok(Pattern { cells, .. }) = Pattern::parse(&text) {
            prop_assert_eq!(cells_of(&cells.diagram()), cells.to_string());
        }
    }
}
