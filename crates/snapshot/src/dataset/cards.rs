//! Elements that repeat with no markup to call them rows, such as products or search results. A
//! column is a place in the card, so a card that lacks a value leaves that column empty.

use super::field;
use super::model::{
    Candidate, CardsPattern, Column, Dataset, Field, Pattern, Source, is_fixed, lineage, number_in,
    row_at,
};
use crate::document::controls::Analysis;
use crate::document::role;
use foldhash::{HashMap, HashSet};

/// What repeats in a cell of up to this many nodes is a part of the table.
const LARGEST_DATA_CELL: usize = 60;

const LONGEST_HEADER: usize = 40;

impl CardsPattern {
    pub fn read(&self, analysis: &Analysis, fields: &[usize]) -> Option<Dataset> {
        let dom = &analysis.dom;
        let lists = self.lists(analysis);
        let same = lists.iter().find(|&&list| dom.key(list) == self.list);
        let mut nearest: Vec<_> = lists.iter().enumerate().collect();
        nearest.sort_by_key(|(place, _)| place.abs_diff(self.place));
        nearest.retain(|(_, list)| same.is_none_or(|same| same == *list));
        nearest.into_iter().find_map(|(_, &list)| {
            let is_card = |&node: &usize| {
                has_lineage(analysis, node, &self.lineage)
                    && !field::under(analysis, fields, node).is_empty()
                    && (self.classes.iter())
                        .all(|wanted| classes(analysis, node).any(|class| class == wanted))
            };
            let cards: Vec<_> = dom.descendants(list).filter(is_card).collect();
            (!cards.is_empty()).then(|| self.dataset(analysis, fields, cards))
        })
    }

    fn lists(&self, analysis: &Analysis) -> Vec<usize> {
        let is_like = |&node: &usize| {
            has_lineage(analysis, node, &self.list_lineage)
                && classes(analysis, node).next().unwrap_or_default() == self.list_class
        };
        (0..analysis.dom.nodes.len()).filter(is_like).collect()
    }

    fn dataset(&self, analysis: &Analysis, fields: &[usize], cards: Vec<usize>) -> Dataset {
        let mut cards = with_odd_siblings(analysis, fields, cards);
        let mut headers: &[usize] = &[];
        if starts_with_header(analysis, fields, &cards) {
            headers = field::under(analysis, fields, cards.remove(0));
        }
        let has_guessed_header = !headers.is_empty();
        if !has_guessed_header {
            headers = headers_above(analysis, fields, &cards);
        }
        let mut columns = Vec::new();
        let mut places = HashMap::default();
        let mut rows = Vec::new();
        for &card in &cards {
            let mut row = row_at(analysis, card, "aria-posinset");
            for (key, node) in keyed_fields(analysis, fields, card) {
                let place = *places.entry(key.clone()).or_insert_with(|| {
                    let name = header_over(analysis, headers, node)
                        .unwrap_or_else(|| name_of(analysis, card, node));
                    columns.push(Column { key, name });
                    columns.len() - 1
                });
                row.fields
                    .resize(row.fields.len().max(place + 1), Field::default());
                row.fields[place] = field::read(analysis, node);
            }
            rows.push(row);
        }
        Dataset {
            source: Source(Pattern::Cards(self.clone())),
            columns,
            rows,
            footer: Vec::new(),
            declared_rows: number_in(analysis, cards[0], "aria-setsize"),
            undrawn_columns: 0,
            has_guessed_header,
            is_fixed: is_fixed(analysis, cards[0]),
        }
    }
}

/// Groups the elements that are reached by the same tags and classes.
pub(super) fn candidates(analysis: &Analysis, fields: &[usize]) -> Vec<Candidate> {
    let dom = &analysis.dom;
    let mut counts = HashMap::<_, usize>::default();
    for class in (0..dom.nodes.len()).flat_map(|node| classes(analysis, node)) {
        *counts.entry(class).or_default() += 1;
    }
    let mut groups = vec![Vec::new()];
    let mut places = HashMap::default();
    let mut group_of = vec![0; dom.nodes.len()];
    let mut cell_end = 0;
    for (index, node) in dom.nodes.iter().enumerate().skip(1) {
        let own_role = analysis.roles[index];
        if role::is_cell(own_role) && dom.size(index) <= LARGEST_DATA_CELL {
            cell_end = cell_end.max(node.end);
        }
        if node.is_text() || index < cell_end || field::under(analysis, fields, index).is_empty() {
            continue;
        }
        // Of "featured card", the class that others have too says what it is.
        let class = classes(analysis, index)
            .filter(|_| !matches!(own_role, "listitem" | "article"))
            .min_by_key(|class| std::cmp::Reverse(counts[class]));
        let path = (group_of[node.parent], node.tag, class);
        group_of[index] = *places.entry(path).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        if own_role != "row" && !role::is_cell(own_role) && node.tag != "tbody" {
            groups[group_of[index]].push(index);
        }
    }
    let repeated = groups.into_iter().filter(|members| members.len() > 1);
    let candidate = |members| Candidate {
        table: None,
        members,
    };
    repeated.map(candidate).collect()
}

pub(super) fn read(analysis: &Analysis, fields: &[usize], cards: &[usize]) -> Dataset {
    let dom = &analysis.dom;
    let (first, last) = (cards[0], cards[cards.len() - 1]);
    let list = dom
        .ancestors(first)
        .find(|&above| dom.nodes[above].end > last);
    let list = list.unwrap_or(0);
    let is_shared = |class: &&str| {
        let has_it = |&card: &usize| classes(analysis, card).any(|other| other == *class);
        cards.iter().all(has_it)
    };
    let shared = classes(analysis, first).filter(is_shared);
    let mut pattern = CardsPattern {
        list: dom.key(list),
        list_lineage: lineage(analysis, list),
        list_class: classes(analysis, list).next().unwrap_or_default().into(),
        place: 0,
        lineage: lineage(analysis, first),
        // Later ones may tell of a state that only these cards share.
        classes: shared.take(1).map(str::to_owned).collect(),
    };
    pattern.place = pattern
        .lists(analysis)
        .partition_point(|&other| other < list);
    pattern.dataset(analysis, fields, cards.to_vec())
}

/// Adds the siblings that have another class, but much the same parts.
fn with_odd_siblings(analysis: &Analysis, fields: &[usize], mut cards: Vec<usize>) -> Vec<usize> {
    let nodes = &analysis.dom.nodes;
    let keys = |card: usize| {
        keyed_fields(analysis, fields, card)
            .into_iter()
            .map(|(key, _)| key)
    };
    let known: HashSet<_> = cards.iter().take(50).flat_map(|&card| keys(card)).collect();
    let parents: HashSet<_> = cards.iter().map(|&card| nodes[card].parent).collect();
    let is_odd_card = |&node: &usize| {
        nodes[node].tag == nodes[cards[0]].tag
            && parents.contains(&nodes[node].parent)
            && cards.binary_search(&node).is_err()
            && {
                let shared = keys(node).filter(|key| known.contains(key)).count();
                shared > 1 && shared * 2 >= field::under(analysis, fields, node).len()
            }
    };
    let odd: Vec<_> = (0..nodes.len()).filter(is_odd_card).collect();
    cards.extend(odd);
    cards.sort_unstable();
    cards
}

/// Whether the first card is a row of bare words, laid out like the others but with none of their parts.
fn starts_with_header(analysis: &Analysis, fields: &[usize], cards: &[usize]) -> bool {
    let [first, rest @ ..] = cards else {
        return false;
    };
    let own = keyed_fields(analysis, fields, *first);
    let bounds = |node: usize| analysis.dom.nodes[node].bounds;
    let is_title = |(_, node): &(String, usize)| {
        let Field { text, link } = field::read(analysis, *node);
        link.is_empty()
            && text.len() <= LONGEST_HEADER
            && !text.contains(char::is_numeric)
            && bounds(*node).top < bounds(own[0].1).bottom
    };
    let is_unlike = |&card: &usize| {
        let keys = keyed_fields(analysis, fields, card);
        bounds(card).top + 1.0 >= bounds(*first).bottom
            && keys
                .iter()
                .all(|(key, _)| own.iter().all(|(other, _)| other != key))
    };
    own.len() > 1
        && !rest.is_empty()
        && own.iter().all(is_title)
        && rest.iter().take(50).all(is_unlike)
}

/// The titles in a row of another kind just above the cards, if most of a card's values have one.
fn headers_above<'f>(analysis: &Analysis, fields: &'f [usize], cards: &[usize]) -> &'f [usize] {
    let dom = &analysis.dom;
    let Some(&last) = fields[..fields.partition_point(|&field| field < cards[0])].last() else {
        return &[];
    };
    let is_before = |node: &usize| dom.nodes[*node].end <= cards[0];
    let row = dom
        .ancestors(last)
        .take_while(is_before)
        .last()
        .unwrap_or(last);
    let titles = field::under(analysis, fields, row);
    let values = field::under(analysis, fields, cards[0]);
    let named = values
        .iter()
        .filter_map(|&value| header_over(analysis, titles, value));
    let named = named.collect::<HashSet<_>>().len();
    let [head, first] = [row, cards[0]].map(|node| dom.nodes[node].bounds);
    let is_header = named > 1
        && named * 3 > values.len()
        && first.top - head.bottom < first.height()
        && starts_with_header(analysis, fields, &[row, cards[0]]);
    if is_header { titles } else { &[] }
}

fn header_over(analysis: &Analysis, headers: &[usize], node: usize) -> Option<String> {
    let own = analysis.dom.nodes[node].bounds;
    let header = headers.iter().find(|&&header| {
        let bounds = analysis.dom.nodes[header].bounds;
        bounds.left < own.right && own.left < bounds.right
    })?;
    Some(field::read(analysis, *header).text).filter(|_| analysis.roles[*header] != "checkbox")
}

/// Each with its place in the card: its class, the tags above it, and which of such it is.
fn keyed_fields(analysis: &Analysis, fields: &[usize], card: usize) -> Vec<(String, usize)> {
    let dom = &analysis.dom;
    let mut counts = HashMap::<_, usize>::default();
    let keyed = |&node: &usize| {
        // A title is the same value whether or not it is a link.
        let steps = path_in(analysis, card, node).filter(|&step| dom.nodes[step].tag != "a");
        let mut path: String = steps.flat_map(|step| [dom.nodes[step].tag, " "]).collect();
        path.extend(path_in(analysis, card, node).find_map(|step| classes(analysis, step).next()));
        let count = counts.entry(path.clone()).or_default();
        *count += 1;
        (format!("{path} {count}"), node)
    };
    field::under(analysis, fields, card)
        .iter()
        .map(keyed)
        .collect()
}

/// From a node up to its card, without that.
fn path_in(analysis: &Analysis, card: usize, node: usize) -> impl Iterator<Item = usize> {
    let path = [node].into_iter().chain(analysis.dom.ancestors(node));
    path.take_while(move |&step| step != card)
}

/// The page's own word for a value, if it has one that reads as a word.
fn name_of(analysis: &Analysis, card: usize, node: usize) -> String {
    let is_word = |class: &&str| {
        class.len() <= 30
            && class
                .chars()
                .all(|sign| sign.is_ascii_lowercase() || "-_".contains(sign))
    };
    let name = |step: usize| {
        let stated = analysis.dom.filled(step, "itemprop").filter(is_word);
        stated
            .or(classes(analysis, step).next().filter(is_word))
            .or(match analysis.roles[step] {
                "heading" => Some("title"),
                "img" => Some("picture"),
                role @ ("button" | "checkbox") => Some(role),
                _ => None,
            })
    };
    let found = path_in(analysis, card, node).take(2).find_map(name);
    found.unwrap_or("text").to_owned()
}

fn classes<'a>(analysis: &Analysis<'a>, node: usize) -> impl Iterator<Item = &'a str> + use<'a> {
    let all = analysis.dom.attribute(node, "class").unwrap_or_default();
    all.split_ascii_whitespace()
}

fn has_lineage(analysis: &Analysis, node: usize, lineage: &str) -> bool {
    let dom = &analysis.dom;
    let path = [node].into_iter().chain(dom.ancestors(node));
    path.map(|step| dom.nodes[step].tag)
        .eq(lineage.split_terminator(' '))
}
