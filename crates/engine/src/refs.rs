//! Refs: which element each one stands for, and what it meant to each agent that saw it.

use crate::{Failure, Result};
use marlin_browser::TabId;
use marlin_snapshot::{Line, Meaning, NodeKey, Page, Scene};
use std::collections::{HashMap, HashSet};
use std::fmt;

/// Refs of elements that have gone are swept once a tab has this many, or twice what the last sweep kept.
const FIRST_SWEEP: usize = 1000;
const MOST_READERS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ref(pub(crate) u64);

impl fmt::Display for Ref {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "e{}", self.0)
    }
}

struct Reader {
    agent: String,
    saw: Meaning,
    /// Its last call was refused because some digits had changed.
    was_warned: bool,
}

struct Entry {
    tab: TabId,
    node: NodeKey,
    /// The latest comes last.
    readers: Vec<Reader>,
}

impl Entry {
    /// An agent that was handed a ref by another is held to what that one saw.
    fn reader(&self, agent: &str) -> Option<&Reader> {
        self.readers.iter().find(|reader| reader.agent == agent).or(self.readers.last())
    }

    fn show(&mut self, agent: &str, saw: &Meaning) -> &mut Reader {
        let earlier = self.readers.extract_if(.., |reader| reader.agent == agent).next();
        if self.readers.len() == MOST_READERS {
            self.readers.remove(0);
        }
        self.readers.push_mut(Reader {
            agent: agent.to_owned(),
            saw: saw.clone(),
            was_warned: earlier.is_some_and(|reader| reader.was_warned),
        })
    }
}

#[derive(Default)]
struct TabRefs {
    by_node: HashMap<NodeKey, Ref>,
    kept: usize,
}

pub(crate) struct RefBook {
    pub next: u64,
    entries: HashMap<Ref, Entry>,
    tabs: HashMap<TabId, TabRefs>,
}

impl RefBook {
    pub fn new(next: u64) -> Self {
        Self { next, entries: HashMap::new(), tabs: HashMap::new() }
    }

    /// The ref for a line that an agent is about to read. Refs are made only then, which keeps them short.
    pub fn show(&mut self, agent: &str, tab: TabId, line: &Line) -> Ref {
        let reference = *self.tabs.entry(tab).or_default().by_node.entry(line.node).or_insert_with(|| {
            self.next += 1;
            Ref(self.next - 1)
        });
        let entry = self.entries.entry(reference).or_insert(Entry { tab, node: line.node, readers: Vec::new() });
        entry.show(agent, &line.meaning);
        reference
    }

    /// What an element meant when the agent last saw it.
    pub fn seen(&self, agent: &str, reference: Ref) -> Option<Meaning> {
        Some(self.entries.get(&reference)?.reader(agent)?.saw.clone())
    }

    pub fn known(&self, tab: TabId, node: NodeKey) -> Option<Ref> {
        self.tabs.get(&tab)?.by_node.get(&node).copied()
    }

    pub fn place_of(&self, reference: Ref) -> Result<(TabId, NodeKey)> {
        match self.entries.get(&reference) {
            Some(entry) => Ok((entry.tab, entry.node)),
            None if (1..self.next).contains(&reference.0) => Err(Failure::Gone { reference, was: None }),
            None => Err(Failure::UnknownRef(reference)),
        }
    }

    /// The index of a ref's line, if the element is still there and still means what it did to this agent.
    pub fn verify(&mut self, agent: &str, reference: Ref, page: &Page) -> Result<usize> {
        let entry = self.entries.get_mut(&reference).ok_or(Failure::Gone { reference, was: None })?;
        let Reader { saw, was_warned, .. } = entry.reader(agent).expect("a ref is made by showing it");
        // A label that ticks would never stand still long enough, so the repeat of a refused call goes through.
        let holds = |line: &Line| line.meaning.same_as(saw) || *was_warned && line.meaning.same_but_for_digits(saw);
        if let Some((index, line)) = page.lines_of(entry.node).find(|(_, line)| holds(line)) {
            entry.show(agent, &line.meaning).was_warned = false;
            return Ok(index);
        }
        let was = Box::new(saw.clone());
        let Some((_, line)) = page.lines_of(entry.node).next() else {
            return Err(Failure::Gone { reference, was: Some(was) });
        };
        entry.show(agent, &line.meaning).was_warned = line.meaning.same_but_for_digits(&was);
        Err(Failure::Changed { reference, was, now: Box::new(line.meaning.clone()) })
    }

    pub fn sweep(&mut self, tab: TabId, scene: &Scene) {
        let Some(refs) = self.tabs.get_mut(&tab).filter(|refs| refs.by_node.len() > FIRST_SWEEP.max(2 * refs.kept))
        else {
            return;
        };
        let attached: HashSet<_> = scene.attached_nodes().collect();
        for (_, reference) in refs.by_node.extract_if(|node, _| !attached.contains(node)) {
            self.entries.remove(&reference);
        }
        refs.kept = refs.by_node.len();
    }

    pub fn forget_tab(&mut self, tab: TabId) {
        for reference in self.tabs.remove(&tab).into_iter().flat_map(|refs| refs.by_node.into_values()) {
            self.entries.remove(&reference);
        }
    }
}
