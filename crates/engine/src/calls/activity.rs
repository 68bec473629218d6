//! The owner's list of what agents have just done.

use super::record::CallRecord;
use crate::reply::Code;
use crate::wakeups::Wakeups;
use marlin_browser::TabId;
use marlin_snapshot::Rect;
use marlin_snapshot::text::cut;
use parking_lot::Mutex;
use serde::Serialize;
use std::collections::VecDeque;
use std::sync::Arc;

const ENTRIES_KEPT: usize = 60;

/// One call of an agent's. It holds no typed text.
#[derive(Debug, Clone, Serialize)]
pub struct ActivityEntry {
    number: u64,
    /// Unix time in seconds.
    time: i64,
    agent: String,
    tool: &'static str,
    tab: Option<TabId>,
    /// The element's role and name, or else the site.
    target: String,
    /// Where the element is, as shares of the viewport's width and height.
    at: Option<[f32; 2]>,
    failure: Option<Code>,
}

pub(crate) struct Activity {
    wakeups: Arc<Wakeups>,
    entries: Mutex<VecDeque<ActivityEntry>>,
}

impl Activity {
    pub fn new(wakeups: Arc<Wakeups>) -> Self {
        Self {
            wakeups,
            entries: Mutex::default(),
        }
    }

    pub fn entries(&self) -> Vec<ActivityEntry> {
        self.entries.lock().iter().cloned().collect()
    }

    pub fn add(&self, record: &CallRecord) {
        let element = record
            .target
            .as_ref()
            .map(|(line, _)| line.meaning.to_string());
        self.add_as(
            record,
            &element.or(record.origin.clone()).unwrap_or_default(),
        );
    }

    /// `target` stands for an element that was named and never found.
    pub fn add_as(&self, record: &CallRecord, target: &str) {
        let mut entries = self.entries.lock();
        let number = entries.back().map_or(1, |last| last.number + 1);
        if entries.len() == ENTRIES_KEPT {
            entries.pop_front();
        }
        entries.push_back(ActivityEntry {
            number,
            time: jiff::Timestamp::now().as_second(),
            agent: record.agent.clone(),
            tool: record.tool,
            tab: record.tab,
            target: cut(target, 120).to_owned(),
            at: position_of_target(record),
            failure: record.failure,
        });
        self.wakeups.notify_owner();
    }
}

fn position_of_target(record: &CallRecord) -> Option<[f32; 2]> {
    let (line, viewport) = record.target.as_ref()?;
    // The action may have scrolled to the element, or removed it.
    let now = record
        .after
        .page
        .as_ref()
        .and_then(|page| Some((page.lines_of(line.node).next()?.1.bounds, page.viewport)));
    let (bounds, viewport) = now.unwrap_or((line.bounds, *viewport));
    let share = bounds.projected(viewport, Rect::new(0.0, 0.0, 1.0, 1.0));
    let middle = [
        share.left.midpoint(share.right),
        share.top.midpoint(share.bottom),
    ];
    middle
        .iter()
        .all(|share| (0.0..=1.0).contains(share))
        .then_some(middle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_keeps_the_newest_and_none_of_their_arguments() {
        let activity = Activity::new(Arc::default());
        let record = CallRecord {
            arguments: serde_json::json!({ "text": "hunter22" }),
            failure: Some(Code::NoMatch),
            ..CallRecord::new("kit", "type")
        };
        for _ in 0..ENTRIES_KEPT + 5 {
            activity.add(&record);
        }
        let entries = serde_json::to_value(activity.entries()).unwrap();
        assert_eq!(
            (&entries[0]["number"], &entries[0]["failure"]),
            (&6.into(), &"no_match".into())
        );
        assert!(!entries.to_string().contains("hunter22"));
    }
}
