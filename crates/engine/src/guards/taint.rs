//! Where an agent's script may live on, in a document or in storage.
//!
//! Script can make documents in more ways than can be listed. So it taints its whole site, and
//! there every document counts as reached unless it is proved clean: its server sent it, at a
//! moment when no reached document was alive.

use marlin_browser::{Document, TabId};
use marlin_snapshot::DocumentId;
use sha2::{Digest, Sha256};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(crate) struct Taints(HashMap<String, Taint>);

#[derive(Default)]
struct Taint {
    clean: HashSet<DocumentId>,
    /// Digests of what the site had stored before the first script. A restart loses them.
    baseline: HashSet<[u8; 32]>,
    /// A document has found something in storage that is not in the baseline.
    storage_changed: bool,
    /// Their session storage was in the script's reach.
    tabs: HashSet<TabId>,
    /// The last script ran without the owner's leave, since the site was nothing to the owner then.
    is_unasked: bool,
}

fn digest(item: &String) -> [u8; 32] {
    Sha256::digest(item).into()
}

impl Taints {
    /// For the sites that had script in an earlier run.
    pub fn new(sites: Vec<String>) -> Self {
        Self(
            sites
                .into_iter()
                .map(|site| (site, Taint::default()))
                .collect(),
        )
    }

    pub fn has(&self, site: &str) -> bool {
        self.0.contains_key(site)
    }

    /// `alive` are all documents of the site. `stored` counts only if this is its first script.
    pub fn script_runs(
        &mut self,
        site: &str,
        alive: &[Document],
        stored: &[String],
        is_unasked: bool,
    ) {
        let first = || Taint {
            baseline: stored.iter().map(digest).collect(),
            ..Taint::default()
        };
        let taint = self.0.entry(site.to_owned()).or_insert_with(first);
        taint.clean.clear();
        taint.tabs.extend(alive.iter().map(|document| document.tab));
        taint.is_unasked = is_unasked;
    }

    /// Judges a new document among those of its site. Returns whether script may reach it.
    pub fn arrived(
        &mut self,
        site: &str,
        new: &Document,
        is_served: bool,
        alive: &[Document],
        stored: &[String],
    ) -> bool {
        let Some(taint) = self.0.get_mut(site) else {
            return false;
        };
        taint.storage_changed |= !stored
            .iter()
            .all(|item| taint.baseline.contains(&digest(item)));
        taint
            .clean
            .retain(|clean| alive.iter().any(|document| document.id == *clean));
        let is_alone = alive
            .iter()
            .all(|other| other.id == new.id || taint.clean.contains(&other.id));
        let has_clean_maker = is_served
            || new
                .parent
                .is_some_and(|parent| taint.clean.contains(&parent));
        if is_alone && has_clean_maker {
            taint.clean.insert(new.id);
            return false;
        }
        taint.clean.clear();
        taint.tabs.extend(alive.iter().map(|document| document.tab));
        true
    }

    pub fn note_storage_change(&mut self, site: &str) {
        self.0
            .entry(site.to_owned())
            .and_modify(|taint| taint.storage_changed = true);
    }

    pub fn is_reached(&self, site: &str, document: &Document) -> bool {
        self.0
            .get(site)
            .is_some_and(|taint| !taint.clean.contains(&document.id))
    }

    pub fn is_unasked(&self, site: &str) -> bool {
        self.0.get(site).is_some_and(|taint| taint.is_unasked)
    }

    pub fn has_changed_storage(&self, site: &str) -> bool {
        self.0.get(site).is_some_and(|taint| taint.storage_changed)
    }

    pub fn had_before(&self, site: &str, items: &[String]) -> bool {
        self.0.get(site).is_none_or(|taint| {
            items
                .iter()
                .all(|item| taint.baseline.contains(&digest(item)))
        })
    }

    pub fn tabs_of(&self, site: &str) -> Vec<TabId> {
        self.0
            .get(site)
            .into_iter()
            .flat_map(|taint| taint.tabs.clone())
            .collect()
    }

    pub fn forget_tab(&mut self, tab: TabId) {
        for taint in self.0.values_mut() {
            taint.tabs.retain(|&other| other != tab);
        }
    }

    pub fn lift(&mut self, site: &str) {
        self.0.remove(site);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const SITE: &str = "shop.example";

    fn document(id: DocumentId) -> Document {
        Document {
            id,
            ..Document::default()
        }
    }

    #[test]
    fn a_served_document_is_clean_once_the_scripted_ones_have_gone() {
        let mut taints = Taints::default();
        taints.script_runs(SITE, &[document(1)], &["cookie a=1".into()], false);
        assert!(taints.arrived(SITE, &document(2), true, &[document(1), document(2)], &[]));
        assert!(taints.arrived(SITE, &document(3), false, &[document(3)], &[]));
        assert!(!taints.arrived(
            SITE,
            &document(4),
            true,
            &[document(4)],
            &["cookie a=1".into()]
        ));
        assert!(!taints.has_changed_storage(SITE));
        taints.arrived(
            SITE,
            &document(5),
            true,
            &[document(5)],
            &["cookie a=2".into()],
        );
        assert!(taints.has_changed_storage(SITE));
    }

    proptest! {
        /// The model: script spreads to every document that lives beside one that has it, and to
        /// any that no server sent.
        #[test]
        fn no_document_that_script_can_reach_is_clean(steps in prop::collection::vec((0..4u8, any::<prop::sample::Index>()), 1..30)) {
            let mut taints = Taints::default();
            let mut alive = vec![document(0)];
            let mut has_script = HashSet::from([0]);
            taints.script_runs(SITE, &alive, &[], false);
            for (id, (step, place)) in (1..).zip(steps) {
                match step {
                    0 if !alive.is_empty() => drop(alive.remove(place.index(alive.len()))),
                    1 if !alive.is_empty() => {
                        has_script.insert(place.get(&alive).id);
                        taints.script_runs(SITE, &alive, &[], false);
                    }
                    _ => {
                        alive.push(document(id));
                        has_script.extend((step == 2).then_some(id));
                        taints.arrived(SITE, &document(id), step != 2, &alive, &[]);
                    }
                }
                if alive.iter().any(|document| has_script.contains(&document.id)) {
                    has_script.extend(alive.iter().map(|document| document.id));
                    prop_assert!(alive.iter().all(|document| taints.is_reached(SITE, document)));
                }
            }
        }
    }
}
