//! The mouse and its wheel.

use super::prelude::*;
use crate::wallets::Reach;
use marlin_browser::{Aimed, Button, Destination, Motion, Point, Scrolled};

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
        match (self.r#ref, self.x, self.y) {
            (Some(_), None, None) if !self.double => Ok(Intent::Click),
            (Some(_), None, None) | (None, Some(_), Some(_)) => Ok(Intent::Input),
            _ => Err(Failure::argument("click takes either ref, or x and y")),
        }
    }

    fn reach(&self) -> Reach {
        let is_plain = matches!(self.button, None | Some(ButtonName::Left))
            && !self.double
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

/// Move the pointer over a ref.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Hover {
    r#ref: Ref,
}

impl Tool for Hover {
    const NAME: &str = "hover";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        vec![self.r#ref]
    }
}

impl InputTool for Hover {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        cx.tab.mouse().hover(cx.targets.node(self.r#ref)).await?;
        Ok(Show::Changes)
    }
}

/// Drag a ref onto another, or by dx,dy pixels.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Drag {
    from: Ref,
    to: Option<Ref>,
    dx: Option<f64>,
    dy: Option<f64>,
}

impl Tool for Drag {
    const NAME: &str = "drag";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        std::iter::once(self.from).chain(self.to).collect()
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        let has_one_goal = self.to.is_some() != self.dx.or(self.dy).is_some();
        has_one_goal
            .then_some(Intent::Input)
            .ok_or_else(|| Failure::argument("drag takes either to, or dx and dy"))
    }
}

impl InputTool for Drag {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        if cx.targets.page().shows_secret_as_text() {
            return Err(marlin_policy::Refusal::PartOfSecret.into());
        }
        let [x, y] =
            [self.dx, self.dy].map(|distance| distance.unwrap_or_default().clamp(-1e5, 1e5));
        let to = self.to.map_or(Destination::Offset(Point { x, y }), |to| {
            Destination::Node(cx.targets.node(to))
        });
        // A link takes its address along.
        let known = cx.observer.scrubber(cx.tab);
        cx.tab
            .drags()
            .drag(cx.targets.node(self.from), to, move |text| {
                known.finds_in_addresses(text)
            })
            .await?;
        Ok(Show::Changes)
    }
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
