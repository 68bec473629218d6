//! Runs a task for each row of a file, and stops at the first that fails.

use super::job::Job;
use super::ledger::{Ledger, State};
use super::rows::Row;
use crate::events::{Event, Listener};
use crate::format::Template;
use marlin_engine::{Failed, Result};
use std::path::PathBuf;
use tokio::task::block_in_place;

pub struct RowsRun {
    pub template: Template,
    pub rows: Vec<Row>,
    /// Where the ledger is, or is to be.
    pub folder: PathBuf,
}

impl RowsRun {
    /// Gives the failure of the row at which it stopped.
    pub(crate) async fn carry_out(
        &self,
        job: Job<'_>,
        on_event: Listener<'_>,
    ) -> Result<Option<Failed>> {
        let mut ledger = block_in_place(|| Ledger::open(&self.folder, &self.rows))?;
        on_event(Event::Rows(ledger.tally()));
        for index in ledger.to_do() {
            let Row { line, values } = &self.rows[index];
            let task = self.template.fill(values)?;
            let heading = format!("{}\nThe row in line {line}: ", ledger.tally());
            ledger.note(index, State::Unsure, None)?;
            on_event(Event::Rows(ledger.tally()));
            let outcome = job.run(&task, &heading).await;
            let state = match outcome.failure {
                None if outcome.is_unproved => State::Unproved,
                None => State::Passed,
                Some(_) if outcome.may_have_gone_through => State::Unsure,
                Some(_) => State::Failed,
            };
            ledger.note(
                index,
                state,
                outcome.failure.as_ref().map(Failed::to_string),
            )?;
            on_event(Event::Rows(ledger.tally()));
            if let Some(failed) = outcome.failure {
                let message = format!("the row in line {line}, {}", failed.message);
                return Ok(Some(Failed { message, ..failed }));
            }
        }
        Ok(ledger.tally().shortfall())
    }
}
