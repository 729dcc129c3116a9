//! Joins the page's style, scripts and data into one HTML document.

use std::io::{self, Write};
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use sha2::{Digest, Sha256};

use super::Data;
use crate::games::Registry;

pub const THEME: &str = include_str!("assets/theme.css");
const STYLES: [&str; 3] = [
    THEME,
    include_str!("assets/page.css"),
    include_str!("assets/parts.css"),
];

/// Each after those that it imports. The games' scripts follow them, and `MAIN` comes last.
const MODULES: &[&str] = &[
    include_str!("assets/dom.js"),
    include_str!("assets/format.js"),
    include_str!("assets/route.js"),
    include_str!("assets/memory.js"),
    include_str!("assets/data.js"),
    include_str!("assets/registry.js"),
    include_str!("assets/widgets.js"),
    include_str!("assets/metrics.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/attempts.js"),
    include_str!("assets/replay.js"),
    include_str!("assets/evidence.js"),
    include_str!("assets/kept.js"),
    include_str!("assets/verdicts.js"),
    include_str!("assets/gate.js"),
    include_str!("assets/pairs.js"),
    include_str!("assets/tags.js"),
    include_str!("assets/overall.js"),
    include_str!("assets/opponents.js"),
    include_str!("assets/levels.js"),
    include_str!("assets/mistakes.js"),
    include_str!("assets/overview.js"),
    include_str!("assets/episodes.js"),
    include_str!("assets/exhibit.js"),
    include_str!("assets/experiments.js"),
    include_str!("assets/leaderboard.js"),
];
const MAIN: &str = include_str!("assets/main.js");

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
%3Crect width='16' height='16' rx='4' fill='%233558d6'/%3E%3Ccircle cx='5.5' cy='10.5' r='2.5' fill='%23fff'/%3E\
%3Ccircle cx='10.5' cy='5.5' r='2.5' fill='%23fff'/%3E%3C/svg%3E";

/// Code for the page, with the hash by which its policy allows that code and no other.
struct Inline {
    text: String,
    hash: String,
}

static STYLE: LazyLock<Inline> = LazyLock::new(|| {
    let games = Registry::drawings().into_iter().map(|it| it.style);
    Inline::new(STYLES.into_iter().chain(games).flat_map(str::lines))
});

static SCRIPT: LazyLock<Inline> = LazyLock::new(|| {
    let mut lines: Vec<&str> = MODULES.iter().copied().flat_map(unlinked).collect();
    for drawing in Registry::drawings() {
        // In a block, so that one game's names cannot clash with another's.
        lines.push("{");
        lines.extend(drawing.scripts.iter().copied().flat_map(unlinked));
        lines.push("}");
    }
    Inline::new(lines.into_iter().chain(unlinked(MAIN)))
});

impl Inline {
    /// Browsers hash the text with Unix line ends, whatever a checkout has made of them.
    fn new<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let text = lines.collect::<Vec<_>>().join("\n");
        let hash = BASE64_STANDARD.encode(Sha256::digest(&text));
        Self { text, hash }
    }
}

/// A module's lines for one shared scope. Each of its imports stands on a line of its own.
fn unlinked(module: &str) -> impl Iterator<Item = &str> {
    let kept = module.lines().filter(|line| !line.starts_with("import "));
    kept.map(|line| line.strip_prefix("export ").unwrap_or(line))
}

/// JSON with no `<` in it, so that no text can end or confuse its `<script>` element.
struct WithoutTags;

impl Formatter for WithoutTags {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        for (index, piece) in text.split('<').enumerate() {
            if index > 0 {
                out.write_all(b"\\u003c")?;
            }
            out.write_all(piece.as_bytes())?;
        }
        Ok(())
    }

    fn write_raw_fragment<W: ?Sized + Write>(&mut self, out: &mut W, json: &str) -> io::Result<()> {
        // In JSON a `<` can only stand inside a string.
        self.write_string_fragment(out, json)
    }
}

pub fn write(data: &Data<'_>, title: &str, out: &mut dyn Write) -> io::Result<()> {
    let connect = match data {
        Data::File { .. } => "'none'",
        Data::Server { .. } => "'self'",
    };
    write!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
         script-src 'sha256-{}'; style-src 'sha256-{}'; img-src data:; connect-src {connect}; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{} · evalrun</title>\n<link rel=\"icon\" href=\"{ICON}\">\n<style>{}</style>\n\
         </head>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n\
         <script type=\"application/json\" id=\"data\">",
        SCRIPT.hash,
        STYLE.hash,
        title.replace('&', "&amp;").replace('<', "&lt;"),
        STYLE.text,
    )?;
    // The serializer writes a few bytes at a time, which is slow through a `dyn Write`.
    let mut buffer = io::BufWriter::with_capacity(1 << 16, &mut *out);
    data.serialize(&mut Serializer::with_formatter(&mut buffer, WithoutTags))?;
    buffer.flush()?;
    drop(buffer);
    write!(
        out,
        "</script>\n<script type=\"module\">{}</script>\n</body>\n</html>\n",
        SCRIPT.text
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_open_or_close_an_element() {
        let hostile = "</title></script><!--<script>";
        let mut page = Vec::new();
        write(&Data::Server { home: hostile }, hostile, &mut page).unwrap();
        let page = String::from_utf8(page).unwrap();
        let count = |tag| page.matches(tag).count();
        let counts = ["<script", "</script", "</title", "</style", "<!--"].map(count);
        assert_eq!(counts, [2, 2, 1, 1, 0]);
        let (_, data) = page.split_once("id=\"data\">").unwrap();
        let data: serde_json::Value =
            serde_json::from_str(data.split('<').next().unwrap()).unwrap();
        assert_eq!(data["home"], hostile);
    }
}
