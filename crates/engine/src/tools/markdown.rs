//! Turns Markdown into what a rich-text editor takes as a paste.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

pub(super) struct RichText {
    /// It has no element, attribute or address that could run script.
    pub html: String,
    /// The text that a reader of it sees.
    pub words: String,
}

impl RichText {
    pub fn of(markdown: &str) -> Self {
        let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES;
        let mut events = Vec::new();
        // For each link or picture that is open, whether it is kept.
        let mut kept = Vec::new();
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Start(Tag::HtmlBlock) => events.push(Event::Start(Tag::Paragraph)),
                Event::End(TagEnd::HtmlBlock) => {
                    events.pop_if(|last| *last == Event::HardBreak);
                    events.push(Event::End(TagEnd::Paragraph));
                }
                Event::Html(line) => {
                    events.push(Event::Text(line.trim_end().to_owned().into()));
                    events.push(Event::HardBreak);
                }
                Event::InlineHtml(text) => events.push(Event::Text(text)),
                Event::SoftBreak => events.push(Event::Text(" ".into())),
                Event::Start(Tag::Link { ref dest_url, .. } | Tag::Image { ref dest_url, .. }) => {
                    let is_kept = is_harmless(dest_url);
                    kept.push(is_kept);
                    events.extend(is_kept.then_some(event));
                }
                Event::End(TagEnd::Link | TagEnd::Image) => {
                    events.extend((kept.pop() == Some(true)).then_some(event));
                }
                other => events.push(other),
            }
        }
        let words = words_of(&events);
        let mut markup = String::new();
        html::push_html(&mut markup, events.into_iter());
        Self {
            html: markup,
            words,
        }
    }
}

fn is_harmless(address: &str) -> bool {
    match url::Url::parse(address) {
        Ok(url) => matches!(url.scheme(), "http" | "https" | "mailto" | "tel"),
        Err(error) => error == url::ParseError::RelativeUrlWithoutBase,
    }
}

fn words_of(events: &[Event]) -> String {
    let mut words = String::new();
    let mut open_pictures = 0;
    for event in events {
        match event {
            Event::Start(Tag::Image { .. }) => open_pictures += 1,
            Event::End(TagEnd::Image) => open_pictures -= 1,
            Event::Text(text) | Event::Code(text) if open_pictures == 0 => words.push_str(text),
            Event::HardBreak
            | Event::Start(Tag::List(_))
            | Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableCell,
            ) if !words.is_empty() && !words.ends_with('\n') => words.push('\n'),
            _ => {}
        }
    }
    words.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::RichText;

    #[test]
    fn each_block_is_a_line_of_the_words() {
        let rich = RichText::of("# One\n\nA **b**\nc\n\n- d\n  - [e](/e)");
        assert_eq!(rich.words, "One\nA b c\nd\ne");
        assert!(rich.html.contains(r#"<a href="/e">e</a>"#), "{}", rich.html);
    }

    #[test]
    fn raw_html_stays_text() {
        let rich = RichText::of("<script>\nx()\n</script>\n\na <img src=x onerror=y()>");
        assert_eq!(
            rich.html,
            "<p>&lt;script&gt;<br />\nx()<br />\n&lt;/script&gt;</p>\n<p>a &lt;img src=x onerror=y()&gt;</p>\n"
        );
    }

    #[test]
    fn an_address_that_runs_script_makes_no_link() {
        for address in [
            "javascript:x",
            "JavaScript:x",
            "java&#9;script:x",
            "< javascript:x>",
            "data:text/html,x",
        ] {
            assert_eq!(RichText::of(&format!("[a]({address})")).html, "<p>a</p>\n");
        }
    }
}
