//! Polls a list of checks.

use super::check::{Check, Patience, Subject, Verdict};
use super::probe::{Probe, Probed};
use super::runner::{Failed, failure_in};
use super::traffic::Traffic;
use super::{Problem, Runner};
use crate::Reply;
use crate::pipeline::Request;
use marlin_browser::TabId;
use serde_json::json;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// Well within the deadline of one call.
const PROBE_SLICE: Duration = Duration::from_secs(10);
/// Each run of a script is a line in the audit log, so the gaps between them grow from the first to the second.
const SCRIPT_GAPS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));

impl Runner {
    /// Polls until all the checks hold together, or the longest of their timeouts is over.
    pub(super) async fn verify(
        &self,
        checks: &[Check],
        tab: Option<TabId>,
        usual: Patience,
        traffic: &Traffic,
    ) -> (Probed, Option<Failed>) {
        let patience = checks.iter().map(|check| check.patience.unwrap_or(usual).0).max();
        let until = Instant::now() + patience.unwrap_or_default();
        let mut gap = SCRIPT_GAPS.0;
        loop {
            let began = Instant::now();
            let probed = match self.judge(checks, tab, until.min(began + PROBE_SLICE), traffic).await {
                Ok(probed) => probed,
                Err(failure) => return (Probed::default(), Some(failure)),
            };
            let complaints = Verdict::complaints(&probed.verdicts);
            if complaints.is_empty() {
                return (probed, None);
            }
            if Instant::now() >= until {
                return (probed, Some(self.failure(Problem::Unmet(complaints))));
            }
            sleep_until(until.min(began + gap)).await;
            gap = SCRIPT_GAPS.1.min(2 * gap);
        }
    }

    async fn judge(
        &self,
        checks: &[Check],
        tab: Option<TabId>,
        until: Instant,
        traffic: &Traffic,
    ) -> Result<Probed, Failed> {
        let probe =
            Probe { checks: without_scripts(checks), until: Some(until), traffic: traffic.clone(), ..Probe::default() };
        let probed = self.probe(probe, tab).await.map_err(|reply| failure_in(&reply).expect("it failed"))?;
        let mut plain = probed.verdicts.into_iter();
        let mut verdicts = Vec::new();
        for check in checks {
            match &check.subject {
                Subject::Eval(script) => verdicts.push(self.judge_script(check, script, tab).await?),
                _ => verdicts.extend(plain.next()),
            }
        }
        Ok(Probed { verdicts, ..probed })
    }

    pub(super) async fn probe(&self, probe: Probe, tab: Option<TabId>) -> Result<Probed, Box<Reply>> {
        let probed = probe.probed.clone();
        let reply = self.set_events_aside(self.call(&Request::new((probe, tab))).await);
        if reply.code.is_none() { Ok(std::mem::take(&mut probed.lock())) } else { Err(reply.into()) }
    }

    pub(super) async fn judge_script(
        &self,
        check: &Check,
        script: &str,
        tab: Option<TabId>,
    ) -> Result<Verdict, Failed> {
        let reply = self.tool("evaluate", json!({ "expression": script, "tab": tab.map(|tab| tab.0) })).await;
        let found = match failure_in(&reply) {
            None => Ok(reply.data.unwrap_or_default()),
            // What the script looks for may not be there yet.
            Some(("script_error" | "stale", text)) => Err(text),
            Some(failure) => return Err(failure),
        };
        Ok(check.judge(found, &|text| self.scrub(text)))
    }
}

pub(super) fn without_scripts(checks: &[Check]) -> Vec<Check> {
    checks.iter().filter(|check| !matches!(check.subject, Subject::Eval(_))).cloned().collect()
}
