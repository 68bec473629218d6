//! Cuts a text into the keys and insertions that type it.

use crate::page::types::FieldKind;
use unicode_segmentation::UnicodeSegmentation;

/// Longer text goes in as a paste would, except for its last character.
const MOST_KEYS: usize = 200;

#[derive(Debug, PartialEq)]
pub(super) enum Stroke<'t> {
    Key(char),
    Text(&'t str),
    /// A new paragraph in an editor.
    Break,
}

pub(super) fn strokes(text: &str, kind: FieldKind) -> Vec<Stroke<'_>> {
    let length = text.chars().count();
    if kind == FieldKind::Terminal {
        let stroke = |grapheme| match grapheme {
            "\n" => Stroke::Key('\n'),
            "\t" => Stroke::Key('\t'),
            other => stroke_for(other),
        };
        return text.graphemes(true).map(stroke).collect();
    }
    match text.grapheme_indices(true).next_back() {
        Some((at, last)) if length > MOST_KEYS => vec![Stroke::Text(&text[..at]), stroke_for(last)],
        _ => text.graphemes(true).map(stroke_for).collect(),
    }
}

/// Whole lines, because editors close brackets and indent as keys come.
pub(super) fn insertions(text: &str, kind: FieldKind) -> Vec<Stroke<'_>> {
    let mut strokes: Vec<_> = match kind {
        FieldKind::Editor => text
            .split('\n')
            .flat_map(|line| [Stroke::Break, Stroke::Text(line)])
            .skip(1)
            .collect(),
        _ => vec![Stroke::Text(text)],
    };
    strokes.retain(|stroke| *stroke != Stroke::Text(""));
    strokes
}

/// Only keys reach what is no field.
pub(super) fn keys(text: &str) -> Vec<Stroke<'static>> {
    text.chars()
        .filter(|character| !character.is_control() || matches!(character, '\n' | '\t'))
        .map(Stroke::Key)
        .collect()
}

fn stroke_for(grapheme: &str) -> Stroke<'_> {
    match grapheme.parse::<char>() {
        Ok(character) if !character.is_control() && character.len_utf16() == 1 => {
            Stroke::Key(character)
        }
        _ => Stroke::Text(grapheme),
    }
}

#[cfg(test)]
mod tests {
    use super::Stroke::*;
    use super::*;

    #[test]
    fn what_no_key_makes_is_inserted() {
        assert_eq!(
            strokes("a中😀\n", FieldKind::Lines),
            [Key('a'), Key('中'), Text("😀"), Text("\n")]
        );
    }

    #[test]
    fn an_editor_gets_whole_lines() {
        assert_eq!(
            insertions("f(\n\n)", FieldKind::Editor),
            [Text("f("), Break, Break, Text(")")]
        );
    }

    #[test]
    fn a_long_text_ends_with_a_key() {
        let text = "a".repeat(MOST_KEYS) + "b";
        assert_eq!(
            strokes(&text, FieldKind::Line),
            [Text(&text[..MOST_KEYS]), Key('b')]
        );
    }
}
