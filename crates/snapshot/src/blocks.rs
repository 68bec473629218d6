//! Spares the outline of a large page those of its blocks that have only moved.
//!
//! A block is a small subtree of a large element. One that no patch has touched is sealed: its inside is left out of
//! the tree, and what was worked out for it before stands in. Whatever would need to look inside breaks the seals, and
//! the outline is then written whole.

use crate::capture::Row;
use crate::context::LARGEST_ROW;
use crate::controls::{Reading, Tally};
use crate::dom::Dom;
use crate::sight::Sight;
use crate::style::Display;
use crate::{Declared, FrameFacts, Line, Page, Rect, role};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// A control's context then never reaches out of its block.
const LARGEST_BLOCK: usize = LARGEST_ROW;
const SLACK: f32 = 0.5;

/// What an outline leaves for the next one. It covers the top document.
#[derive(Default)]
pub(crate) struct Blocks {
    by_node: HashMap<i32, Block>,
    /// For each line, as it was before namesakes were counted.
    needs_context: Vec<bool>,
    marks: Marks,
}

/// The facts that can change a line while no row changes.
type Marks = ([HashSet<i32>; 3], HashMap<i32, Declared>);

pub(crate) struct Block {
    stamp: u64,
    bounds: Rect,
    sight: Sight,
    pub tally: Tally,
    setting: Setting,
    lines: Range<usize>,
}

/// All that reaches a block from the elements around it.
struct Setting {
    /// How much of it is not clipped away, measured from its own corner.
    in_reach: [Rect; 2],
    is_transparent: bool,
    is_laid_out: bool,
    parent_listens: bool,
}

/// The lines that were written for each block that stands alone.
pub(crate) type Spans = HashMap<usize, Range<usize>>;

fn marks(facts: &FrameFacts) -> Marks {
    ([&facts.passwords, &facts.mixed, &facts.unfolded].map(Clone::clone), facts.declared.clone())
}

fn is_large(size: usize) -> bool {
    size > LARGEST_BLOCK
}

impl Blocks {
    pub fn hold_for(&self, facts: &FrameFacts) -> bool {
        !self.by_node.is_empty() && self.marks == marks(facts)
    }

    /// The block that can stand in for a row and all under it.
    pub fn seal_for(&self, row: &Row, parent: &Row, viewport: Rect) -> Option<&Block> {
        let is_block = row.size > 1 && is_large(parent.size as usize);
        let block = is_block.then(|| self.by_node.get(&row.id))?.filter(|block| block.stamp == row.stamp)?;
        let now = row.layout.map(|layout| layout.bounds).unwrap_or_default();
        let is_off_screen = block.sight_at(now).extent().intersection(viewport).is_empty();
        (is_off_screen && block.bounds.moved(block.bounds, now).is_near(now, SLACK)).then_some(block)
    }

    /// `lines` must not have had their namesakes counted yet.
    pub fn of(reading: &Reading, lines: &[Line], spans: &Spans) -> Self {
        let dom = &reading.dom;
        let tied = tied_blocks(dom);
        let block = |index: usize| {
            let (node, sight) = (&dom.nodes[index], reading.sights[index]);
            let stamp = Some(dom.row(index).stamp).filter(|&stamp| stamp > 0 && !tied.contains(&index))?;
            let lines = if sight.visible { spans.get(&index)?.clone() } else { 0..0 };
            let (tally, setting) = (reading.tallies[index], Setting::of(reading, index));
            Some((node.id, Block { stamp, bounds: node.bounds, sight, tally, setting, lines }))
        };
        Self {
            by_node: sealable(reading).filter_map(block).collect(),
            needs_context: lines.iter().map(|line| line.meaning.needs_context).collect(),
            marks: marks(dom.facts),
        }
    }
}

impl Block {
    pub fn sight_at(&self, now: Rect) -> Sight {
        let [area, content] = [self.sight.area, self.sight.content].map(|part| part.moved(self.bounds, now));
        Sight { area, content, on_screen: false, ..self.sight }
    }

    /// Its lines in the page that it was taken from, at their new place.
    pub fn lines_at(&self, earlier: &Page, now: Rect, in_overlay: bool) -> impl Iterator<Item = Line> {
        self.lines.clone().map(move |index| {
            let mut line = earlier.lines[index].clone();
            line.meaning.needs_context = earlier.blocks.needs_context[index];
            Line { bounds: line.bounds.moved(self.bounds, now), on_screen: false, in_overlay, ..line }
        })
    }
}

impl Setting {
    fn of(reading: &Reading, index: usize) -> Self {
        let (dom, extent) = (&reading.dom, reading.sights[index].extent());
        let (parent, around) = (dom.nodes[index].parent, reading.inherited[dom.nodes[index].parent]);
        let in_reach = around.reachable().map(|clip| Some(clip.intersection(extent)).filter(|part| !part.is_empty()));
        Self {
            in_reach: in_reach.map(|part| part.map_or_else(Rect::default, |part| part.moved(extent, Rect::default()))),
            is_transparent: around.transparent,
            is_laid_out: dom.nodes[index].laid_out,
            parent_listens: reading.listens(parent),
        }
    }

    fn agrees(&self, other: &Self) -> bool {
        let flags = |setting: &Self| [setting.is_transparent, setting.is_laid_out, setting.parent_listens];
        flags(self) == flags(other) && (0..2).all(|clip| self.in_reach[clip].is_near(other.in_reach[clip], SLACK))
    }
}

impl Dom<'_> {
    pub fn is_block(&self, node: usize) -> bool {
        (2..=LARGEST_BLOCK).contains(&self.size(node)) && is_large(self.size(self.nodes[node].parent))
    }
}

impl Reading<'_> {
    /// Whether a block's lines stand for themselves. They do not if they run on from the text before, take a label
    /// from it, or hold a frame or a layer.
    pub fn stands_alone(&self, block: usize, lines: &[Line]) -> bool {
        self.dom.nodes[block].style.display == Display::Block
            && !role::is_cell(self.roles[block])
            && lines.first().is_none_or(|line| !role::is_gauge(line.meaning.role))
            && lines.iter().all(|line| line.meaning.role != "iframe" && !role::is_layer(line.meaning.role))
    }

    /// Asked once the lines are written: whether nothing that was left out has turned out to matter.
    pub fn seals_hold(&self) -> bool {
        let dom = &self.dom;
        let sealed: Vec<_> = (0..dom.nodes.len()).filter(|&node| dom.nodes[node].seal.is_some()).collect();
        let fits =
            |&node: &usize| dom.nodes[node].seal.is_some_and(|seal| seal.setting.agrees(&Setting::of(self, node)));
        let references = dom.references.borrow();
        let ids: HashSet<_> = references.iter().map(|(_, id)| id.as_str()).collect();
        let hides_one = |&node: &usize| dom.values_under(node, "id").any(|id| ids.contains(id));
        let has_seals = |&node: &usize| dom.descendants(node).any(|inner| dom.nodes[inner].seal.is_some());
        sealable(self).filter(fits).eq(sealed.iter().copied())
            && (ids.is_empty() || !sealed.iter().any(hides_one))
            && !ids.iter().flat_map(|id| dom.with_id(id)).any(has_seals)
    }
}

/// The blocks of which no element around them reads the content.
fn sealable(reading: &Reading) -> impl Iterator<Item = usize> {
    let (dom, mut next) = (&reading.dom, 0);
    let reads_content = |node: usize| {
        let is_region = |role| role::is_layer(role) || role == "scrollable";
        reading.controls[node].is_some_and(|control| !is_region(control.role))
            || role::is_widget(reading.roles[node])
            || matches!(reading.roles[node], "heading" | "img")
            || dom.nodes[node].tag == "label"
    };
    let outermost = std::iter::from_fn(move || {
        let node = Some(next).filter(|&node| node < dom.nodes.len())?;
        next = if is_large(dom.size(node)) && !reads_content(node) { node + 1 } else { dom.nodes[node].end };
        Some(node)
    });
    outermost.filter(|&node| dom.is_block(node))
}

/// The blocks with a reference by id that leads out of them, into them or nowhere.
fn tied_blocks(dom: &Dom) -> HashSet<usize> {
    let block_of = |node: usize| {
        let small = [node].into_iter().chain(dom.ancestors(node)).take_while(|&above| !is_large(dom.size(above)));
        small.last().unwrap_or(node)
    };
    let mut sources = HashMap::<_, HashSet<_>>::new();
    let references = dom.references.borrow();
    for (from, id) in references.iter() {
        sources.entry(id).or_default().insert(block_of(*from));
    }
    let mut tied = HashSet::new();
    for (id, sources) in sources {
        let targets: HashSet<_> = dom.with_id(id).iter().map(|&target| block_of(target)).collect();
        if sources.len() > 1 || sources != targets {
            let within = targets.into_iter().flat_map(|target| target..dom.nodes[target].end);
            tied.extend(within.filter(|&node| dom.is_block(node)).chain(sources));
        }
    }
    tied
}
