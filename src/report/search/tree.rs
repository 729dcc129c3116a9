//! Lays the candidates out as a family tree: a line for each generation, below its parent.

use serde::Serialize;

use crate::results::{Generation, Search};

const COLUMN_WIDTH: usize = 38;
const LINE_HEIGHT: usize = 58;
/// Room for the numbers of the generations.
const LEFT: usize = 46;
const TOP: usize = 20;

#[derive(Serialize)]
pub struct Tree {
    width: usize,
    height: usize,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    number: usize,
    y: usize,
    /// Where the winner of the line above stands.
    parent: Option<Point>,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Serialize)]
struct Point {
    x: usize,
    y: usize,
}

#[derive(Serialize)]
struct Node {
    id: usize,
    x: usize,
    fate: Fate,
    /// Whether it is the parent, which plays again.
    is_parent: bool,
}

/// What became of a candidate in one generation.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Fate {
    Won,
    /// Dropped after a later stage than the first.
    Late,
    Early,
    Refused,
}

impl Tree {
    pub fn of(search: &Search) -> Self {
        let (mut lines, mut parent) = (Vec::new(), None);
        for (number, generation) in search.generations.iter().enumerate() {
            let y = TOP + number * LINE_HEIGHT;
            let nodes = nodes(search, number, generation);
            let winner = nodes.iter().find(|node| node.fate == Fate::Won);
            let next_parent = winner.map(|node| Point { x: node.x, y });
            lines.push(Line {
                number,
                y,
                parent,
                nodes,
            });
            parent = next_parent;
        }
        let columns = lines.iter().map(|line| line.nodes.len()).max().unwrap_or(0);
        Self {
            width: LEFT + columns.max(8) * COLUMN_WIDTH - COLUMN_WIDTH / 2,
            height: 2 * TOP + lines.len().saturating_sub(1) * LINE_HEIGHT,
            lines,
        }
    }
}

fn nodes(search: &Search, number: usize, generation: &Generation) -> Vec<Node> {
    let members = (search.candidates.iter())
        .filter(|it| it.generation == number || generation.entrants.contains(&it.id));
    let mut nodes = Vec::new();
    for (column, candidate) in members.enumerate() {
        let fate = if generation.winner == Some(candidate.id) {
            Fate::Won
        } else if candidate.refused.is_some() {
            Fate::Refused
        } else if generation.stages_of(candidate.id).count() > 1 {
            Fate::Late
        } else {
            Fate::Early
        };
        nodes.push(Node {
            id: candidate.id,
            x: LEFT + column * COLUMN_WIDTH,
            fate,
            is_parent: candidate.generation != number,
        });
    }
    nodes
}
