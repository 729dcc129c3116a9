//! A template's structure with its line numbers, which minijinja does not tell.

/// A name, and the line on which it stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placed {
    pub name: String,
    pub line: usize,
}

/// Another template that this one names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub name: String,
    pub line: usize,
    pub is_optional: bool,
}

/// A word in an expression or a statement, with any attributes: `vars.tone`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub name: String,
    pub line: usize,
    /// Whether `is defined`, `default` or the like follows, so that it may be absent.
    pub is_guarded: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outline {
    pub extends: Option<String>,
    pub references: Vec<Reference>,
    /// The blocks that stand in no other block.
    pub outer_blocks: Vec<Placed>,
    pub blocks: Vec<String>,
    /// The first line that would print something outside every block.
    pub loose_text: Option<usize>,
    /// The names that the template sets, which the templates that it includes may use.
    pub assigned: Vec<String>,
    pub mentions: Vec<Mention>,
    /// The bytes and the line of the longest expression or statement.
    pub longest_tag: (usize, usize),
    pub elifs: usize,
}

impl Outline {
    /// Text that is no valid template gives some outline; minijinja reports its errors.
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let (mut rest, mut line) = (text, 1);
        // How many blocks, macros and captures are open.
        let mut depth = 0usize;
        while !rest.is_empty() {
            let (piece, after) = next_piece(rest);
            let inside = (piece.get(2..piece.len().saturating_sub(2))).unwrap_or_default();
            let inside = inside.trim_matches(['-', '+']).trim();
            match piece.get(..2) {
                Some("{#") => {}
                Some("{%") if inside != "raw" && !inside.starts_with("raw ") => {
                    outline.add_statement(inside, line, &mut depth);
                    outline.add_tag(piece, line);
                }
                opening => {
                    if opening == Some("{{") {
                        outline.add_tag(piece, line);
                    }
                    if depth == 0 && !piece.trim().is_empty() {
                        let blank = &piece[..piece.len() - piece.trim_start().len()];
                        outline.loose_text.get_or_insert(line + lines_in(blank));
                    }
                }
            }
            line += lines_in(piece);
            rest = after;
        }
        outline
    }

    fn add_tag(&mut self, tag: &str, line: usize) {
        self.longest_tag = self.longest_tag.max((tag.len(), line));
        self.add_mentions(tag, line);
    }

    fn add_statement(&mut self, statement: &str, line: usize, depth: &mut usize) {
        let mut words = statement
            .split(|c| !is_word(c))
            .filter(|word| !word.is_empty());
        match words.next().unwrap_or_default() {
            "elif" => self.elifs += 1,
            "block" => {
                let name = words.next().unwrap_or_default().to_owned();
                self.blocks.push(name.clone());
                if *depth == 0 {
                    self.outer_blocks.push(Placed { name, line });
                }
                *depth += 1;
            }
            "endblock" | "endmacro" | "endset" => *depth = depth.saturating_sub(1),
            "macro" => {
                *depth += 1;
                self.assigned.extend(words.map(str::to_owned));
            }
            "for" => (self.assigned).extend(words.take_while(|w| *w != "in").map(str::to_owned)),
            "set" | "with" => {
                let (targets, value) = statement.split_once('=').unwrap_or((statement, ""));
                *depth += usize::from(value.is_empty() && statement.starts_with("set"));
                let targets = targets.split(|c| !is_word(c)).skip(1);
                self.assigned.extend(targets.map(str::to_owned));
            }
            keyword @ ("extends" | "include" | "import" | "from") => {
                let Some((name, after)) = quoted(statement[keyword.len()..].trim_start()) else {
                    return;
                };
                if after.trim_start().starts_with(['~', '+']) {
                    return;
                }
                if keyword == "extends" {
                    self.extends = Some(name.to_owned());
                }
                self.assigned
                    .extend(after.split(|c| !is_word(c)).map(str::to_owned));
                self.references.push(Reference {
                    name: name.to_owned(),
                    line,
                    is_optional: after.contains("ignore missing"),
                });
            }
            _ => {}
        }
    }

    fn add_mentions(&mut self, mut tag: &str, mut line: usize) {
        while let Some(start) = tag.find(is_word) {
            line += lines_in(&tag[..start]);
            let length = tag[start..].find(|c| !is_word(c) && c != '.');
            let (name, after) = tag[start..].split_at(length.unwrap_or(tag.len() - start));
            let follows = |operator, words: &[&str]| {
                let operand = after
                    .trim_start()
                    .strip_prefix(operator)
                    .map(str::trim_start);
                operand.is_some_and(|operand| words.iter().any(|word| operand.starts_with(word)))
            };
            self.mentions.push(Mention {
                name: name.to_owned(),
                line,
                is_guarded: follows(
                    "is",
                    &["defined", "undefined", "not defined", "not undefined"],
                ) || follows("|", &["default", "d("]),
            });
            tag = after;
        }
    }
}

/// Splits off a tag, a raw section, or the text up to the next tag.
fn next_piece(text: &str) -> (&str, &str) {
    let after = |from: usize, mark: &str| {
        (text[from..].find(mark)).map_or(text.len(), |at| from + at + mark.len())
    };
    let end = match text.get(..2) {
        Some("{#") => after(2, "#}"),
        Some("{{") => after(2, "}}"),
        Some("{%") => {
            let end = after(2, "%}");
            match text[..end].trim_matches(|c| !is_word(c)) {
                "raw" => after(after(end, "endraw"), "%}"),
                _ => end,
            }
        }
        _ => (text.match_indices('{').map(|(at, _)| at))
            .find(|at| text[at + 1..].starts_with(['{', '%', '#']))
            .unwrap_or(text.len()),
    };
    text.split_at(end)
}

/// The string that `text` begins with, and the rest.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    text[1..].split_once(quote)
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn lines_in(text: &str) -> usize {
    text.matches('\n').count()
}
