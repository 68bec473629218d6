//! A run as one HTML page, which has no script and loads nothing.

use super::result::RunResult;
use base64::prelude::{BASE64_STANDARD, Engine};
use marlin_engine::text::counted;
use marlin_tasks::{IN_DOUBT, Remark, StepReport, Verdict};
use std::path::{Path, PathBuf};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 }
h2 { font-size: 1.1rem; margin-top: 2rem }
small { color: light-dark(#566677, #95a6b8) }
details { padding: .5rem 0; border-bottom: 1px solid #8884 }
summary { cursor: pointer }
ul { padding-left: 1rem; list-style: none }
pre { padding: .75rem; border-radius: 8px; background: #8882; font-size: 13px; white-space: pre-wrap }
img { max-width: 100%; border: 1px solid #8884; border-radius: 8px }
.passed { color: light-dark(#137a43, #62d695) }
.failed { color: light-dark(#c22a2a, #ff8d85) }
.unsure { color: light-dark(#8a5a00, #f0c060) }
</style>
"#;

/// Texts go only between tags, never into an attribute.
fn element(tag: &str, text: &str) -> String {
    let name = tag.split(' ').next().unwrap_or_default();
    match text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
    {
        text if text.is_empty() => text,
        text => format!("<{tag}>{text}</{name}>"),
    }
}

fn mark(ok: bool) -> &'static str {
    if ok {
        "<b class=passed>passed</b>"
    } else {
        "<b class=failed>failed</b>"
    }
}

fn picture(folder: &Path, name: Option<&PathBuf>) -> String {
    let png = name.and_then(|name| std::fs::read(folder.join(name)).ok());
    png.map(|png| {
        format!(
            "<img alt=\"The page\" src=\"data:image/png;base64,{}\">",
            BASE64_STANDARD.encode(png)
        )
    })
    .unwrap_or_default()
}

fn checks(verdicts: &[Verdict]) -> String {
    let item = |verdict: &Verdict| {
        format!(
            "<li>{} {} {}",
            mark(verdict.holds),
            element("code", &verdict.check),
            element("small", &verdict.found)
        )
    };
    format!("<ul>{}</ul>", verdicts.iter().map(item).collect::<String>())
}

fn step(report: &StepReport, folder: &Path) -> String {
    let StepReport {
        step,
        action,
        ok,
        failure,
        retried,
        reply,
        events,
        ms,
        ..
    } = report;
    let title = if *step == 0 {
        format!("Start: {action}")
    } else {
        format!("{step}. {action}")
    };
    let open = if *ok { "" } else { " open" };
    let state = match report {
        StepReport {
            may_have_taken_effect: true,
            ..
        } => element("b class=unsure", IN_DOUBT),
        StepReport { unproved: true, .. } => element("b class=unsure", "unproved"),
        _ => mark(*ok).into(),
    };
    [
        format!(
            "<details{open}><summary>{state} {} <small>{ms} ms</small></summary>",
            element("span", &title)
        ),
        retried
            .iter()
            .map(|reason| element("p", &format!("Tried again after {reason}")))
            .collect(),
        element("p class=failed", failure.as_deref().unwrap_or_default()),
        checks(&report.checks),
        element("pre", reply),
        element("pre", &events.join("\n")),
        picture(folder, report.screenshot.as_ref()),
        "</details>\n".into(),
    ]
    .concat()
}

fn remark(remark: &Remark) -> String {
    match remark {
        Remark::Call { text } => element("pre", text),
        Remark::Result { text, ok: false } | Remark::Failure { text } => {
            element("p class=failed", text)
        }
        Remark::Result { text, .. } | Remark::Notice { text } => {
            format!("<p>{}", element("small", text))
        }
        Remark::Owner { text } | Remark::Text { text } => element("p", text),
    }
}

pub fn page(record: &RunResult, folder: &Path) -> String {
    let RunResult {
        id,
        goal,
        started,
        ms,
        ending,
        steps,
        steps_in_task,
        agent,
        ..
    } = record;
    let section = |title: &str, content: String| {
        if content.is_empty() {
            content
        } else {
            format!("<h2>{title}</h2>{content}\n")
        }
    };
    let skipped = match steps_in_task - steps.last().map_or(0, |last| last.step) {
        0 => String::new(),
        left => element("p", &format!("{} did not run.", counted(left, "more step"))),
    };
    [
        HEAD.into(),
        element(
            "title",
            &format!("{id} {}", if ending.ok { "passed" } else { "failed" }),
        ),
        format!("<h1>{} {}</h1>", element("span", id), mark(ending.ok)),
        format!(
            "<small>{}, {:.1} s</small>",
            started.strftime("%Y-%m-%d %H:%M:%S UTC"),
            *ms as f64 / 1000.0
        ),
        element("p", goal),
        element(
            "p class=failed",
            ending.failure.as_deref().unwrap_or_default(),
        ),
        element("p class=unsure", &record.doubt().unwrap_or_default()),
        element(
            "p class=unsure",
            &match record.unproved() {
                Some(what) if ending.ok => format!("It passed, but {what}."),
                _ => String::new(),
            },
        ),
        section(
            "Steps",
            steps
                .iter()
                .map(|report| step(report, folder))
                .chain([skipped])
                .collect(),
        ),
        section("The built-in agent", agent.iter().map(remark).collect()),
        section(
            "Done when",
            if ending.done_when.is_empty() {
                "<p>Not checked.".into()
            } else {
                checks(&ending.done_when)
            },
        ),
        section(
            "The page at the failure",
            picture(folder, ending.screenshot.as_ref())
                + &element("pre", ending.page.as_deref().unwrap_or_default()),
        ),
    ]
    .concat()
}
