//! Finds what a page tells its reader to do, in its fenced blocks.
//!
//! - A block after a line that ends in `` `PATH`: `` is a file to save.
//! - An `sh` block holds commands. They must exit with 0, or with N after `<!-- exits N -->`.
//!   After `<!-- not run: REASON -->` they are left out.
//! - A `text` block shows the output of the last commands.
//! - Any other block is only an illustration.

use std::ops::Range;

use regex::Regex;

#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    File {
        path: &'a str,
        content: &'a str,
    },
    Commands {
        script: &'a str,
        exit: i32,
    },
    /// Where the shown output stands in the page.
    Output(Range<usize>),
}

fn fenced_block() -> Regex {
    Regex::new(r"(?ms)^```(?<language>\w*)\n(?<content>.*?)^```$").unwrap()
}

pub fn without_blocks(page: &str) -> String {
    fenced_block().replace_all(page, "").into_owned()
}

pub fn steps(page: &str) -> Vec<Step<'_>> {
    let file = Regex::new(r"`([\w./-]*\.\w+)`:$").unwrap();
    let exits = Regex::new(r"^<!-- exits (\d+) -->$").unwrap();
    let step = |block: regex::Captures| {
        let place = block.name("content").unwrap().range();
        let content = &page[place.clone()];
        let before = page[..block.get(0).unwrap().start()].trim_end();
        let line_before = before.lines().last().unwrap_or_default();
        match &block["language"] {
            "sh" if line_before.starts_with("<!-- not run: ") => None,
            "sh" => Some(Step::Commands {
                script: content,
                exit: (exits.captures(line_before)).map_or(0, |code| code[1].parse().unwrap()),
            }),
            "text" => Some(Step::Output(place)),
            _ => file.captures(line_before).map(|path| Step::File {
                path: path.get(1).unwrap().as_str(),
                content,
            }),
        }
    };
    fenced_block()
        .captures_iter(page)
        .filter_map(step)
        .collect()
}

#[test]
fn a_page_marks_its_files_commands_and_output() {
    let page = "Save `a/b.yaml`:\n\n```yaml\nx: 1\n```\n\nSuch as:\n\n```yaml\ny: 2\n```\n\n\
        <!-- not run: it never ends -->\n```sh\nyes\n```\n\n\
        <!-- exits 1 -->\n```sh\nfalse\n```\n\n```text\nshown\n```\n";
    let shown = page.find("shown").unwrap();
    let expected = [
        Step::File {
            path: "a/b.yaml",
            content: "x: 1\n",
        },
        Step::Commands {
            script: "false\n",
            exit: 1,
        },
        Step::Output(shown..shown + 6),
    ];
    assert_eq!(steps(page), expected);
}
