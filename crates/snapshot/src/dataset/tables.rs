//! Tables and ARIA grids.

use super::field;
use super::model::{
    Candidate, Column, Dataset, Field, Pattern, Row, Source, TablePattern, is_fixed, lineage,
    number_in, row_at,
};
use crate::document::controls::Analysis;
use crate::document::role;
use foldhash::HashSet;
use std::collections::BTreeMap;

/// No span or index leads past this column.
const MOST_COLUMNS: usize = 2000;
const SORT_MARKS: [char; 11] = ['▲', '▼', '△', '▽', '▴', '▾', '↑', '↓', '↕', '⇅', ' '];

impl TablePattern {
    /// The same element, or else a table with the same header, the nearest in place first.
    pub fn read(&self, analysis: &Analysis) -> Option<Dataset> {
        let tables = rows_by_table(analysis);
        let is_same = |table: &&usize| analysis.dom.key(**table) == self.node;
        if let Some(&table) = tables.keys().find(is_same) {
            return Some(read(analysis, table));
        }
        let has_header = self.names.iter().any(|name| !name.is_empty());
        let found = tables.keys().map(|&table| read(analysis, table));
        let ranked = found.filter_map(|dataset| {
            let Source(Pattern::Table(other)) = &dataset.source else {
                return None;
            };
            let is_elsewhere = other.lineage != self.lineage;
            let fits = match has_header {
                true => other
                    .names
                    .iter()
                    .zip(&self.names)
                    .all(|(one, other)| one == other),
                false => !is_elsewhere,
            };
            let rank = (is_elsewhere, other.place.abs_diff(self.place));
            (fits && !other.names.is_empty()).then_some((rank, dataset))
        });
        ranked
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, dataset)| dataset)
    }
}

pub(super) fn candidates(analysis: &Analysis) -> Vec<Candidate> {
    let candidate = |(table, members)| Candidate {
        table: Some(table),
        members,
    };
    rows_by_table(analysis).into_iter().map(candidate).collect()
}

fn rows_by_table(analysis: &Analysis) -> BTreeMap<usize, Vec<usize>> {
    let dom = &analysis.dom;
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for row in 0..dom.nodes.len() {
        if analysis.roles[row] == "row" && analysis.visibility[row].visible {
            let table = dom
                .ancestors(row)
                .find(|&above| role::is_table(&analysis.dom, above));
            let table = table.unwrap_or(dom.nodes[row].parent);
            tables.entry(table).or_default().push(row);
        }
    }
    tables
}

/// Those that take up a column, seen or not.
fn cells_of(analysis: &Analysis, row: usize) -> Vec<usize> {
    let nodes = &analysis.dom.nodes;
    let mut cells = Vec::new();
    let mut next = row + 1;
    while next < nodes[row].end {
        let is_cell = role::is_cell(analysis.roles[next]) || matches!(nodes[next].tag, "td" | "th");
        if is_cell && (nodes[next].laid_out || analysis.visibility[next].rendered) {
            cells.push(next);
        }
        let is_closed = is_cell || analysis.roles[next] == "row";
        next = if is_closed { nodes[next].end } else { next + 1 };
    }
    cells
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Header,
    Body,
    Footer,
}

fn part_of(analysis: &Analysis, row: usize, cells: &[usize]) -> Part {
    let dom = &analysis.dom;
    let is_header = |&cell: &usize| {
        analysis.roles[cell] == "columnheader" && dom.attribute(cell, "scope") != Some("row")
    };
    // The corner above the rows' own headers is often a plain, empty cell.
    let is_corner = |cell: usize| field::read(analysis, cell).text.is_empty();
    match (dom.nodes[dom.nodes[row].parent].tag, cells) {
        ("thead", _) => Part::Header,
        ("tfoot", _) => Part::Footer,
        (_, [first, rest @ ..])
            if rest.iter().all(is_header)
                && (is_header(first) || !rest.is_empty() && is_corner(*first)) =>
        {
            Part::Header
        }
        _ => Part::Body,
    }
}

/// Puts each cell in its column. A span's text stands in its first column and row, but that of a
/// header in all of its columns. Also gives how many columns have a cell.
fn lay_out(analysis: &Analysis, rows: &[usize]) -> (Vec<(Part, Row)>, usize) {
    let dom = &analysis.dom;
    let mut laid_out = Vec::new();
    // For each column, how many more rows a cell from above takes.
    let mut taken: Vec<usize> = Vec::new();
    let mut drawn = HashSet::default();
    let mut group = 0;
    for &node in rows {
        let parent = dom.nodes[node].parent;
        if std::mem::replace(&mut group, parent) != parent && dom.nodes[node].tag == "tr" {
            taken.clear();
        }
        let cells = cells_of(analysis, node);
        let part = part_of(analysis, node, &cells);
        let mut row = row_at(analysis, node, "aria-rowindex");
        let mut column = 0;
        for &cell in &cells {
            let number = |name| number_in(analysis, cell, name);
            while taken.get(column).is_some_and(|&rows| rows > 0) {
                column += 1;
            }
            column = number("aria-colindex").map_or(column, |index| index.saturating_sub(1));
            column = column.min(MOST_COLUMNS);
            let across = number("colspan").or(number("aria-colspan")).unwrap_or(1);
            let down = number("rowspan").or(number("aria-rowspan")).unwrap_or(1);
            let end = column + across.clamp(1, (MOST_COLUMNS - column).max(1));
            let filled = if part == Part::Header {
                end
            } else {
                column + 1
            };
            row.number = row.number.or(number("aria-rowindex"));
            row.fields
                .resize(row.fields.len().max(filled), Field::default());
            row.fields[column..filled].fill(match part {
                Part::Header => field::read_header(analysis, cell),
                _ => field::read(analysis, cell),
            });
            taken.resize(taken.len().max(end), 0);
            taken[column..end].fill(if down == 0 { usize::MAX } else { down });
            drawn.extend(column..end);
            column = end;
        }
        for rows in &mut taken {
            *rows = rows.saturating_sub(1);
        }
        let is_filler = cells.is_empty() || row.is_blank() && dom.is_true(node, "aria-hidden");
        if !is_filler {
            laid_out.push((part, row));
        }
    }
    (laid_out, drawn.len())
}

/// A grid may keep its rows in any order, and its pinned columns in rows of their own.
fn join_by_number(rows: &mut Vec<(Part, Row)>) {
    let is_numbered = |(part, row): &(Part, Row)| *part != Part::Body || row.number.is_some();
    if !rows.iter().all(is_numbered) {
        return;
    }
    rows.sort_by_key(|(part, row)| (*part as u8, row.number));
    rows.dedup_by(|(part, later), (first_part, first)| {
        let is_apart =
            |(one, other): (&Field, &Field)| one.text.is_empty() || other.text.is_empty();
        let is_same = part == first_part
            && later.number.is_some()
            && later.number == first.number
            && first.fields.iter().zip(&later.fields).all(is_apart);
        if is_same {
            let width = first.fields.len().max(later.fields.len());
            first.fields.resize(width, Field::default());
            for (place, field) in first.fields.iter_mut().zip(later.fields.drain(..)) {
                if place.text.is_empty() {
                    *place = field;
                }
            }
        }
        is_same
    });
}

/// Each column's headers from the top down.
fn names_from(headers: &[(Part, Row)]) -> Vec<String> {
    let width = headers.iter().map(|(_, row)| row.fields.len()).max();
    let name = |column: usize| {
        let texts = headers.iter().filter_map(|(_, row)| row.fields.get(column));
        let mut words: Vec<_> = texts
            .map(|field| field.text.trim_matches(SORT_MARKS))
            .collect();
        words.retain(|text| !matches!(*text, "" | "[ ]" | "[x]"));
        words.dedup();
        words.join(" ").replace('\n', " ")
    };
    (0..width.unwrap_or(0)).map(name).collect()
}

/// A list that draws only some of its rows holds the place of the others with empty ones.
fn drop_spacers(rows: &mut Vec<Row>, width: usize) {
    let filled = rows.iter().filter(|row| !row.is_blank());
    let tallest = filled.map(|row| row.height).fold(0.0, f32::max);
    rows.retain(|row| {
        let is_like_others =
            row.fields.len() == width && (2.5..=tallest + 1.0).contains(&row.height);
        !row.is_blank() || row.number.is_some() || is_like_others
    });
}

pub(super) fn read(analysis: &Analysis, table: usize) -> Dataset {
    let tables = rows_by_table(analysis);
    let (mut all, drawn_columns) = lay_out(analysis, &tables[&table]);
    join_by_number(&mut all);
    let is_header = |(part, _): &&(Part, Row)| *part == Part::Header;
    let header_rows = all.iter().take_while(is_header).count();
    let mut names = names_from(&all[..header_rows]);
    let widths = all.iter().map(|(_, row)| row.fields.len());
    let width = widths.max().unwrap_or(0);
    // A header that stays in view is often a table of its own, just before.
    if let Some((_, rows)) = tables
        .range(..table)
        .next_back()
        .filter(|_| header_rows == 0)
    {
        let (before, _) = lay_out(analysis, rows);
        let borrowed = names_from(&before);
        if before.iter().all(|row| is_header(&row)) && borrowed.len() == width {
            names = borrowed;
        }
    }
    names.resize(width, String::new());

    let mut rows = Vec::new();
    let mut footer = Vec::new();
    for entry in all.drain(header_rows..) {
        match entry {
            (Part::Footer, row) => footer.extend(row.fields.into_iter().map(|field| field.text)),
            (Part::Header, _) if names_from(std::slice::from_ref(&entry)) == names => {}
            (_, row) => rows.push(row),
        }
    }
    footer.retain(|text| !text.is_empty());
    drop_spacers(&mut rows, width);
    let own_lineage = lineage(analysis, table);
    let earlier = tables
        .range(..table)
        .map(|(&other, _)| lineage(analysis, other));
    let column = |(place, name): (usize, &String)| Column {
        key: place.to_string(),
        name: name.clone(),
    };
    Dataset {
        columns: names.iter().enumerate().map(column).collect(),
        rows,
        footer,
        declared_rows: number_in(analysis, table, "aria-rowcount")
            .map(|count| count.saturating_sub(header_rows)),
        has_guessed_header: false,
        undrawn_columns: number_in(analysis, table, "aria-colcount")
            .map_or(0, |count| count.saturating_sub(drawn_columns)),
        is_fixed: tables[&table]
            .last()
            .is_some_and(|&row| is_fixed(analysis, row)),
        source: Source(Pattern::Table(TablePattern {
            node: analysis.dom.key(table),
            place: earlier.filter(|other| *other == own_lineage).count(),
            lineage: own_lineage,
            names,
        })),
    }
}
