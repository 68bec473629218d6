//! The owner's list of what agents have just done.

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
        let deeds = &mut self.engine.deeds.lock();
        let (number, time) = (deeds.back().map_or(1, |last| last.number + 1), jiff::Timestamp::now().as_second());
        if deeds.len() == DEEDS_KEPT {
            deeds.pop_front();
        }
        let target = cut(&target, 120).to_owned();
        deeds.push_back(Deed {
            number,
            time,
            agent: self.agent().to_owned(),
            tool: self.tool,
            tab: self.tab_id,
            target,
            at,
            failure,
        });
        self.engine.tell_owner();
    }
}
