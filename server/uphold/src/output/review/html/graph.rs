//! Draws the callers of a function as a tree that grows to the right.

use maud::{Markup, html};
use uphold_review::report::{Radius, Symbol, Tested};

use crate::output::review::words;
use crate::output::tone::Tone;

const MOST_DEPTH: usize = 3;
const MOST_DIRECT: usize = 8;
const MOST_NODES: usize = 15;

const NODE_WIDTH: usize = 226;
const NODE_HEIGHT: usize = 38;
const COLUMN: usize = NODE_WIDTH + 40;
const ROW: usize = NODE_HEIGHT + 8;
/// How many characters fit on each of a node's two lines.
const NAME_LENGTH: usize = 27;
const PLACE_LENGTH: usize = 31;

pub fn reach(tested: Tested) -> (&'static str, &'static str, Tone) {
    match tested {
        Tested::Yes => ("✓", "a test reaches it", Tone::Good),
        Tested::Unknown => ("?", "not known to be tested", Tone::Plain),
        Tested::No => ("✗", "no test reaches it", Tone::Bad),
    }
}

/// `None` stands for the changed function, and an index for one of its callers.
type Node = Option<usize>;

struct Tree<'a> {
    radius: &'a Radius,
    /// For each caller, the least that is known of it and of those that reach the function through it.
    worst: Vec<Tested>,
    is_drawn: Vec<bool>,
    rows: usize,
    edges: Vec<Markup>,
    nodes: Vec<Markup>,
}

pub fn draw(radius: &Radius) -> Markup {
    let mut worst: Vec<Tested> = radius.callers.iter().map(|caller| caller.tested).collect();
    for (index, caller) in radius.callers.iter().enumerate().rev() {
        if let Some(callee) = caller.through {
            worst[callee] = worst[callee].min(worst[index]);
        }
    }
    let mut tree =
        Tree { radius, is_drawn: choose(radius, &worst), worst, rows: 0, edges: Vec::new(), nodes: Vec::new() };
    tree.place(None, 0);
    let drawn = radius.callers.iter().zip(&tree.is_drawn).filter(|(_, is_drawn)| **is_drawn);
    let depth = drawn.map(|(caller, _)| caller.depth).max().unwrap_or(0);
    let (width, height) = ((depth + 1) * COLUMN + 10, tree.rows * ROW);
    let description = format!("Callers of {}: {}", radius.function.name, words::callers(radius));
    html! {
        svg.graph role="img" aria-label=(description) width=(width) height=(height) viewBox={ "-1 -4 " (width) " " (height) } {
            @for markup in tree.edges.iter().chain(&tree.nodes) { (markup) }
        }
    }
}

/// The callers that there is room for: the nearest, and before all others the ways to those that no test reaches.
fn choose(radius: &Radius, worst: &[Tested]) -> Vec<bool> {
    let callers = &radius.callers;
    let mut order: Vec<usize> = (0..callers.len()).filter(|&index| callers[index].depth <= MOST_DEPTH).collect();
    order.sort_by_key(|&index| (callers[index].depth > 1, worst[index] != Tested::No, index));
    let (mut is_drawn, mut drawn) = (vec![false; callers.len()], 0);
    for index in order {
        is_drawn[index] = callers[index].through.map_or(drawn < MOST_DIRECT, |to| is_drawn[to] && drawn < MOST_NODES);
        drawn += usize::from(is_drawn[index]);
    }
    is_drawn
}

impl Tree<'_> {
    fn callers_of(&self, node: Node) -> Vec<usize> {
        (0..self.is_drawn.len()).filter(|&index| self.radius.callers[index].through == node).collect()
    }

    /// Draws a node beside the middle of its callers, and gives its top.
    fn place(&mut self, node: Node, column: usize) -> usize {
        let (drawn, hidden): (Vec<_>, Vec<_>) = self.callers_of(node).into_iter().partition(|&it| self.is_drawn[it]);
        let hides_untested = hidden.iter().any(|&caller| self.worst[caller] == Tested::No);
        let more = |text: String, x: usize, y: usize| {
            html! { text.faint.bad[hides_untested] x=(x + 6) y=(y + 23) { (text) @if hides_untested { " ✗" } } }
        };
        let hidden = if node.is_some() { hidden.len() } else { self.radius.direct_count - drawn.len() };
        let mut tops: Vec<usize> = drawn.iter().map(|&caller| self.place(Some(caller), column + 1)).collect();
        let (left, right) = (column * COLUMN, (column + 1) * COLUMN);
        if hidden > 0 && !drawn.is_empty() {
            let top = self.next_row();
            self.nodes.push(more(format!("{hidden} more"), right, top));
            tops.push(top);
        }
        let top = tops.first().zip(tops.last()).map_or_else(|| self.next_row(), |(first, last)| (first + last) / 2);
        let (from, middle, bend) = (left + NODE_WIDTH, top + NODE_HEIGHT / 2, (left + NODE_WIDTH + right) / 2);
        self.edges.extend(tops.iter().map(|top| top + NODE_HEIGHT / 2).map(|to| {
            html! { path d=(format!("M{from} {middle}C{bend} {middle} {bend} {to} {right} {to}")) {} }
        }));
        if hidden > 0 && drawn.is_empty() {
            self.nodes.push(more(format!("+{hidden}"), from, top));
        }
        let caller = node.map(|index| &self.radius.callers[index]);
        let (symbol, tested) =
            caller.map_or((&self.radius.function, self.radius.tested), |it| (&it.function, it.tested));
        self.nodes.push(function(symbol, tested, node.is_none(), left, top));
        top
    }

    fn next_row(&mut self) -> usize {
        self.rows += 1;
        (self.rows - 1) * ROW
    }
}

fn function(symbol: &Symbol, tested: Tested, is_changed: bool, left: usize, top: usize) -> Markup {
    let ((sign, meaning, tone), place) = (reach(tested), words::place(symbol));
    html! {
        g.(tone.class()).changed[is_changed] transform={ "translate(" (left) " " (top) ")" } {
            title { (symbol.name) ", " (place) ": " (meaning) }
            rect width=(NODE_WIDTH) height=(NODE_HEIGHT) rx="6" {}
            text.sign x="8" y="16" { (sign) }
            text x="22" y="16" { (end_of(&symbol.name, NAME_LENGTH)) }
            text.faint x="8" y="31" { (end_of(&place, PLACE_LENGTH)) }
        }
    }
}

/// The end of a name or a path says the most.
fn end_of(text: &str, most: usize) -> String {
    match text.chars().count().checked_sub(most) {
        Some(extra @ 1..) => ['…'].into_iter().chain(text.chars().skip(extra + 1)).collect(),
        _ => text.to_owned(),
    }
}
