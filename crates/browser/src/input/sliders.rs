//! Moves a slider or a stepper to a value with keys or the pointer. Applications take a value when
//! such a move ends, and may never hear of one that script has set.

use crate::error::{Error, Result};
use crate::input::dispatch::dispatch;
use crate::input::entry::{Mismatch, Strictness, Typed};
use crate::input::keys::Chord;
use crate::input::mouse::{Click, Mouse};
use crate::input::typist::Typist;
use crate::page::api::{EnteredField, NextFrames, ReadBack, SetPicked};
use crate::page::types::{Field, FieldKind, Point};

/// The key that should raise the value, and the one that should lower it.
type Keys = [&'static str; 2];
const ACROSS: Keys = ["ArrowRight", "ArrowLeft"];
const UPRIGHT: Keys = ["ArrowUp", "ArrowDown"];
const PAGES: Keys = ["PageUp", "PageDown"];

/// More steps than this are first shortened by page keys, and then by a jump.
const FEW_STEPS: f64 = 30.0;
const MOST_STEPS: f64 = 2000.0;
/// How often an estimate is corrected.
const ROUNDS: usize = 8;
/// In pixels: the first move of a drag, from which the scale is learnt.
const TRIAL_MOVE: f64 = 24.0;

/// A pair of keys, and what the first of them adds to the value.
#[derive(Clone, Copy)]
struct Stride {
    keys: Keys,
    size: f64,
}

pub(super) struct Slide<'s> {
    typist: Typist<'s>,
    mouse: Mouse<'s>,
    field: &'s Field,
    wanted: f64,
    now: f64,
}

impl<'s> Slide<'s> {
    pub async fn run(
        typist: Typist<'s>,
        mouse: Mouse<'s>,
        field: &'s Field,
        text: &str,
    ) -> Result<Typed> {
        let wanted = number(text).ok_or_else(|| Error::Format("range".into()))?;
        if let Some((least, most)) = field.least.zip(field.most)
            && !(least..=most).contains(&wanted)
        {
            return Ok(Typed::OutOfRange { least, most });
        }
        let mut slide = Self {
            typist,
            mouse,
            field,
            wanted,
            now: number(&field.content).unwrap_or(f64::NAN),
        };
        slide.approach().await?;
        Ok(match typist.world.call(ReadBack {}).await? {
            None => Typed::FieldGone,
            Some(held) if number(&held).is_some_and(|held| is_same(held, wanted)) => Typed::AsGiven,
            Some(held) => Typed::Wrong(Mismatch::new(
                held,
                text.trim().to_owned(),
                Strictness::Exact,
            )),
        })
    }

    async fn approach(&mut self) -> Result<()> {
        let kind = self.field.kind;
        // A part of a date has no value until its first key.
        if self.now.is_nan() && self.field.has_focus {
            self.press(UPRIGHT[0], 1).await?;
        }
        if self.now.is_nan() || self.has_arrived() {
            return Ok(());
        }
        let Some(arrows) = self.find_arrows().await? else {
            return match kind {
                FieldKind::Slider => self.drag().await,
                _ => Ok(()),
            };
        };
        if self.steps_left(arrows).abs() > FEW_STEPS
            && let Some(pages) = self.try_keys(PAGES).await?
        {
            self.walk(pages).await?;
        }
        if self.steps_left(arrows).abs() > FEW_STEPS * 4.0 {
            match kind {
                // The last step is left to a key, which brings the events that end a move.
                FieldKind::Range => {
                    let step = arrows.size.abs().copysign(self.wanted - self.now);
                    self.set(self.wanted - step).await?;
                }
                FieldKind::Slider => self.drag().await?,
                _ => {}
            }
        }
        self.walk(arrows).await?;
        // With `step=any`, keys move by a hundredth of the range.
        if kind == FieldKind::Range && !self.has_arrived() {
            self.set(self.wanted).await?;
        }
        Ok(())
    }

    fn has_arrived(&self) -> bool {
        is_same(self.now, self.wanted)
    }

    fn steps_left(&self, stride: Stride) -> f64 {
        ((self.wanted - self.now) / stride.size).round()
    }

    async fn find_arrows(&mut self) -> Result<Option<Stride>> {
        let pairs: &[Keys] = match self.field.kind {
            _ if !self.field.has_focus => &[],
            FieldKind::Stepper => &[UPRIGHT],
            _ => &[ACROSS, UPRIGHT],
        };
        for &keys in pairs {
            if let Some(stride) = self.try_keys(keys).await? {
                return Ok(Some(stride));
            }
        }
        Ok(None)
    }

    /// Learns what a pair does. In a right-to-left page it is the reverse, and at an end one of the
    /// two does nothing.
    async fn try_keys(&mut self, keys: Keys) -> Result<Option<Stride>> {
        let likely = usize::from(self.wanted < self.now);
        for index in [likely, 1 - likely] {
            let before = self.now;
            self.press(keys[index], 1).await?;
            if self.now != before {
                let size = (self.now - before) * [1.0, -1.0][index];
                return Ok(Some(Stride { keys, size }));
            }
        }
        Ok(None)
    }

    /// Goes as near as these keys can. Steps may be uneven, so their size is measured each round.
    async fn walk(&mut self, mut stride: Stride) -> Result<()> {
        for _ in 0..ROUNDS {
            let steps = self.steps_left(stride).clamp(-MOST_STEPS, MOST_STEPS);
            let before = self.now;
            if steps == 0.0 {
                break;
            }
            self.press(stride.keys[usize::from(steps < 0.0)], steps.abs() as usize)
                .await?;
            if self.now == before {
                break;
            }
            // A page that draws late misses keys that come together, and gets them singly.
            if is_same((self.now - before).abs(), stride.size.abs()) && steps.abs() > 1.0 {
                return self.walk_singly(stride).await;
            }
            stride.size = (self.now - before) / steps;
        }
        Ok(())
    }

    async fn walk_singly(&mut self, stride: Stride) -> Result<()> {
        loop {
            let steps = self.steps_left(stride);
            let distance = (self.wanted - self.now).abs();
            if steps == 0.0 {
                return Ok(());
            }
            self.press(stride.keys[usize::from(steps < 0.0)], 1).await?;
            if (self.wanted - self.now).abs() >= distance {
                return Ok(());
            }
        }
    }

    /// Holds the slider, and corrects the pointer's place by what each move does to the value.
    async fn drag(&mut self) -> Result<()> {
        let world = self.typist.world;
        let node = world.call(EnteredField {}).await?.backend_node_id;
        let target = world.resolve(node).await?;
        let mut grip = self.mouse.grip(&target, &Click::default()).await?;
        let start = grip.at();
        self.read().await?;
        let toward = TRIAL_MOVE.copysign(self.wanted - self.now);
        for (x, y) in [(toward, 0.0), (-toward, 0.0), (0.0, -toward)] {
            let at = |share: f64| Point {
                x: start.x + x * share,
                y: start.y + y * share,
            };
            let first = self.now;
            let mut share = 1.0;
            for _ in 0..ROUNDS {
                if self.has_arrived() {
                    break;
                }
                grip.move_to(at(share)).await?;
                world.call(NextFrames { count: 1 }).await?;
                self.read().await?;
                // A coarse slider needs a longer move before it takes a step.
                share = match self.now == first {
                    true if share.abs() < 4.0 => share * 2.0,
                    true => break,
                    false => share * (self.wanted - first) / (self.now - first),
                };
            }
            if self.now != first || self.has_arrived() {
                break;
            }
        }
        grip.release().await?;
        self.read().await
    }

    async fn press(&mut self, key: &str, times: usize) -> Result<()> {
        let chord: Chord = key.parse()?;
        dispatch(self.typist.frames, (0..times).flat_map(|_| chord.events())).await?;
        self.read().await
    }

    async fn set(&mut self, value: f64) -> Result<()> {
        let text = value.to_string();
        self.typist.world.call(SetPicked { text }).await?;
        self.read().await
    }

    async fn read(&mut self) -> Result<()> {
        let content = self.typist.world.call(ReadBack {}).await?;
        self.now = content.as_deref().and_then(number).unwrap_or(self.now);
        Ok(())
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// Sums of steps such as 0.1 are not exact.
fn is_same(one: f64, other: f64) -> bool {
    (one - other).abs() <= 1e-12 * one.abs().max(other.abs()).max(1.0)
}
