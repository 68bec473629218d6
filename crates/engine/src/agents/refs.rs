//! Refs: which element each one stands for, and what it meant to each agent that saw it.

use crate::reply::{Failure, Ref, Result};
use marlin_browser::TabId;
use marlin_snapshot::{Line, Meaning, NodeKey, Page, Scene};
use parking_lot::Mutex;
use std::collections::{HashMap, HashSet};

/// Refs of elements that have gone are swept once a tab has this many, or twice what the last sweep
/// kept.
const FIRST_SWEEP: usize = 1000;
const MOST_READERS: usize = 16;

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
        self.readers
            .iter()
            .find(|reader| reader.agent == agent)
            .or(self.readers.last())
    }

    fn show(&mut self, agent: &str, saw: &Meaning) -> &mut Reader {
        let earlier = self
            .readers
            .extract_if(.., |reader| reader.agent == agent)
            .next();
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

/// No ref is ever given to a second element, and none is acted on once its element means something
/// else.
pub(crate) struct Refs(Mutex<Book>);

struct Book {
    next: u64,
    entries: HashMap<Ref, Entry>,
    tabs: HashMap<TabId, TabRefs>,
}

impl Refs {
    pub fn new(next: u64) -> Self {
        Self(Mutex::new(Book {
            next,
            entries: HashMap::new(),
            tabs: HashMap::new(),
        }))
    }

    /// No ref has had this number yet.
    pub fn next_number(&self) -> u64 {
        self.0.lock().next
    }

    /// The ref for a line that an agent is about to read. Refs are made only then, which keeps them
    /// short.
    pub fn show(&self, agent: &str, tab: TabId, line: &Line) -> Ref {
        let Book {
            next,
            entries,
            tabs,
        } = &mut *self.0.lock();
        let reference = *tabs
            .entry(tab)
            .or_default()
            .by_node
            .entry(line.node)
            .or_insert_with(|| {
                *next += 1;
                Ref(*next - 1)
            });
        let entry = entries.entry(reference).or_insert(Entry {
            tab,
            node: line.node,
            readers: Vec::new(),
        });
        entry.show(agent, &line.meaning);
        reference
    }

    /// A ref's element with what it meant when the agent last saw it, and nothing else.
    pub fn seen(&self, agent: &str, reference: Ref) -> Option<Line> {
        let book = self.0.lock();
        let entry = book.entries.get(&reference)?;
        Some(Line {
            node: entry.node,
            meaning: entry.reader(agent)?.saw.clone(),
            ..Line::default()
        })
    }

    pub fn known(&self, tab: TabId, node: NodeKey) -> Option<Ref> {
        self.0.lock().tabs.get(&tab)?.by_node.get(&node).copied()
    }

    pub fn place_of(&self, reference: Ref) -> Result<(TabId, NodeKey)> {
        let book = self.0.lock();
        match book.entries.get(&reference) {
            Some(entry) => Ok((entry.tab, entry.node)),
            None if (1..book.next).contains(&reference.0) => Err(Failure::Gone {
                reference,
                was: None,
            }),
            None => Err(Failure::UnknownRef(reference)),
        }
    }

    /// The index of a ref's line, if the element is still there and still means what it did to this
    /// agent.
    pub fn verify(&self, agent: &str, reference: Ref, page: &Page) -> Result<usize> {
        let mut book = self.0.lock();
        let entry = book.entries.get_mut(&reference).ok_or(Failure::Gone {
            reference,
            was: None,
        })?;
        let Reader {
            saw, was_warned, ..
        } = entry.reader(agent).expect("a ref is made by showing it");
        // A label that ticks would never stand still long enough, so the repeat of a refused call
        // goes through.
        let holds = |line: &Line| {
            line.meaning.same_as(saw) || *was_warned && line.meaning.same_but_for_digits(saw)
        };
        if let Some((index, line)) = page.lines_of(entry.node).find(|(_, line)| holds(line)) {
            entry.show(agent, &line.meaning).was_warned = false;
            return Ok(index);
        }
        let was = Box::new(saw.clone());
        let Some((_, line)) = page.lines_of(entry.node).next() else {
            return Err(Failure::Gone {
                reference,
                was: Some(was),
            });
        };
        entry.show(agent, &line.meaning).was_warned = line.meaning.same_but_for_digits(&was);
        Err(Failure::Changed {
            reference,
            was,
            now: Box::new(line.meaning.clone()),
        })
    }

    /// Forgets the refs of elements that have gone, if the tab has many.
    pub fn sweep(&self, tab: TabId, scene: &Scene) {
        let Book { entries, tabs, .. } = &mut *self.0.lock();
        let Some(refs) = tabs.get_mut(&tab) else {
            return;
        };
        if refs.by_node.len() <= FIRST_SWEEP.max(2 * refs.kept) {
            return;
        }
        let attached: HashSet<_> = scene.attached_nodes().collect();
        let is_there = |node: &NodeKey| {
            attached.contains(node)
                || node.is_tool()
                    && scene
                        .frames
                        .iter()
                        .any(|frame| frame.document == node.document)
        };
        for (_, reference) in refs.by_node.extract_if(|node, _| !is_there(node)) {
            entries.remove(&reference);
        }
        refs.kept = refs.by_node.len();
    }

    pub fn forget_tab(&self, tab: TabId) {
        let Book { entries, tabs, .. } = &mut *self.0.lock();
        for reference in tabs
            .remove(&tab)
            .into_iter()
            .flat_map(|refs| refs.by_node.into_values())
        {
            entries.remove(&reference);
        }
    }

    pub fn forget_tabs(&self) {
        let mut book = self.0.lock();
        book.entries.clear();
        book.tabs.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reply::Code;

    fn button(name: &str) -> Line {
        Line {
            meaning: Meaning {
                role: "button",
                name: name.into(),
                ..Meaning::default()
            },
            ..Line::default()
        }
    }

    fn verify(refs: &Refs, agent: &str, name: &str) -> std::result::Result<usize, Code> {
        refs.verify(agent, Ref(1), &Page::from_iter([button(name)]))
            .map_err(|failure| failure.code())
    }

    #[test]
    fn each_agent_is_held_to_what_it_saw_itself() {
        let refs = Refs::new(1);
        assert_eq!(refs.show("kit", TabId(1), &button("Follow")), Ref(1));
        assert_eq!(refs.show("ash", TabId(1), &button("Unfollow")), Ref(1));
        assert_eq!(verify(&refs, "ash", "Unfollow"), Ok(0));
        assert_eq!(verify(&refs, "kit", "Unfollow"), Err(Code::Stale));
        assert_eq!(verify(&refs, "kit", "Unfollow"), Ok(0));
    }

    #[test]
    fn a_label_that_ticks_is_refused_once() {
        let refs = Refs::new(1);
        refs.show("kit", TabId(1), &button("Resend in 9"));
        assert_eq!(verify(&refs, "kit", "Resend in 8"), Err(Code::Stale));
        assert_eq!(verify(&refs, "kit", "Resend in 7"), Ok(0));
    }

    #[test]
    fn a_ref_of_a_closed_tab_is_stale_and_is_not_given_out_again() {
        let refs = Refs::new(1);
        refs.show("kit", TabId(1), &button("Pay"));
        refs.forget_tab(TabId(1));
        assert_eq!(
            [1, 2].map(|number| refs.place_of(Ref(number)).unwrap_err().code()),
            [Code::Stale, Code::UnknownRef]
        );
        assert_eq!(refs.show("kit", TabId(2), &button("Pay")), Ref(2));
    }
}
