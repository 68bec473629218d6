//! Choosing in dropdowns and lists, native or scripted.

use super::prelude::*;
use super::wait::looks_again;
use marlin_browser::{Choices, Motion, Obstacle};
use marlin_snapshot::text::clean;
use marlin_snapshot::{Changes, Line, NodeKey, Page, Texts};
use std::time::Duration;
use tokio::time::Instant;

/// How long a list that calls itself open may take to draw its choices.
const SLOWEST_OPENING: Duration = Duration::from_secs(2);
/// A list that draws only the rows in view is scrolled through for at most so many screens.
const MOST_SCREENS: usize = 300;
/// A native list with more options is not waiting to be filled, and its menu takes seconds to open.
const MOST_UNFILLED: usize = 1000;

/// Choose by label in any dropdown or list. It is opened for you.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct SelectOption {
    r#ref: Ref,
    value: Option<Text>,
    values: Option<Vec<Text>>,
}

impl Tool for SelectOption {
    const NAME: &str = "select_option";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn refs(&self) -> Vec<Ref> {
        vec![self.r#ref]
    }

    fn intent(&self, _: &Principal) -> Result<Intent> {
        let has_one = self.value.is_some() != self.values.is_some();
        has_one
            .then_some(Intent::Input)
            .ok_or_else(|| Failure::argument("select_option takes either value or values"))
    }
}

impl InputTool for SelectOption {
    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        let mut wanted = self
            .values
            .clone()
            .unwrap_or(self.value.iter().cloned().collect());
        // A row of a table may fill fewer of a task's choices than there are.
        if wanted.len() > 1 {
            wanted.retain(|Text(wanted)| !wanted.trim().is_empty());
        }
        choose(cx, self.r#ref, &wanted).await?;
        Ok(Show::Changes)
    }

    fn has_edited(&self, _: &marlin_browser::Tab) -> bool {
        true
    }
}

pub(super) async fn choose(
    cx: &mut InputContext<'_>,
    reference: Ref,
    wanted: &[Text],
) -> Result<()> {
    if let Some(choices) = cx.tab.lists().choices(cx.targets.node(reference)).await? {
        return choose_native(cx, reference, wanted, choices).await;
    }
    let mut closed = cx.observer.look(cx.tab).await?;
    let mut control = cx.targets.line(reference);
    // Choices with no role are known only by their coming, so their list is opened anew.
    if control.is("expanded") && !closed.lines.iter().any(|line| is_option_of(&control, line)) {
        cx.tab.keyboard().press_named("Escape").await?;
        cx.action.settle_step().await?;
        closed = cx.observer.look(cx.tab).await?;
        if let Some((_, now)) = closed.lines_of(control.node).next() {
            control = now.clone();
        }
    }
    let list = Scripted {
        reference,
        control: &control,
        closed: &closed,
    };
    if control.value.is_empty() && matches!(wanted, [Text(only)] if only.trim().is_empty()) {
        return Ok(());
    }
    for Text(wanted) in wanted {
        list.choose(cx, wanted).await?;
    }
    list.finish(cx, wanted).await
}

/// The label itself, then in any letter case, then the only label that starts with those words.
fn pick<'l>(
    wanted: &str,
    labels: impl Iterator<Item = &'l str> + Clone,
    exact_only: bool,
) -> Option<usize> {
    let wanted = clean(wanted);
    let labels = labels.map(clean);
    let lower = wanted.to_lowercase();
    let starts = |label: &String| {
        label
            .to_lowercase()
            .strip_prefix(&lower)
            .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let only_start = || match labels
        .clone()
        .enumerate()
        .filter(|(_, label)| starts(label))
        .collect::<Vec<_>>()[..]
    {
        [(index, _)] if !exact_only && !lower.is_empty() => Some(index),
        _ => None,
    };
    (labels.clone().position(|label| label == wanted))
        .or_else(|| {
            labels
                .clone()
                .position(|label| label.to_lowercase() == lower)
        })
        .or_else(only_start)
}

fn say_nearest(cx: &mut InputContext<'_>, label: &str) {
    let label = cx.quote(label, 80);
    cx.reply
        .say(format!("Took {label}, the only choice that starts so"));
}

async fn choose_native(
    cx: &mut InputContext<'_>,
    reference: Ref,
    wanted: &[Text],
    mut choices: Choices,
) -> Result<()> {
    let tab = cx.tab;
    let node = cx.targets.node(reference);
    if wanted.len() != 1 && !choices.multiple {
        return Err(Failure::argument(format!("{reference} takes one value")));
    }
    let find = |choices: &Choices, Text(wanted): &Text| {
        let labels = choices.options.iter().map(|option| option.label.as_str());
        let by_value = || {
            choices
                .options
                .iter()
                .position(|option| option.value == *wanted)
        };
        pick(wanted, labels.clone(), true)
            .or_else(by_value)
            .or_else(|| pick(wanted, labels, false))
    };
    // Some lists get their options only when they are opened. A click in an open list would choose
    // something.
    if cx.targets.line(reference).meaning.role == "combobox"
        && choices.options.len() <= MOST_UNFILLED
        && wanted.iter().any(|wanted| find(&choices, wanted).is_none())
    {
        click(cx, node).await?;
        tab.lists().close_native_list(node).await?;
        choices = tab.lists().choices(node).await?.unwrap_or(choices);
    }
    let mut indexes = Vec::new();
    for wanted in wanted {
        let labels = || {
            choices
                .options
                .iter()
                .filter(|option| !option.disabled)
                .map(|option| option.label.clone())
                .collect()
        };
        let index = find(&choices, wanted).ok_or_else(|| Failure::NoOption {
            reference,
            wanted: wanted.0.clone(),
            choices: labels(),
        })?;
        if choices.options[index].disabled {
            let reference = format!("the choice {}", cx.quote(&choices.options[index].label, 80));
            return Err(Failure::Obstructed {
                reference,
                obstacle: Obstacle::Disabled,
            });
        }
        let option = &choices.options[index];
        if option.value != wanted.0 && pick(&wanted.0, [&*option.label].into_iter(), true).is_none()
        {
            say_nearest(cx, &option.label);
        }
        indexes.push(index);
    }
    let before = cx.observer.last_page(tab).unwrap_or_default();
    let held = tab.lists().choose(node, &indexes).await?;
    if held.is_some_and(|held| {
        held.options
            .iter()
            .enumerate()
            .any(|(index, option)| option.selected != indexes.contains(&index))
    }) {
        // A list of commands goes back to its title once the page has acted.
        cx.action.settle_step().await?;
        let after = cx.observer.look(tab).await?;
        if Changes::in_content(&before, &after).is_empty() {
            return Err(Failure::NotAccepted {
                reference,
                state: "was set back by the page".into(),
            });
        }
        cx.reply.say(format!(
            "The page set {reference} to something else after the choice"
        ));
    }
    Ok(())
}

/// A dropdown that the page draws. Its choices are whatever opening it brings up.
struct Scripted<'s> {
    reference: Ref,
    control: &'s Line,
    closed: &'s Page,
}

impl Scripted<'_> {
    fn is_open(&self, page: &Page) -> bool {
        let Some((_, control)) = page.lines_of(self.control.node).next() else {
            return false;
        };
        control.is("expanded")
            || !control.is("collapsed") && self.candidates(page).into_iter().any(is_option)
    }

    async fn choose(&self, cx: &mut InputContext<'_>, wanted: &str) -> Result<()> {
        let tab = cx.tab;
        let mut page = cx.observer.look(tab).await?;
        let is_open = self.is_open(&page);
        cx.action.count_from_now();
        if !is_open {
            tab.lists().open_list(self.control.node).await?;
            cx.action.settle_step().await?;
            let until = Instant::now() + SLOWEST_OPENING;
            loop {
                let looked = Instant::now();
                page = cx.observer.look(tab).await?;
                let is_opening = self.is_expanded(&page) && self.candidates(&page).is_empty();
                // A list that is searched may start empty.
                if !is_opening
                    || self.search_field(&page).is_some()
                    || !looks_again(tab, looked, Some(until)).await
                {
                    break;
                }
            }
        }
        let mut seen = Vec::new();
        let mut known = std::collections::HashSet::new();
        let mut has_searched = false;
        let mut sign = -1.0;
        for _ in 0..MOST_SCREENS {
            let candidates = self.candidates(&page);
            let labels = candidates.iter().map(|line| line.meaning.name.as_str());
            if let Some(index) = pick(wanted, labels.clone(), true) {
                return self.take(cx, candidates[index]).await;
            }
            seen.extend(
                labels
                    .filter(|label| known.insert(label.to_string()))
                    .map(str::to_owned),
            );
            if !has_searched && let Some(field) = self.search_field(&page) {
                has_searched = true;
                tab.fields().type_text(field, wanted, true).await?;
                cx.action.settle_step().await?;
            } else if let Some(row) = candidates.last()
                && is_in_pane(&page, &candidates)
            {
                // To the top first, and then down a screen at a time.
                let motion = Motion {
                    across: false,
                    sign,
                    amount: (sign < 0.0).then_some(1e9),
                };
                let moved = tab
                    .scroller()
                    .scroll(Some(row.node), motion)
                    .await?
                    .is_some_and(|scrolled| scrolled.from != scrolled.at);
                if std::mem::replace(&mut sign, 1.0) > 0.0 && !moved {
                    break;
                }
            } else {
                break;
            }
            page = cx.observer.look(tab).await?;
        }
        let candidates = self.candidates(&page);
        if let Some(index) = pick(
            wanted,
            candidates.iter().map(|line| line.meaning.name.as_str()),
            false,
        ) {
            say_nearest(cx, &candidates[index].meaning.name);
            return self.take(cx, candidates[index]).await;
        }
        if has_searched && let Some(field) = self.search_field(&page) {
            tab.fields()
                .type_text(
                    field,
                    if field == self.control.node {
                        &self.control.value
                    } else {
                        ""
                    },
                    true,
                )
                .await?;
        }
        // With no list open, Escape could close the dialog around the control.
        if !is_open && !seen.is_empty() {
            tab.keyboard().press_named("Escape").await?;
        }
        Err(Failure::NoOption {
            reference: self.reference,
            wanted: wanted.to_owned(),
            choices: seen,
        })
    }

    /// A list that stays open is one of several choices. Those that were not asked for are undone, as in a native list.
    async fn finish(&self, cx: &mut InputContext<'_>, wanted: &[Text]) -> Result<()> {
        let tab = cx.tab;
        let mut page = cx.observer.look(tab).await?;
        // The list's own search hides the earlier choices.
        let search = self.search_field(&page).filter(|&field| {
            let has_query = |line: &Line| wanted.iter().any(|Text(wanted)| line.value == *wanted);
            self.closed.lines_of(field).next().is_none()
                && page.lines_of(field).any(|(_, line)| has_query(line))
        });
        if let Some(field) = search.filter(|_| self.is_expanded(&page)) {
            tab.fields().type_text(field, "", true).await?;
            cx.action.settle_step().await?;
            page = cx.observer.look(tab).await?;
        }
        let is_wanted = |line: &Line| {
            wanted.iter().any(|Text(wanted)| {
                pick(wanted, [line.meaning.name.as_str()].into_iter(), false).is_some()
            })
        };
        let options: Vec<_> = self
            .candidates(&page)
            .into_iter()
            .filter(|line| line.meaning.role == "option")
            .collect();
        let is_marked = options
            .iter()
            .any(|line| line.is("selected") && is_wanted(line));
        for unwanted in options
            .iter()
            .filter(|line| is_marked && line.is("selected") && !is_wanted(line))
        {
            click(cx, unwanted.node).await?;
        }
        let page = if is_marked {
            cx.observer.look(tab).await?
        } else {
            page
        };
        if !self.control.is("expanded") && self.is_expanded(&page) {
            return self.close(cx).await;
        }
        let shows = |Text(wanted): &Text| page.texts().has(wanted);
        if !wanted.iter().all(shows) && Changes::in_content(self.closed, &page).is_empty() {
            cx.reply.say(format!(
                "The choice was clicked, and {} does not show what it holds",
                self.reference
            ));
        }
        Ok(())
    }

    fn is_expanded(&self, page: &Page) -> bool {
        page.lines_of(self.control.node)
            .any(|(_, line)| line.is("expanded"))
    }

    /// Some lists hand on what was chosen only when they close.
    async fn close(&self, cx: &mut InputContext<'_>) -> Result<()> {
        let tab = cx.tab;
        tab.keyboard().press_named("Escape").await?;
        for attempt in 0.. {
            cx.action.settle_step().await?;
            if !self.is_expanded(&*cx.observer.look(tab).await?) {
                break;
            } else if attempt > 0 || !tab.lists().press_beside(self.control.node).await? {
                cx.reply.say(
                    "The list is still open, and the page may take the choice only when it closes",
                );
                break;
            }
        }
        Ok(())
    }

    async fn take(&self, cx: &mut InputContext<'_>, option: &Line) -> Result<()> {
        let page = cx.observer.look(cx.tab).await?;
        let is_holder = |index: usize| {
            page.lines[page.part(index)]
                .iter()
                .any(|line| line.node == option.node)
        };
        let is_list = self.control.is("multiple")
            || (0..page.lines.len())
                .any(|index| page.lines[index].is("multiple") && is_holder(index));
        let is_marked = is_list && option.is("selected");
        // A click would undo a choice that has been made in a list of several.
        if option.is("checked") || option.looks == "checked" || is_marked && self.showed(option) {
            return Ok(cx.action.settle_step().await?);
        }
        click(cx, option.node).await?;
        // Some lists mark only the row that Enter would take. If the mark has gone, it was a choice.
        if is_marked {
            let page = cx.observer.look(cx.tab).await?;
            let is_undone = |line: &&Line| {
                is_option(line) && line.meaning.name == option.meaning.name && !line.is("selected")
            };
            let undone = page.lines.iter().find(is_undone);
            if let Some(undone) = undone.filter(|_| !self.shows(&page, option)) {
                click(cx, undone.node).await?;
            }
        }
        Ok(())
    }

    /// Whether the choice could be seen as made before the list was opened.
    fn showed(&self, option: &Line) -> bool {
        self.control.meaning.role == "listbox" || self.shows(self.closed, option)
    }

    /// Whether the control, or a tag on a level with it, has the choice's label.
    fn shows(&self, page: &Page, option: &Line) -> bool {
        let Some((_, control)) = page.lines_of(self.control.node).next() else {
            return false;
        };
        let is_beside = |line: &&Line| {
            let middle = line.bounds.top.midpoint(line.bounds.bottom);
            !is_option(line) && (control.bounds.top..control.bounds.bottom).contains(&middle)
        };
        page.lines.iter().filter(is_beside).any(|line| {
            let shown = if line.takes_text { "" } else { &line.value };
            [&line.meaning.name, shown]
                .iter()
                .any(|text| Texts::has_words(text, &option.meaning.name))
        })
    }

    /// Options that are new on the page or inside the control, else those of an open list, else anything that is new.
    fn candidates<'p>(&self, page: &'p Page) -> Vec<&'p Line>
    where
        Self: 'p,
    {
        let own = page.lines_of(self.control.node).next();
        let inside = own.map_or(&[][..], |(index, _)| &page.lines[page.part(index)][1..]);
        let new: Vec<_> = Changes::in_content(self.closed, page).added().collect();
        let was_open = self.control.is("expanded");
        let is_choice = |line: &&Line| {
            !line.meaning.name.is_empty()
                && line.holds == 0
                && line.node != self.control.node
                && !line.takes_text
        };
        // Such as the cross that clears a field, and comes with its first letter.
        let is_own_button = |line: &Line| {
            let middle = line.bounds.top.midpoint(line.bounds.bottom);
            own.is_some_and(|(_, own)| {
                own.takes_text && (own.bounds.top..own.bounds.bottom).contains(&middle)
            })
        };
        let groups: [Vec<&Line>; 4] = [
            new.iter()
                .copied()
                .chain(inside)
                .filter(|line| is_option(line))
                .collect(),
            page.lines
                .iter()
                .filter(|line| was_open && is_option_of(self.control, line))
                .collect(),
            inside
                .iter()
                .filter(|line| {
                    own.is_some_and(|(_, own)| own.is("expanded"))
                        && line.is_control()
                        && is_choice(line)
                })
                .collect(),
            new.into_iter()
                .filter(is_choice)
                .filter(|line| !is_own_button(line))
                .collect(),
        ];
        groups
            .into_iter()
            .find(|group| !group.is_empty())
            .unwrap_or_default()
    }

    /// The control itself, or a field that came with its list.
    fn search_field(&self, page: &Page) -> Option<NodeKey> {
        let is_field = |line: &&Line| {
            line.takes_text && matches!(line.meaning.role, "textbox" | "searchbox" | "combobox")
        };
        let is_new = |line: &&Line| self.closed.lines_of(line.node).next().is_none();
        let own = page.lines_of(self.control.node).next();
        let inside = own.map_or(&[][..], |(index, _)| &page.lines[page.part(index)][1..]);
        page.lines
            .iter()
            .filter(is_field)
            .find(is_new)
            .or(inside.iter().find(is_field))
            .or(Some(self.control).filter(is_field))
            .map(|line| line.node)
    }
}

async fn click(cx: &mut InputContext<'_>, node: NodeKey) -> Result<()> {
    cx.tab.mouse().click(node, &Default::default()).await?;
    Ok(cx.action.settle_step().await?)
}

fn is_option(line: &Line) -> bool {
    matches!(
        line.meaning.role,
        "option" | "menuitem" | "menuitemradio" | "menuitemcheckbox" | "treeitem"
    )
}

/// A site's menus and trees have such items too, but not above or below the control.
fn is_option_of(control: &Line, line: &Line) -> bool {
    let is_in_column =
        line.bounds.left < control.bounds.right && control.bounds.left < line.bounds.right;
    line.meaning.role == "option" || is_option(line) && is_in_column
}

/// Whether the choices lie in something that scrolls by itself.
fn is_in_pane(page: &Page, choices: &[&Line]) -> bool {
    let Some((place, _)) = choices
        .first()
        .and_then(|first| page.lines_of(first.node).next())
    else {
        return false;
    };
    let holder =
        |index: &usize| page.part(*index).contains(&place) && page.lines[*index].is_control();
    (0..place)
        .rev()
        .filter(holder)
        .take(2)
        .any(|index| page.lines[index].details.contains(" scrolled="))
}
