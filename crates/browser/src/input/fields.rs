//! Types into fields and editors, chooses in native lists, and reads the result back.

use crate::input::pointer::OBSTACLE_LIMIT;
use crate::page::world::{Handle, World, value};
use crate::{Chord, Click, Error, Obstacle, Result, Tab};
use futures_util::future::{BoxFuture, FutureExt};
use marlin_cdp::commands::{InsertText, KeyEvent};
use marlin_snapshot::NodeKey;
use serde::Deserialize;
use tokio::time::Instant;
use unicode_segmentation::UnicodeSegmentation;

/// Longer text goes in as a paste would, except for its last character.
const MOST_KEYS: usize = 200;

#[derive(Deserialize, PartialEq, Clone, Copy)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Line,
    Lines,
    Editor,
    /// An editor's unseen field. Its content is not the editor's.
    Relay,
    /// A date, time, colour or range. Keys in those depend on the locale.
    Picked,
    Slider,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Field {
    kind: Kind,
    is_password: bool,
    /// The `maxlength`, or -1.
    room: i64,
    content: String,
}

#[derive(Debug, PartialEq)]
pub enum Typed {
    AsGiven,
    /// The field holds something else. A password's content is not given.
    Differs(Option<String>),
    /// The field is as it was, though it should have changed.
    Ignored,
    /// The field went away, as when the last digit of a code submits it.
    FieldGone,
    /// The editor draws its text itself, and only the page shows the result.
    Unreadable,
}

#[derive(Debug, Deserialize)]
pub struct Choices {
    pub multiple: bool,
    pub options: Vec<Choice>,
}

#[derive(Debug, Deserialize, serde::Serialize)]
pub struct Choice {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
}

impl Tab {
    pub async fn type_text(&self, node: NodeKey, text: &str, replace: bool) -> Result<Typed> {
        let target = self.resolve(node).await?;
        let (field, world) = (self.while_aiming(self.enter_field(&target)).await?, &target.world);
        let text = text.replace("\r\n", "\n");
        // A line break in a one-line field would submit its form.
        let text = if field.kind == Kind::Line { text.trim_end_matches('\n').replace(['\n', '\r'], " ") } else { text };
        let typing = async {
            match field.kind {
                Kind::Picked => world
                    .call::<Option<String>>("setPicked", vec![value(text.trim())])
                    .await?
                    .map_or(Ok(()), |kind| Err(Error::Format(kind)))?,
                Kind::Slider => self.slide(world, &text).await?,
                _ => self.write(world, &field, &text, replace).await?,
            }
            world.call::<Option<String>>("readBack", Vec::new()).await
        };
        let content = match self.unless_leaving(typing).await {
            None | Some(Ok(None) | Err(Error::DocumentReplaced)) => return Ok(Typed::FieldGone),
            Some(content) => content?.unwrap_or_default(),
        };
        let wanted = if replace || matches!(field.kind, Kind::Picked | Kind::Slider) {
            text
        } else {
            field.content.clone() + &text
        };
        let squeeze =
            |text: &str| text.replace(|character: char| character.is_whitespace() || character == '\u{feff}', "");
        Ok(match field.kind {
            Kind::Relay => Typed::Unreadable,
            _ if content == wanted => Typed::AsGiven,
            // Editors and pickers have their own ways with spaces and letter case.
            Kind::Editor if squeeze(&content) == squeeze(&wanted) => Typed::AsGiven,
            Kind::Picked if content.eq_ignore_ascii_case(wanted.trim()) => Typed::AsGiven,
            _ if content == field.content && (!replace || content.is_empty()) => Typed::Ignored,
            _ => Typed::Differs((!field.is_password).then_some(content)),
        })
    }

    pub(crate) async fn enter_field(&self, target: &Handle) -> Result<Field> {
        let limit = Instant::now() + OBSTACLE_LIMIT;
        let mut clicked = false;
        loop {
            let mut entered: std::result::Result<Field, Obstacle> = target.call("enterField", []).await?;
            // Some widgets make or unlock their field when they are clicked.
            if matches!(entered, Err(Obstacle::NotField | Obstacle::Unfocusable | Obstacle::Readonly))
                && !std::mem::replace(&mut clicked, true)
                && target.call("mayOpenField", []).await?
            {
                self.click_handle(target, &Click::default()).await?;
                target.world.next_frames(1).await?;
                entered = target
                    .world
                    .call::<std::result::Result<_, Obstacle>>("enterField", vec![value(())])
                    .await?
                    .or(entered);
            }
            match entered {
                Err(Obstacle::Disabled | Obstacle::Covered { lasting: false, .. }) if Instant::now() < limit => {
                    target.world.next_frames(2).await?
                }
                other => return other.map_err(|obstacle| target.obstructed(obstacle)),
            }
        }
    }

    async fn write(&self, world: &World, field: &Field, text: &str, replace: bool) -> Result<()> {
        let breathe = || world.call::<bool>("breathe", Vec::new());
        let content = if field.kind == Kind::Editor { field.content.trim() } else { &field.content };
        if !content.is_empty() || field.kind == Kind::Relay {
            for key in if replace { &["Mod+a", "Delete"][..] } else { &["Mod+End"] } {
                self.press_named(key).await?;
                breathe().await?;
            }
        }
        let has_breaks = field.kind == Kind::Editor && text.contains('\n');
        if has_breaks && world.call("offerAsPaste", vec![value(text)]).await? {
            return Ok(());
        }
        let pieces = pieces(text, field.kind);
        let is_code_box = (0..text.chars().count() as i64).contains(&field.room);
        let mut rest = pieces.as_slice();
        // Keys go one at a time for as long as the field needs time for them, and then all at once.
        while let [piece, after @ ..] = rest {
            self.input_answered(self.send_piece(piece)).await?;
            rest = after;
            let is_slow = rest.is_empty() || world.call::<bool>("fieldIsSlow", Vec::new()).await?;
            if !is_slow && !is_code_box && !has_breaks {
                break;
            }
        }
        self.input_answered(rest.iter().flat_map(|piece| self.send_piece(piece))).await
    }

    fn send_piece(&self, piece: &Piece) -> Vec<BoxFuture<'static, Result<()>>> {
        let sent = |event: KeyEvent| self.session.send(event).map(|reply| Ok(reply.map(drop)?)).boxed();
        match *piece {
            Piece::Key(character) => Chord::typing(character).events().into_iter().map(sent).collect(),
            // With no key-down event, a chat box does not take the break for "send".
            Piece::Break => vec![sent(KeyEvent {
                r#type: "char",
                key: "Enter".into(),
                text: "\r".into(),
                windows_virtual_key_code: 13,
                ..KeyEvent::default()
            })],
            Piece::Text(text) => {
                vec![self.session.send(InsertText { text: text.to_owned() }).map(|reply| Ok(reply.map(drop)?)).boxed()]
            }
        }
    }

    /// Moves a scripted slider with its arrow keys, to the value or as near as its steps allow.
    async fn slide(&self, world: &World, text: &str) -> Result<()> {
        let wanted: f64 = text.trim().parse().map_err(|_| Error::Format("range".into()))?;
        let read = async || {
            Ok::<_, Error>(
                world.call::<Option<String>>("readBack", Vec::new()).await?.and_then(|now| now.parse::<f64>().ok()),
            )
        };
        let Some(mut now) = read().await? else { return Ok(()) };
        while now != wanted {
            let (forward, back) = if wanted > now { ("ArrowRight", "ArrowLeft") } else { ("ArrowLeft", "ArrowRight") };
            self.press_named(forward).await?;
            match read().await? {
                Some(next) if (next - wanted).abs() < (now - wanted).abs() => now = next,
                Some(next) if next != now => return self.press_named(back).await,
                _ => break,
            }
        }
        Ok(())
    }

    /// The options of a native list, or `None` for any other element.
    pub async fn choices(&self, node: NodeKey) -> Result<Option<Choices>> {
        self.resolve(node).await?.call("listOptions", []).await
    }

    /// A native list's menu is outside the page, so the choice is made by script, with the events that a person's makes.
    /// Returns the list as the page left it, if it is still there.
    pub async fn choose(&self, node: NodeKey, indexes: &[usize]) -> Result<Option<Choices>> {
        let select = self.resolve(node).await?;
        self.aim(&select, true).await?;
        select.world.call_no_reply("pressMissed");
        match self.unless_leaving(select.call("chooseOptions", [value(indexes)])).await {
            None | Some(Err(Error::Obstructed(..))) => Ok(None),
            Some(held) => held,
        }
    }

    pub async fn close_native_list(&self, node: NodeKey) -> Result<()> {
        self.resolve(node).await?.call("(select) => select.blur()", []).await
    }

    /// Clicks a scripted dropdown. One whose field lies under its own label is opened from the keyboard.
    pub async fn open_list(&self, node: NodeKey) -> Result<()> {
        let control = self.resolve(node).await?;
        if matches!(self.aim_once(&control, None, false).await, Err(Error::Obstructed(_, Obstacle::Covered { .. })))
            && control.call::<std::result::Result<Field, Obstacle>>("enterField", []).await?.is_ok()
        {
            return self.press_named("ArrowDown").await;
        }
        self.click_handle(&control, &Click::default()).await
    }
}

#[derive(Debug, PartialEq)]
enum Piece<'t> {
    Key(char),
    Text(&'t str),
    /// A new paragraph in an editor.
    Break,
}

fn pieces(text: &str, kind: Kind) -> Vec<Piece<'_>> {
    let stroke = |grapheme| match str::parse::<char>(grapheme) {
        Ok(character) if !character.is_control() && character.len_utf16() == 1 => Piece::Key(character),
        _ => Piece::Text(grapheme),
    };
    if kind == Kind::Relay && text.chars().count() > 1 {
        return vec![Piece::Text(text)];
    } else if kind == Kind::Editor && text.contains('\n') {
        // Whole lines, because editors close brackets and indent as keys come.
        let lines = text.split('\n').flat_map(|line| [Piece::Break, Piece::Text(line)]).skip(1);
        return lines.filter(|piece| *piece != Piece::Text("")).collect();
    }
    match text.grapheme_indices(true).next_back() {
        Some((at, last)) if text.chars().count() > MOST_KEYS => vec![Piece::Text(&text[..at]), stroke(last)],
        _ => text.graphemes(true).map(stroke).collect(),
    }
}
