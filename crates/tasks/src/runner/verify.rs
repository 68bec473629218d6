//! Polls a list of checks.

use super::calls::Runner;
use super::probe::{Probe, Probed};
use crate::evidence::traffic::Traffic;
use crate::format::{Check, Patience, Subject, Verdict};
use crate::problem::Problem;
use marlin_browser::TabId;
use marlin_engine::{Code, Failed, Reply, Request};
use marlin_snapshot::Page;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// Well within the deadline of one call.
const PROBE_SLICE: Duration = Duration::from_secs(10);
/// Each run of a script is a line in the audit log, so the gaps between them grow from the first to
/// the second.
const SCRIPT_GAPS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));

/// Polls until all the checks hold together, or the longest of their timeouts is over.
pub(crate) async fn verify(
    runner: &Runner,
    checks: &[Check],
    tab: Option<TabId>,
    usual: Patience,
    traffic: &Traffic,
    parting: Option<&Arc<Page>>,
) -> (Probed, Option<Failed>) {
    let patience = checks
        .iter()
        .map(|check| check.patience.unwrap_or(usual).0)
        .max();
    let until = Instant::now() + patience.unwrap_or_default();
    let mut gap = SCRIPT_GAPS.0;
    loop {
        let began = Instant::now();
        let checking = Probe {
            checks: without_scripts(checks),
            until: Some(until.min(began + PROBE_SLICE)),
            traffic: traffic.clone(),
            parting: parting.cloned(),
            ..Probe::default()
        };
        let probed = match judge(runner, checks, tab, checking).await {
            Ok(probed) => probed,
            Err(failure) => return (Probed::default(), Some(failure)),
        };
        let complaints = Verdict::complaints(&probed.verdicts);
        if complaints.is_empty() {
            return (probed, None);
        }
        if Instant::now() >= until || probed.has_failed_for_good() {
            return (probed, Some(runner.failure(Problem::Unmet(complaints))));
        }
        sleep_until(until.min(began + gap)).await;
        gap = SCRIPT_GAPS.1.min(2 * gap);
    }
}

async fn judge(
    runner: &Runner,
    checks: &[Check],
    tab: Option<TabId>,
    checking: Probe,
) -> Result<Probed, Failed> {
    let probed = probe(runner, checking, tab)
        .await
        .map_err(|reply| reply.failure().cloned().expect("it failed"))?;
    let mut plain = probed.verdicts.into_iter();
    let mut verdicts = Vec::new();
    for check in checks {
        match &check.subject {
            Subject::Eval(script) => verdicts.push(judge_script(runner, check, script, tab).await?),
            _ => verdicts.extend(plain.next()),
        }
    }
    Ok(Probed { verdicts, ..probed })
}

pub(crate) async fn probe(
    runner: &Runner,
    mut probe: Probe,
    tab: Option<TabId>,
) -> Result<Probed, Box<Reply>> {
    probe.typed_errors = runner.typed_errors();
    let probed = probe.probed.clone();
    runner.try_aside(Request::beside_page(probe, tab)).await?;
    Ok(std::mem::take(&mut probed.lock()))
}

pub(crate) async fn judge_script(
    runner: &Runner,
    check: &Check,
    script: &str,
    tab: Option<TabId>,
) -> Result<Verdict, Failed> {
    let reply = runner
        .call_tool(
            "evaluate",
            json!({ "expression": script, "tab": tab.map(|tab| tab.0) }),
        )
        .await;
    let found = match reply.failure().cloned() {
        None => Ok(reply.data.unwrap_or_default()),
        // What the script looks for may not be there yet.
        Some(
            failed @ Failed {
                code: Code::ScriptError | Code::Stale,
                ..
            },
        ) => Err(failed.to_string()),
        Some(failure) => return Err(failure),
    };
    Ok(check.judge(found, &|text| runner.scrub(text)))
}

pub(crate) fn without_scripts(checks: &[Check]) -> Vec<Check> {
    checks
        .iter()
        .filter(|check| !matches!(check.subject, Subject::Eval(_)))
        .cloned()
        .collect()
}
