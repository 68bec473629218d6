//! Joins letters into words and lines. A PDF has neither: it only says where each letter goes.
//! Lines stay in the order in which they are drawn, which keeps columns apart.

use crate::letters::Letter;
use icu_normalizer::ComposingNormalizerBorrowed;

// These are in units of the size of the type.
const WORD_GAP: f64 = 0.15;
const COLUMN_GAP: f64 = 1.2;
const LINE_STEP: f64 = 0.7;
const PARAGRAPH_STEP: f64 = 1.8;
const INDEX_STEP: f64 = 0.12;

pub(crate) fn write(letters: Vec<Letter>) -> String {
    let mut text = String::new();
    let mut last: Option<&Letter> = None;
    for line in letters
        .chunk_by(|one, next| step(one, next).abs() < LINE_STEP && one.along.dot(next.along) > 0.9)
    {
        let written = write_line(line);
        if written.is_empty() {
            continue;
        }
        if let Some(last) = last {
            text.push_str(if step(last, &line[0]).abs() > PARAGRAPH_STEP {
                "\n\n"
            } else {
                "\n"
            });
        }
        text.push_str(&written);
        last = line.first();
    }
    text
}

/// How far the next letter's baseline is below this one's.
fn step(one: &Letter, next: &Letter) -> f64 {
    one.along.cross(next.start - one.start) / one.size.max(next.size)
}

fn write_line(line: &[Letter]) -> String {
    let mut letters: Vec<_> = line.iter().collect();
    let is_mixed = line
        .iter()
        .any(|letter| letter.text.contains(runs_leftward));
    if is_mixed {
        let place = |letter: &Letter| letter.start.to_vec2().dot(line[0].along);
        letters.sort_by(|one, other| place(one).total_cmp(&place(other)));
    }
    let mut pieces = Vec::new();
    let mut base = letters[0];
    let mut last = letters[0];
    let mut closing = "";
    for (index, letter) in letters.into_iter().enumerate() {
        let gap = (letter.start - last.end).dot(last.along) / last.size.max(letter.size);
        let is_smaller = !is_mixed && letter.size < 0.9 * base.size;
        let (opening, closes) = match step(base, letter) {
            step if is_smaller && step < -INDEX_STEP && gap < COLUMN_GAP => ("<sup>", "</sup>"),
            step if is_smaller && step > INDEX_STEP && gap < COLUMN_GAP => ("<sub>", "</sub>"),
            _ => ("", ""),
        };
        if closes != closing {
            pieces.push(closing);
        }
        if index > 0 && gap.abs() > COLUMN_GAP {
            pieces.push("  ");
        } else if gap > WORD_GAP && last.text != " " && letter.text != " " {
            pieces.push(" ");
        }
        if closes != closing {
            pieces.push(opening);
        }
        pieces.push(&letter.text);
        closing = closes;
        last = letter;
        if closes.is_empty() {
            base = letter;
        }
    }
    pieces.push(closing);
    if is_mixed {
        to_reading_order(&mut pieces);
    }
    spell_out(pieces.concat().trim())
}

/// Hebrew, Arabic and their relatives, without the digits, which run rightward there too.
fn runs_leftward(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
        && !letter.is_numeric()
}

/// Turns pieces that stand from left to right into the order in which they are read. The line runs
/// as most of its letters do, and each stretch of the others is turned by itself.
fn to_reading_order(pieces: &mut [&str]) {
    let is_leftward = |piece: &&str| piece.contains(runs_leftward);
    let is_rightward = |piece: &&str| !is_leftward(piece) && piece.contains(char::is_alphanumeric);
    let count = |test: &dyn Fn(&&str) -> bool| pieces.iter().filter(|piece| test(piece)).count();
    let words = count(&|piece| is_rightward(piece) && piece.contains(char::is_alphabetic));
    if count(&is_leftward) < words {
        return turn_stretches(pieces, is_leftward, is_rightward);
    }
    pieces.reverse();
    for stretch in pieces.split_mut(|piece| *piece == "  ") {
        // Numbers that stand side by side are read from the right, but words from the left.
        let has_words = stretch
            .iter()
            .any(|piece| is_rightward(piece) && piece.contains(char::is_alphabetic));
        turn_stretches(stretch, is_rightward, |piece| {
            is_leftward(piece) || !has_words && *piece == " "
        });
    }
}

/// Reverses what lies between the first and the last `member` of each part that no `border`
/// divides.
fn turn_stretches(
    pieces: &mut [&str],
    member: impl Fn(&&str) -> bool,
    border: impl Fn(&&str) -> bool,
) {
    for part in pieces.split_mut(border) {
        if let (Some(first), Some(last)) = (
            part.iter().position(&member),
            part.iter().rposition(&member),
        ) {
            part[first..=last].reverse();
        }
    }
}

/// Fonts name ligatures, joined forms and radicals, which nobody would search for.
fn spell_out(text: &str) -> String {
    let mut spelt = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
                spelt.extend(
                    ComposingNormalizerBorrowed::new_nfkc().normalize_iter([letter].into_iter()),
                );
            }
            _ => spelt.push(letter),
        }
    }
    spelt
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each piece is a text, its left end, its baseline and its size.
    fn read(pieces: &[(&str, f64, f64, f64)]) -> String {
        let letters = pieces.iter().flat_map(|&(text, left, baseline, size)| {
            let at = move |place: u32| (left + f64::from(place) * size / 2.0, baseline).into();
            (0..).zip(text.chars()).map(move |(place, letter)| Letter {
                text: letter.into(),
                start: at(place),
                end: at(place + 1),
                along: (1.0, 0.0).into(),
                size,
                is_blank: false,
            })
        });
        write(letters.collect())
    }

    #[test]
    fn gaps_make_words_columns_and_paragraphs() {
        let pieces = [
            ("ﬁr", 0.0, 10.0, 10.0),
            ("st", 10.5, 10.0, 10.0),
            ("row", 24.0, 10.0, 10.0),
            ("19", 90.0, 10.0, 10.0),
            ("99", 100.0, 6.0, 6.0),
            ("next", 0.0, 22.0, 10.0),
            ("far", 0.0, 60.0, 10.0),
        ];
        assert_eq!(read(&pieces), "first row  19<sup>99</sup>\nnext\n\nfar");
    }

    #[test]
    fn a_line_that_runs_leftward_is_read_from_its_right_end() {
        let drawn = ["12.50", " ", &"שלום עולם".chars().rev().collect::<String>()].concat();
        assert_eq!(read(&[(&drawn, 0.0, 10.0, 10.0)]), "שלום עולם 12.50");
    }
}
