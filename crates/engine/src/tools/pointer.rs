//! The mouse and its wheel.

use super::page_tool;
use super::prelude::*;
use super::selection::select_words;
use crate::wallets::Reach;
use marlin_browser::{Aimed, Button, Destination, Dragged, Motion, Point, Scrolled};
use marlin_snapshot::text::counted;
use serde_json::{Map, Value};
use std::time::Duration;

const LONGEST_HOLD_MS: u64 = 20_000;
const MOST_POINTS: usize = 500;

/// Click a ref, or the point x,y of the viewport.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Click {
    r#ref: Option<Ref>,
    x: Option<f64>,
    y: Option<f64>,
    button: Option<ButtonName>,
    #[serde(default)]
    double: bool,
    /// Shift, Control, Alt, Meta
    #[serde(default)]
    modifiers: Vec<String>,
    hold_ms: Option<u64>,
    /// For a page's tool
    input: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ButtonName {
    Left,
    Right,
    Middle,
}

impl Tool for Click {
    const NAME: &str = "click";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        if self
            .hold_ms
            .is_some_and(|hold| self.double || hold > LONGEST_HOLD_MS)
        {
            return Err(Failure::argument(format!(
                "holdMs is at most {LONGEST_HOLD_MS}, and does not go with double"
            )));
        }
        if self.input.is_some() && (self.r#ref.is_none() || !self.reach().is_press) {
            return Err(Failure::argument(
                "input goes with the ref of a page's tool, and with nothing else",
            ));
        }
        match (self.r#ref, self.x, self.y) {
            (Some(_), None, None) if !self.double && self.hold_ms.is_none() => Ok(Intent::Click),
            (Some(_), None, None) | (None, Some(_), Some(_)) => Ok(Intent::Input),
            _ => Err(Failure::argument("click takes either ref, or x and y")),
        }
    }

    fn reach(&self) -> Reach {
        let is_plain = matches!(self.button, None | Some(ButtonName::Left))
            && !self.double
            && self.hold_ms.is_none()
            && self.modifiers.is_empty();
        Reach {
            aimed: self
                .x
                .zip(self.y)
                .map(|(x, y)| Aimed::Point(Point { x, y })),
            is_press: is_plain,
        }
    }
}

impl InputTool for Click {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        match self.r#ref {
            Some(tool) if cx.targets.node(tool).is_tool() => {
                return page_tool::call(cx, tool, self.input.clone().unwrap_or_default()).await;
            }
            Some(element) if self.input.is_some() => {
                return Err(Failure::argument(format!(
                    "{element} is no tool of the page, so it takes no input"
                )));
            }
            _ => {}
        }
        let button = match self.button {
            None | Some(ButtonName::Left) => Button::Left,
            Some(ButtonName::Right) => Button::Right,
            Some(ButtonName::Middle) => Button::Middle,
        };
        let modifiers = self
            .modifiers
            .iter()
            .map(|name| name.parse())
            .collect::<marlin_browser::Result<_>>()?;
        let click = marlin_browser::Click {
            button,
            double: self.double,
            modifiers,
            hold: Duration::from_millis(self.hold_ms.unwrap_or_default()),
        };
        match self.r#ref {
            Some(reference) => {
                cx.tab
                    .mouse()
                    .click(cx.targets.node(reference), &click)
                    .await?
            }
            None => {
                cx.tab
                    .mouse()
                    .click_at(
                        Point {
                            x: self.x.unwrap_or_default(),
                            y: self.y.unwrap_or_default(),
                        },
                        &click,
                    )
                    .await?
            }
        }
        Ok(Show::Changes)
    }
}

/// Move the pointer over a ref or to x,y.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Hover {
    r#ref: Option<Ref>,
    x: Option<f64>,
    y: Option<f64>,
}

impl Tool for Hover {
    const NAME: &str = "hover";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        match (self.r#ref, self.x, self.y) {
            (Some(_), None, None) | (None, Some(_), Some(_)) => Ok(Intent::Browse),
            _ => Err(Failure::argument("hover takes either ref, or x and y")),
        }
    }
}

impl InputTool for Hover {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        let mouse = cx.tab.mouse();
        match (self.r#ref, self.x.zip(self.y)) {
            (Some(reference), _) => mouse.hover(cx.targets.node(reference)).await?,
            (_, Some((x, y))) => mouse.hover_at(Point { x, y }).await?,
            _ => {}
        }
        Ok(Show::Changes)
    }
}

/// Drag a ref onto another or by dx,dy pixels, along a path of [x,y] points, or across text to select it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Drag {
    from: Option<Ref>,
    to: Option<Ref>,
    dx: Option<f64>,
    dy: Option<f64>,
    path: Option<Vec<[f64; 2]>>,
    text: Option<Text>,
    /// Of text, from 1
    occurrence: Option<usize>,
}

impl Drag {
    fn points(&self) -> impl Iterator<Item = Point> {
        self.path.iter().flatten().map(|&[x, y]| Point { x, y })
    }
}

impl Tool for Drag {
    const NAME: &str = "drag";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        self.from.into_iter().chain(self.to).collect()
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        let is_usable = match (self.to, self.dx.or(self.dy), &self.path, &self.text) {
            (None, None, None, Some(Text(text))) => {
                !text.trim().is_empty() && self.occurrence != Some(0)
            }
            _ if self.occurrence.is_some() => false,
            (Some(_), None, None, None) | (None, Some(_), None, None) => self.from.is_some(),
            (None, None, Some(path), None) => {
                self.from.is_none() && (2..=MOST_POINTS).contains(&path.len())
            }
            _ => false,
        };
        is_usable.then_some(Intent::Input).ok_or_else(|| {
            Failure::argument(format!(
                "drag takes from with either to, or dx and dy; or only a path of 2 to {MOST_POINTS} points; or text, and from and occurrence if need be"
            ))
        })
    }

    fn reach(&self) -> Reach {
        Reach {
            aimed: self.points().next().map(Aimed::Point),
            is_press: false,
        }
    }
}

impl InputTool for Drag {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        let page = match self.from {
            Some(_) => cx.targets.page().clone(),
            None => cx.observer.look(cx.tab).await?,
        };
        if page.shows_secret_as_text() {
            return Err(marlin_policy::Refusal::DragNearSecret.into());
        }
        if let Some(Text(text)) = &self.text {
            return select_words(cx, &page, text, self.from, self.occurrence).await;
        }
        // A link takes its address along.
        let known = cx.observer.scrubber(cx.tab);
        let is_secret = move |text: &str| known.finds_in_addresses(text);
        let drags = cx.tab.drags();
        if let Some(from) = self.from {
            let [x, y] =
                [self.dx, self.dy].map(|distance| distance.unwrap_or_default().clamp(-1e5, 1e5));
            let to = self.to.map_or(Destination::Offset(Point { x, y }), |to| {
                Destination::Node(cx.targets.node(to))
            });
            let held = drags.carry(cx.targets.node(from), to, is_secret).await?;
            // A page may ignore the drop while it loads what the press has selected.
            if cx.action.made_requests() {
                cx.action.settle_step().await?;
            }
            held.release().await?;
        } else {
            drags
                .stroke(&self.points().collect::<Vec<_>>(), is_secret)
                .await?;
        }
        // What was dropped may still glide to its place, or back.
        cx.action.settle_step().await?;
        let Some(dragged) = drags.result().await else {
            return Ok(Show::Changes);
        };
        let subject = self
            .from
            .map_or("What was under the pointer".into(), |from| from.to_string());
        let seen = describe_drag(&subject, &dragged);
        for remark in &seen {
            cx.reply.say(remark);
        }
        cx.reply.effects.changed_layout = !seen.is_empty();
        match dragged.unseen {
            _ if !seen.is_empty() => {}
            Some(kind) => cx
                .reply
                .say(format!("Dragged on a {kind}; screenshot shows the result")),
            None => return Ok(Show::Changes),
        }
        Ok(Show::ChangesIfAny)
    }
}

fn describe_drag(subject: &str, dragged: &Dragged) -> Vec<String> {
    let in_words = |lengths: [i64; 2], names: [[&str; 2]; 2]| {
        let parts = lengths
            .into_iter()
            .zip(names)
            .filter(|(length, _)| *length != 0);
        parts
            .map(|(length, names)| {
                format!("{} px {}", length.abs(), names[usize::from(length < 0)])
            })
            .collect::<Vec<_>>()
            .join(" and ")
    };
    let mut remarks = Vec::new();
    if dragged.moved != [0, 0] {
        let way = in_words(dragged.moved, [["right", "left"], ["down", "up"]]);
        remarks.push(format!("{subject} moved {way}"));
    }
    // Text that becomes bold takes a little more room.
    if dragged.grew.iter().any(|length| length.abs() > 2) {
        let growth = in_words(dragged.grew, [["wider", "narrower"], ["taller", "shorter"]]);
        remarks.push(format!("{subject} is {growth}"));
    }
    if dragged.new_shapes != 0 {
        let shapes = counted(dragged.new_shapes.unsigned_abs() as usize, "shape");
        let verb = if dragged.new_shapes > 0 {
            "gained"
        } else {
            "lost"
        };
        remarks.push(format!("The page's drawing {verb} {shapes}"));
    }
    remarks
}

/// Scroll the page, or the pane around a ref. A ref alone is brought into view.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Scroll {
    direction: Option<Direction>,
    /// Pixels, default one screen
    amount: Option<f64>,
    r#ref: Option<Ref>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
    Top,
    Bottom,
}

impl Tool for Scroll {
    const NAME: &str = "scroll";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        self.r#ref.into_iter().collect()
    }
}

impl InputTool for Scroll {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        let mut node = None;
        if let Some(reference) = self.r#ref {
            let page = cx.targets.page();
            let index = cx.targets.index(reference);
            let line = &page.lines[index];
            if self.direction.is_none()
                && self.amount.is_none()
                && line.meaning.role != "scrollable"
            {
                tab.scroller().bring_into_view(line.node).await?;
                cx.reply.say("Scrolled it into view");
                return Ok(Show::ChangesIfAny);
            }
            // What scrolls in a frame is its document.
            node = Some(
                page.lines[index + usize::from(line.meaning.role == "iframe" && line.holds > 0)]
                    .node,
            );
        }
        let direction = self.direction.unwrap_or(Direction::Down);
        let motion = Motion {
            across: matches!(direction, Direction::Left | Direction::Right),
            sign: if matches!(direction, Direction::Up | Direction::Left | Direction::Top) {
                -1.0
            } else {
                1.0
            },
            amount: if matches!(direction, Direction::Top | Direction::Bottom) {
                Some(1e9)
            } else {
                self.amount
            },
        };
        match tab.scroller().scroll(node, motion).await? {
            Some(Scrolled { from, at, most }) if from == at => cx
                .reply
                .say(format!("It scrolls no further, at {at} of {most} px")),
            Some(Scrolled { at, most, .. }) => {
                cx.reply.say(format!("Scrolled to {at} of {most} px"))
            }
            None => cx
                .reply
                .say("Nothing there has a scroll bar, so the wheel was turned"),
        }
        Ok(Show::ChangesIfAny)
    }
}
