//! The owner's list of what agents have just done.

use crate::Engine;
use crate::call::Call;
use marlin_browser::TabId;
use marlin_snapshot::text::cut;
use serde::Serialize;

const DEEDS_KEPT: usize = 60;

/// One call of an agent's. It holds no typed text.
#[derive(Debug, Clone, Serialize)]
pub struct Deed {
    pub number: u64,
    /// Unix time in seconds.
    pub time: i64,
    pub agent: String,
    pub tool: &'static str,
    pub tab: Option<TabId>,
    /// The element's role and name, or else the site.
    pub target: String,
    /// Where the element is, as shares of the viewport's width and height.
    pub at: Option<[f32; 2]>,
    pub failure: Option<&'static str>,
}

impl Call<'_> {
    /// Adds the call to the owner's list of what agents do.
    pub fn report_deed(&self, failure: Option<&'static str>) {
        // A task's searches and checks are parts of its steps.
        if self.only_reads && !crate::catalog::has(self.tool) {
            return;
        }
        let latest = self.tab_id.and_then(|tab| self.agents().tabs.get(&tab)?.latest.clone());
        let at = self.target.as_ref().and_then(|(line, viewport)| {
            // The action may have scrolled to the element, or removed it.
            let now = latest.as_ref().and_then(|page| Some((page.lines_of(line.node).next()?.1.bounds, page.viewport)));
            let (bounds, viewport) = now.unwrap_or((line.bounds, *viewport));
            let share = bounds.projected(viewport, marlin_snapshot::Rect::new(0.0, 0.0, 1.0, 1.0));
            Some([share.left.midpoint(share.right), share.top.midpoint(share.bottom)])
                .filter(|at| at.iter().all(|share| (0.0..=1.0).contains(share)))
        });
        let target =
            self.target.as_ref().map(|(line, _)| line.meaning.to_string()).or(self.origin.clone()).unwrap_or_default();
        let failure = failure.or(self.effects.failed_step);
        self.engine.add_deed(Deed { at, failure, ..Deed::new(self.agent(), self.tool, self.tab_id, &target) });
    }
}

impl Deed {
    fn new(agent: &str, tool: &'static str, tab: Option<TabId>, target: &str) -> Self {
        let time = jiff::Timestamp::now().as_second();
        let target = cut(target, 120).to_owned();
        Self { number: 0, time, agent: agent.to_owned(), tool, tab, target, at: None, failure: None }
    }
}

impl Engine {
    /// Lists a failure that was no single call's, such as that of a step's checks.
    pub(crate) fn report_failure(
        &self,
        agent: &str,
        tool: &'static str,
        tab: Option<TabId>,
        target: &str,
        code: &'static str,
    ) {
        self.add_deed(Deed { failure: Some(code), ..Deed::new(agent, tool, tab, target) });
    }

    fn add_deed(&self, deed: Deed) {
        let mut deeds = self.deeds.lock();
        let number = deeds.back().map_or(1, |last| last.number + 1);
        if deeds.len() == DEEDS_KEPT {
            deeds.pop_front();
        }
        deeds.push_back(Deed { number, ..deed });
        self.tell_owner();
    }
}
