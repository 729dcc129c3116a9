//! Every relative link in the docs leads to a file, and every anchor to a heading.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::markdown::without_blocks;
use crate::support::repository;

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                pages_in(&path)
            } else {
                vec![path]
            }
        })
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .collect()
}

fn prose(page: &Path) -> String {
    without_blocks(&std::fs::read_to_string(page).unwrap())
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let title = heading.trim_start_matches('#').trim().to_lowercase();
    let kept = title.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
    kept.replace(' ', "-")
}

/// The relative links of a page, each as a file and perhaps an anchor.
fn links(page: &Path) -> Vec<(PathBuf, Option<String>)> {
    let link = Regex::new(r"\]\(([^):#\s]*)(?:#([^)\s]*))?\)").unwrap();
    let target = |link: regex::Captures| {
        let file = match &link[1] {
            "" => page.to_owned(),
            relative => page.with_file_name(relative),
        };
        (file, link.get(2).map(|it| it.as_str().to_owned()))
    };
    link.captures_iter(&prose(page)).map(target).collect()
}

#[test]
fn every_link_and_anchor_resolves() {
    let mut pages = pages_in(&repository("docs"));
    pages.push(repository("README.md"));
    let mut broken = Vec::new();
    for page in &pages {
        for (file, wanted) in links(page) {
            let has_heading = |wanted: &String| {
                (prose(&file).lines()).any(|line| line.starts_with('#') && anchor(line) == *wanted)
            };
            if !file.exists() || !wanted.as_ref().is_none_or(has_heading) {
                let wanted = wanted.unwrap_or_default();
                broken.push(format!("{}: {}#{wanted}", page.display(), file.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_index_lists_every_page() {
    let index = repository("docs/README.md");
    let listed: Vec<_> = links(&index).into_iter().map(|(file, _)| file).collect();
    let mut unlisted = pages_in(&repository("docs"));
    unlisted.retain(|page| *page != index && !listed.contains(page));
    assert_eq!(unlisted, [] as [PathBuf; 0]);
}
