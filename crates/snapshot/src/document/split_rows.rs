//! The order in which a document is read. A grid with pinned columns has several elements for each
//! row, far apart in the markup, and they are read as one.

use crate::document::controls::Analysis;
use crate::document::dom::Step;
use crate::document::role;
use foldhash::HashMap;

impl Analysis<'_> {
    /// Enters and leaves all that is read under `root`.
    pub fn read(&self, root: usize) -> impl Iterator<Item = Step> {
        let mut rests = self.rests_of_rows(root);
        let mut moved: Vec<_> = rests.values().flatten().copied().collect();
        moved.sort_unstable();
        let is_in_place = move |node| self.is_read(node) && moved.binary_search(&node).is_err();
        self.dom.walk(root, is_in_place).flat_map(move |step| {
            let rests = match step {
                Step::Leave(row) if self.roles[row] == "row" => rests.remove(&row),
                _ => None,
            };
            let content = move |rest| {
                let steps = self.dom.walk(rest, move |node| self.is_read(node));
                steps.filter(move |(Step::Enter(node) | Step::Leave(node))| *node != rest)
            };
            rests.into_iter().flatten().flat_map(content).chain([step])
        })
    }

    /// For the first part of each split row, the others.
    fn rests_of_rows(&self, root: usize) -> HashMap<usize, Vec<usize>> {
        let dom = &self.dom;
        let is_grid = |&node: &usize| dom.has(node, "role") && role::is_table(dom, node);
        let mut firsts = HashMap::default();
        let mut rests = HashMap::<_, Vec<_>>::default();
        for row in dom.descendants(root) {
            if self.roles[row] == "row"
                && let Some(number) = dom.filled(row, "aria-rowindex")
                && self.is_read(row)
            {
                let grid = dom.ancestors(row).find(is_grid);
                let first = *firsts.entry((grid, number)).or_insert(row);
                let [one, other] = [first, row].map(|part| &dom.nodes[part]);
                let is_beside = (one.bounds.top - other.bounds.top).abs() < 2.0;
                if one.parent != other.parent && one.end <= row && is_beside {
                    rests.entry(first).or_default().push(row);
                }
            }
        }
        rests
    }
}
