//! Scrolls through a dataset and turns its pages, until it ends or a limit is reached.

use super::next;
use crate::extraction::{Job, Turn};
use crate::pipeline::InputContext;
use crate::reply::{Code, Failure};
use marlin_browser::{Click, Motion, Unsettled};
use marlin_policy::Intent;
use marlin_snapshot::text::{count, counted, quote_up_to};
use marlin_snapshot::{Dataset, Row, Wanted};
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

pub(super) const RESUME: &str = r#"extract {"resume": true}"#;

/// Of the call's time, this much is kept for writing the file.
const RESERVE: Duration = Duration::from_secs(8);
/// No click is begun with less time than this, so that none is cut in half.
const CLICK_TIME: Duration = Duration::from_secs(3);
/// How long rows are waited for when nothing shows that they are on their way.
const PATIENCE: Duration = Duration::from_secs(2);
/// After so many pages in a row that equal the one before, the control is taken to lead nowhere.
const MOST_DOUBTED_PAGES: usize = 3;
const TO_THE_END: f64 = 1e9;

pub(super) struct Limits {
    /// Of the whole job.
    pub rows: Option<usize>,
    /// The characters that the rows may take, if they go into the reply.
    pub room: Option<usize>,
}

pub(super) enum Stop {
    LastRow,
    NoControl,
    Disabled,
    NoNewRows,
    FirstPage,
    /// The page no longer has the dataset.
    Lost,
    MaxRows,
    ReplyFull,
    OutOfTime,
    Failed(Failure),
}

impl Stop {
    /// Whether there is nothing to go on with.
    pub fn is_end(&self) -> bool {
        matches!(
            self,
            Self::LastRow | Self::Disabled | Self::FirstPage | Self::NoControl
        )
    }

    pub fn describe(&self, job: &Job) -> String {
        let next = quote_up_to(job.next.as_deref().unwrap_or_default(), 60);
        match self {
            Self::LastRow => "that is all on this page".into(),
            Self::NoControl if job.is_numbered => format!("the pager shows no {next} after that"),
            Self::NoControl if job.turns == 0 => {
                format!(
                    "no control is named {next}, so only this page was read; for a pager of numbers, give next \"2\""
                )
            }
            Self::NoControl => format!("the last page has no {next}"),
            Self::Disabled => format!("{next} is disabled on the last page"),
            Self::NoNewRows => format!("stopped because {next} brought no new rows"),
            Self::FirstPage => format!("{next} then led to the first page's rows again"),
            Self::Lost => "stopped because the page no longer shows such rows".into(),
            Self::MaxRows => "stopped at maxRows".into(),
            Self::ReplyFull => "stopped because no more fit in a reply".into(),
            Self::OutOfTime => "stopped because the call's time is up".into(),
            Self::Failed(_) => "stopped by that failure".into(),
        }
    }
}

/// Why the reading does not go on: `?` passes on a stop as well as a failure.
type Step<T = ()> = std::result::Result<T, Stop>;

impl<E: Into<Failure>> From<E> for Stop {
    fn from(failure: E) -> Self {
        Self::Failed(failure.into())
    }
}

pub(super) struct Reader<'r, 'c> {
    cx: &'r mut InputContext<'c>,
    job: &'r mut Job,
    limits: Limits,
    /// As the page last held it.
    dataset: Option<Dataset>,
    /// The page's, once it has looked.
    pub title: Option<String>,
    /// The characters that the sheet's rows take.
    used: usize,
    /// Where the pane stood before the call.
    origin: Option<i64>,
    /// The status with which the server refused the last page.
    refusal: Option<u16>,
}

impl<'r, 'c> Reader<'r, 'c> {
    /// `dataset` is what a new job has found.
    pub fn new(
        cx: &'r mut InputContext<'c>,
        job: &'r mut Job,
        limits: Limits,
        dataset: Option<Dataset>,
    ) -> Self {
        Self {
            cx,
            job,
            limits,
            dataset,
            title: None,
            used: 0,
            origin: None,
            refusal: None,
        }
    }

    /// A failure is a stop too, since the rows so far are still to be given.
    pub async fn read(&mut self) -> Stop {
        let deadline = self.cx.guard.deadline() - RESERVE;
        match timeout_at(deadline, self.read_pages()).await {
            Ok(Ok(stop) | Err(stop)) => stop,
            Err(_) => Stop::OutOfTime,
        }
    }

    async fn read_pages(&mut self) -> Step<Stop> {
        if self.dataset.is_none() && self.job.clicked_at.is_none() {
            self.return_to_place().await?;
        }
        // An earlier call's click that has brought nothing by now is made again.
        let mut may_repeat = self.job.clicked_at.is_some();
        loop {
            let mut has_turned = true;
            if self.job.clicked_at.is_some() {
                has_turned = self.take_turned_page().await?;
            }
            if self.job.is_at_new_page {
                self.take_top().await?;
            }
            self.write()?;
            // The click may only have made the pane longer.
            let before = self.job.rows;
            self.scroll_to_end().await?;
            if !has_turned && self.job.rows == before && !may_repeat {
                // The rows may still come, and must then not be clicked past.
                self.job.clicked_at = Some(self.cx.tab.url().to_string());
                return Ok(Stop::NoNewRows);
            }
            may_repeat = false;
            let Some(name) = self.job.next.clone() else {
                if let Some(origin) = self.origin {
                    self.scroll_by(Some((origin - self.job.trail.scrolled) as f64))
                        .await?;
                }
                return Ok(Stop::LastRow);
            };
            self.click(&name).await?;
        }
    }

    fn rows(&self) -> &[Row] {
        self.dataset.as_ref().map_or(&[], |dataset| &dataset.rows)
    }

    async fn look(&mut self) -> Step {
        let wanted = Wanted::Again(self.job.source.clone());
        let (dataset, title) = self.cx.observer.dataset(self.cx.tab, wanted).await?;
        self.dataset = dataset;
        self.title = Some(title);
        self.drop_control_row();
        Ok(())
    }

    /// The control for more rows may stand in the list as its last.
    fn drop_control_row(&mut self) {
        if let Some((dataset, name)) = self.dataset.as_mut().zip(self.job.next.as_ref()) {
            dataset.rows.pop_if(|row| {
                let text: String = row.fields.iter().map(|field| &*field.text).collect();
                next::is_named(&text, name)
            });
        }
    }

    /// Queues some of the rows that the page holds, and takes all of them as seen.
    fn take(&mut self, new: impl IntoIterator<Item = usize>) {
        let Some(Dataset {
            columns,
            rows,
            source,
            ..
        }) = &self.dataset
        else {
            return;
        };
        let scrubber = self.cx.observer.scrubber(self.cx.tab);
        let new = new.into_iter().map(|index| &rows[index]);
        let records = self.job.sheet.records(columns, new, &scrubber);
        self.job.waiting.extend(records);
        self.job.trail.restart(rows);
        self.job.source = source.clone();
    }

    /// Moves the queued rows into the sheet, as far as the limits allow.
    fn write(&mut self) -> Step {
        let Job {
            sheet,
            waiting,
            rows,
            ..
        } = &mut *self.job;
        let header = sheet.header_length();
        let mut ended = Ok(());
        while let Some(record) = waiting.front() {
            self.used += sheet.length_of(record);
            let is_full = self
                .limits
                .room
                .is_some_and(|room| header + self.used > room);
            if self.limits.rows.is_some_and(|most| *rows >= most) {
                ended = Err(Stop::MaxRows);
                break;
            } else if is_full && sheet.rows() > 0 {
                ended = Err(Stop::ReplyFull);
                break;
            }
            sheet.push(record).map_err(|error| Failure::Other {
                code: Code::File,
                message: format!("the rows cannot be written among the captures: {error}"),
            })?;
            waiting.pop_front();
            *rows += 1;
        }
        let progress = format!(
            "... it has read {}; {RESUME} goes on",
            counted(*rows, "row")
        );
        self.cx.reply.set_progress(Some(progress));
        ended
    }

    /// By pixels, or down by a screen. Gives where the pane stood, unless it has not moved.
    async fn scroll_by(&mut self, pixels: Option<f64>) -> Step<Option<i64>> {
        let movable = self.dataset.as_ref().filter(|dataset| !dataset.is_fixed);
        let Some(node) = movable.and_then(|dataset| Some(dataset.rows.last()?.node)) else {
            return Ok(None);
        };
        let motion = Motion {
            across: false,
            sign: pixels.map_or(1.0, f64::signum),
            amount: pixels.map(f64::abs),
        };
        self.cx.action.begin_again().await;
        let Some(scrolled) = self.cx.tab.scroller().scroll_pane(node, motion).await? else {
            self.job.trail.scrolled = 0;
            return Ok(None);
        };
        self.job.trail.scrolled = scrolled.at;
        Ok(Some(scrolled.from).filter(|&from| from != scrolled.at))
    }

    async fn settle_and_look(&mut self) -> Step<Unsettled> {
        let unsettled = self.cx.action.settle_fully(false).await?;
        self.look().await?;
        Ok(unsettled)
    }

    /// Looks until the rows are ready, while the page shows that it is at work and a little longer.
    async fn wait_until(&mut self, is_ready: impl Fn(&Self) -> bool) -> Step {
        let mut limit = Instant::now() + PATIENCE;
        let mut has_waited = false;
        while !is_ready(self) && Instant::now() < limit {
            if std::mem::replace(&mut has_waited, true) {
                self.cx.tab.changes().next_change(PATIENCE / 8).await;
            }
            if is_loading(&self.cx.action.settle_fully(true).await?) {
                limit = Instant::now() + PATIENCE;
            }
            self.look().await?;
        }
        Ok(())
    }

    /// A later call goes on only among the rows at which the last one stopped.
    async fn return_to_place(&mut self) -> Step {
        self.look().await?;
        if self.job.is_at_new_page {
            return Ok(());
        }
        let place = self.job.trail.place();
        self.scroll_by(Some(0.0)).await?;
        if self
            .scroll_by(Some((place - self.job.trail.scrolled) as f64))
            .await?
            .is_some()
        {
            self.settle_and_look().await?;
        }
        self.wait_until(|reader| reader.job.trail.is_in(reader.rows()))
            .await?;
        if !self.job.trail.is_in(self.rows()) {
            return Err(Stop::Failed(Failure::Other {
                code: Code::Stale,
                message: "the page no longer shows the last row that was read; go back to it, or start again without resume".into(),
            }));
        }
        self.take_scrolled();
        Ok(())
    }

    async fn take_top(&mut self) -> Step {
        self.drop_control_row();
        let from = self.scroll_by(Some(-TO_THE_END)).await?;
        self.origin
            .get_or_insert(from.unwrap_or(self.job.trail.scrolled));
        if from.is_some() {
            let number = |reader: &Self| reader.rows().first().and_then(|row| row.number);
            let before = number(self).filter(|&number| number > self.rows().len());
            self.settle_and_look().await?;
            if before.is_some() && self.job.turns == 0 {
                self.wait_until(|reader| number(reader) != before).await?;
            }
        }
        // Of recycled rows, it shows only now that they have been read.
        match self
            .dataset
            .as_ref()
            .map(|dataset| self.job.trail.begin_page(&dataset.rows))
        {
            None => return Err(Stop::Lost),
            Some(Turn::FirstPage) => return Err(Stop::FirstPage),
            Some(Turn::Repeated) => return Err(Stop::NoNewRows),
            Some(_) => {}
        }
        self.accept_doubted();
        self.take(0..self.rows().len());
        self.job.is_at_new_page = false;
        Ok(())
    }

    /// Gives whether any row was new.
    fn take_scrolled(&mut self) -> bool {
        let (start, follows) = self.job.trail.first_new(self.rows());
        let has_new = start < self.rows().len();
        if has_new {
            self.job.trail.gaps += usize::from(!follows);
            self.take(start..self.rows().len());
        }
        has_new
    }

    /// Whether the grid says that it has rows after the last one here.
    fn promises_more(&self) -> bool {
        let declared = self
            .dataset
            .as_ref()
            .and_then(|dataset| dataset.declared_rows);
        let last = self.rows().last().and_then(|row| row.number);
        declared
            .zip(last)
            .is_some_and(|(declared, last)| last < declared)
    }

    /// How far the last row is from the first in view, so that it is still drawn after the step.
    fn stride(&self) -> Option<f64> {
        let rows = self.rows();
        let first = rows.iter().find(|row| row.on_screen);
        let first = first.or(rows.get(rows.len() / 4))?;
        let last = rows.last()?;
        let distance = last.top - first.top - last.height;
        (distance > last.height).then_some(distance.into())
    }

    async fn scroll_to_end(&mut self) -> Step {
        let mut stride = self.stride();
        while self.scroll_by(stride).await?.is_some() {
            let is_busy = is_loading(&self.settle_and_look().await?);
            let is_ready = |reader: &Self| {
                let (start, follows) = reader.job.trail.first_new(reader.rows());
                let new = &reader.rows()[start..];
                // A grid may draw its rows before it has their values.
                follows && new.last().map_or(!is_busy, |last| !last.is_blank())
            };
            self.wait_until(is_ready).await?;
            if self.dataset.is_none() {
                return Err(Stop::Lost);
            }
            let has_new = self.take_scrolled();
            self.write()?;
            stride = self.stride().filter(|_| has_new);
            let is_past = self
                .rows()
                .last()
                .is_some_and(|last| last.top + last.height < 0.0);
            if !has_new && is_past {
                break;
            }
        }
        if self.job.next.is_none() && self.promises_more() && self.job.trail.scrolled > 0 {
            self.wait_until(|reader| !reader.promises_more()).await?;
            self.take_scrolled();
        }
        self.write()
    }

    async fn click(&mut self, name: &str) -> Step {
        let tab = self.cx.tab;
        self.cx.tabs.wait_for_owner(tab, self.cx.reply).await?;
        self.cx.action.begin_again().await;
        let page = self.cx.observer.look(tab).await?;
        self.job.is_numbered |= next::is_page_number(&page, name);
        let found = if self.job.is_numbered {
            next::find_page(&page, name, self.rows().last())
        } else {
            next::find(&page, name, self.rows().last())
        };
        let control = match found {
            None => Err(Stop::NoControl),
            Some(line) if line.is("disabled") || line.looks == "disabled" => Err(Stop::Disabled),
            Some(line) => Ok(line),
        };
        // A pager that has come to its end at another address has really moved.
        if control.is_err() && self.job.has_moved {
            self.accept_doubted();
            self.write()?;
        }
        let control = control?;
        if self.limits.rows.is_some_and(|most| self.job.rows >= most) {
            return Err(Stop::MaxRows);
        }
        if Instant::now() + CLICK_TIME + RESERVE > self.cx.guard.deadline() {
            return Err(Stop::OutOfTime);
        }
        // There, the pipeline decides what is done in place of a click.
        if self.cx.observer.is_wallet(tab) {
            return Err(Stop::Failed(Failure::Other {
                code: Code::Refused,
                message: "extract clicks nothing on a wallet's page; use click".into(),
            }));
        }
        self.cx.allow(&Intent::Click, control).await?;
        self.cx.guard.spend_approvals();
        self.job.clicked_at = Some(tab.url().to_string());
        let clicked = tab.mouse().click(control.node, &Click::default()).await;
        if matches!(clicked, Err(marlin_browser::Error::Obstructed { .. })) {
            self.job.clicked_at = None;
        } else {
            self.job.turns += 1;
        }
        Ok(clicked?)
    }

    fn accept_doubted(&mut self) {
        self.job.waiting.extend(self.job.doubted.drain(..));
        self.job.doubted_pages = 0;
    }

    /// Gives whether the click has changed the rows.
    async fn take_turned_page(&mut self) -> Step<bool> {
        self.settle_and_look().await?;
        // Fewer rows than before may be a notice that the next ones are loading.
        let filled = self.rows().iter().filter(|row| !row.is_blank()).count();
        if filled < self.job.trail.len() {
            while is_loading(&self.cx.action.settle_fully(true).await?) && filled <= 1 {
                self.cx.action.settle_step().await?;
            }
            self.look().await?;
        }
        let turn = |reader: &Self| reader.job.trail.after_click(reader.rows());
        let is_ready = |reader: &Self| {
            !reader.rows().iter().all(Row::is_blank)
                && !matches!(turn(reader), Turn::Nothing | Turn::Repeated)
        };
        self.wait_until(is_ready).await?;
        let answer = self.cx.action.document_exchange();
        self.refusal = answer
            .and_then(|answer| answer.status)
            .filter(|&status| status >= 400);
        if self.rows().is_empty() {
            return Err(Stop::Lost);
        }
        // The click may have scrolled.
        self.scroll_by(Some(0.0)).await?;
        let turn = turn(self);
        let address = self.cx.tab.url().to_string();
        self.job.has_moved = self.job.clicked_at.take() != Some(address);
        if self.job.is_numbered && !matches!(turn, Turn::Nothing) {
            let following = self.job.next.take();
            self.job.next = following.and_then(|name| next::counted_on(&name, 1));
        }
        match turn {
            Turn::Nothing => return Ok(false),
            Turn::Added(new) => {
                self.job.doubted.clear();
                self.job.doubted_pages = 0;
                self.take(new);
            }
            Turn::NewPage | Turn::FirstPage => {
                self.job.is_at_new_page = true;
            }
            Turn::Repeated => {
                let queued = self.job.waiting.len();
                self.take(0..self.rows().len());
                self.job.doubted.extend(self.job.waiting.drain(queued..));
                self.job.doubted_pages += 1;
                return Ok(self.job.doubted_pages < MOST_DOUBTED_PAGES);
            }
        }
        Ok(true)
    }

    /// What is missing, or may be.
    pub fn remarks(&self, stop: &Stop) -> Vec<String> {
        let Job {
            trail,
            rows,
            doubted_pages,
            ..
        } = &*self.job;
        let mut remarks = Vec::new();
        if let Some(status) = self.refusal {
            remarks.push(format!(
                "the server answered the last click with HTTP {status}"
            ));
        }
        if trail.gaps > 0 {
            let places = counted(trail.gaps, "place");
            remarks.push(format!(
                "rows may be missing in {places}, where the page drew none"
            ));
        }
        if *doubted_pages > 0 {
            let pages = counted(*doubted_pages, "page");
            remarks.push(format!(
                "left out {pages} with just the rows of the page before"
            ));
        }
        let Some(dataset) = &self.dataset else {
            return remarks;
        };
        if let Some(declared) = dataset
            .declared_rows
            .filter(|declared| declared > rows && stop.is_end())
        {
            remarks.push(format!(
                "the page says that there are {} rows",
                count(declared)
            ));
        }
        if dataset.undrawn_columns > 0 {
            let columns = counted(dataset.undrawn_columns, "more column");
            remarks.push(format!(
                "the grid has {columns} than it draws; emulate a larger width"
            ));
        }
        if dataset.has_guessed_header {
            remarks.push("the first card looks like a header, so it names the columns".into());
        }
        if !dataset.footer.is_empty() {
            let footer = self.cx.quote(&dataset.footer.join(" | "), 200);
            remarks.push(format!("the table's footer is left out: {footer}"));
        }
        remarks
    }
}

fn is_loading(unsettled: &Unsettled) -> bool {
    unsettled.is_loading
        || unsettled
            .requests
            .iter()
            .any(|request| !request.is_streaming())
}
