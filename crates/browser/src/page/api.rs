//! Every call that Rust makes to the page's scripts.
//!
//! `page/api.d.ts` declares the same calls for TypeScript, and `page/index.js` implements them. A
//! test here fails if the two lists differ in a call or in an argument's name.

use crate::error::Obstacle;
use crate::page::call::{NodeRef, PageCall};
use crate::page::types::*;
use serde::Serialize;

/// Each entry is the function's name in the page, the Rust type with its arguments, and the result.
/// `with_nodes` marks a result that holds a [`PageNode`].
macro_rules! page_calls {
    ($(
        $(#[$doc:meta])*
        $function:literal $name:ident { $($argument:ident: $type:ty),* $(,)? } -> $reply:ty $(, $with_nodes:ident)?;
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Serialize)]
            #[serde(rename_all = "camelCase")]
            pub(crate) struct $name { $(pub $argument: $type),* }

            impl PageCall for $name {
                const NAME: &'static str = $function;
                const RETURNS_NODES: bool = !stringify!($($with_nodes)?).is_empty();
                type Reply = $reply;
            }
        )*

        #[cfg(test)]
        const CALLS: &[(&str, &[&str])] = &[$(($function, &[$(stringify!($argument)),*])),*];
    };
}

page_calls! {
    // A document's start

    /// Adds the listeners that guard and report. It runs before the page's own script.
    "start" Start {} -> ();
    /// Reports what is in storage, if the document is of one of these sites. `None` stands for all
    /// sites.
    "noteArrival" NoteArrival { sites: Option<Vec<String>> } -> ();

    // Actions and waiting

    /// Tells whether the document has changed since it was captured.
    "beginAction" BeginAction { has_shadow: bool } -> bool;
    "endAction" EndAction {} -> ();
    /// Answers after so many animation frames, once every task that is ready has run.
    "pendingWork" GetPendingWork { frames: u8 } -> PendingWork;
    "nextFrames" NextFrames { count: u8 } -> ();
    /// Waits for the brief timers with which a page reacts to input, and tells whether there were
    /// any.
    "awaitBriefTimers" AwaitBriefTimers {} -> bool;
    "animationsEnd" AnimationsEnd {} -> ();
    /// Ends at once if the document has changed since it was captured.
    "nextChange" NextChange { most_ms: u64 } -> ();
    "nextMutation" NextMutation { most_ms: u64 } -> ();
    "untilParsed" UntilParsed { most_ms: u64 } -> ();
    /// `first_ms` is how long to wait for a first change.
    "untilQuiet" UntilQuiet { first_ms: u64 } -> ();
    "redraw" GetRedraw {} -> Redraw;
    "isHidden" IsHidden {} -> bool;
    "userActivation" GetUserActivation {} -> UserActivation;

    // The browser's prompts

    /// `native` makes the browser's own call, `cancel` fails it, and `hold` leaves it waiting.
    "answerPrompt" AnswerPrompt { id: i64, answer: &'static str } -> ();
    /// Gives a latitude and longitude to one request, or with no id to all that watch the location.
    "answerLocation" AnswerLocation { id: Option<i64>, location: [f64; 2] } -> ();
    /// Keeps the document's frames from going to other programs' addresses.
    "blockProgramFrames" BlockProgramFrames {} -> ();
    /// Whether the probe key came, or something in the document could have taken it.
    "explainsProbe" ExplainsProbe {} -> bool;

    // Captures

    /// Also marks the document as unchanged, so it must go straight before the capture.
    "beforeCapture" BeforeCapture {} -> CaptureHints, with_nodes;
    /// Whether an effect may bring out the text of each, which has the colour of its background.
    "mayShowText" MayShowText { elements: Vec<NodeRef> } -> Vec<bool>;
    /// These two go straight before and after a capture that is to be patched later.
    "prepareMirror" PrepareMirror {} -> ();
    "makeMirror" MakeMirror { version: u64 } -> ();
    "dropMirror" DropMirror {} -> ();
    /// Gives the patch as JSON text.
    "patchSince" PatchSince {
        from: u64, to: u64, styles: &'static [&'static str], loose: Vec<usize>, most_work: usize,
    } -> String;
    /// Tells whether the last patch missed something, which the next one then has.
    "sweep" Sweep {} -> bool;
    "revealedNodes" RevealedNodes {} -> PatchNodes, with_nodes;
    /// `enclosed` are nodes in closed shadow roots, which script cannot reach from outside.
    "countMatches" CountMatches { selector: String, with_attributes: bool, enclosed: Vec<NodeRef> } -> Counted;
    "watchPrinting" WatchPrinting {} -> ();
    "takePrintout" TakePrintout {} -> Printout;

    // The pointer

    "viewport" GetViewport {} -> Viewport;
    /// Whether only a part of the viewport is on the screen.
    "isZoomedIn" IsZoomedIn {} -> bool;
    "measureWidth" MeasureWidth {} -> PageWidth;
    /// With `press`, the document stops the next press if that lands on another element.
    "aim" Aim { target: NodeRef, scroll: Option<ScrollPosition>, press: bool } -> Result<Spot, Obstacle>;
    /// Checks that a point reaches the frame that `owner` holds.
    "aimThrough" AimThrough { owner: NodeRef, point: Point, press: bool } -> Option<Obstacle>;
    /// Tells whether the document stopped the press, and ends its watch for one.
    "pressMissed" PressMissed {} -> bool;
    /// Presses a control that is only for screen readers, as those do.
    "activate" Activate { target: NodeRef } -> ();
    /// A point near a list at which a press would reach no control.
    "blankSpotNear" BlankSpotNear { list: NodeRef } -> Option<Point>;
    /// As `pressMissed`, but the watch goes on.
    "pressWasStopped" PressWasStopped {} -> bool;
    /// Notes the place of the node, or else of what is at the point, before a drag.
    "watchDrag" WatchDrag { node: Option<NodeRef>, point: Point } -> ();
    "dragResult" DragResult {} -> Option<Dragged>;
    "findWords" FindWords { node: NodeRef, words: String, is_within: bool, occurrence: Option<usize> } -> Result<FoundWords, Obstacle>;
    "correctSelection" CorrectSelection {} -> bool;
    "acceptsDrop" AcceptsDrop {} -> bool;
    /// Scrolls the pane around a node, or the main one. `None` if there is no such pane.
    "scrollPane" ScrollPane { node: Option<NodeRef>, motion: Motion } -> Option<Scrolled>;
    "bringIntoView" BringIntoView { node: NodeRef } -> ();

    // Fields and lists

    /// Focuses the field in or around a node. With no node, it takes the field that has the focus.
    "enterField" EnterField { node: Option<NodeRef> } -> Result<Field, Obstacle>;
    /// Whether a click on the node is a harmless way to look for a field.
    "mayOpenField" MayOpenField { node: NodeRef } -> bool;
    /// Whether the next keys must wait for the field's reaction to the last one.
    "fieldIsSlow" FieldIsSlow {} -> bool;
    /// The content of the field that was entered, or `None` if it has gone.
    "readBack" ReadBack {} -> Option<String>;
    /// Sets a date, colour or range. Gives the field's type if the text is not in its format.
    "setPicked" SetPicked { text: String } -> Option<String>;
    /// Takes the focus from the field that was entered, and gives it back.
    "commitField" CommitField { with_tab: bool } -> ();
    "enteredField" EnteredField {} -> PageNode, with_nodes;
    /// Tells whether the editor took the text.
    "offerAsPaste" OfferAsPaste { content: Copied } -> bool;
    /// What the editor would copy, or `None` if it does not say. No clipboard changes.
    "readSelection" ReadSelection {} -> Option<String>;
    /// Names the kinds of formatting that the editor does not have as this markup has them.
    "wrongFormats" WrongFormats { html: String, is_whole: bool } -> Vec<String>;
    /// The canvas or cell at a node, or with no node whatever has the focus. `None` if that takes
    /// no text.
    "enterSurface" EnterSurface { node: Option<NodeRef> } -> Option<Surface>;
    /// Waits up to so many frames for a field to show and take the focus.
    "fieldOpens" FieldOpens { frames: u8 } -> bool;
    /// The text of the cell that was entered. `None` if it has gone, or its editor is open.
    "cellText" CellText {} -> Option<String>;
    "paste" Paste { content: Copied } -> ();
    "clearField" ClearField { field: NodeRef } -> ();
    /// The element that keys go to, if it is in this document.
    "focusedElement" FocusedElement {} -> Option<PageNode>, with_nodes;

    /// What the browser may be drawing over the page for the focused field: a list, or a validation
    /// bubble.
    "popupText" PopupText {} -> String;

    /// `None` unless the node is a file field.
    "takesFiles" TakesFiles { node: NodeRef } -> Option<FileField>;
    /// `None` unless the node is a native list.
    "listOptions" ListOptions { node: NodeRef } -> Option<Choices>;
    /// Gives the list as the page left it, if it is still there.
    "chooseOptions" ChooseOptions { select: NodeRef, indexes: Vec<usize> } -> Option<Choices>;
    "closeList" CloseList { select: NodeRef } -> ();
    /// Closes the menu of a native list that is open, and gives its options.
    "takeOpenedList" TakeOpenedList {} -> Option<Choices>;
    "chooseInOpenedList" ChooseInOpenedList { index: usize } -> ();

    // Passwords and storage

    /// Guards a password field that a capture found.
    "adoptPassword" AdoptPassword { field: NodeRef } -> ();
    "heldPasswords" HeldPasswords {} -> Vec<String>;
    "revealsPassword" RevealsPassword {} -> bool;
    "markScripted" MarkScripted {} -> ();
    /// `was_asked` says that the owner has seen what the form's other fields hold.
    "fillPassword" FillPassword { field: NodeRef, password: String, was_asked: bool } -> Filled;
    "fillCode" FillCode { field: NodeRef, code: String } -> Filled;
    /// The Rust type of the result is the policy's, which this crate does not know.
    "describeForm" DescribeForm { field: NodeRef } -> serde_json::Value;
    "readableText" ReadableText {} -> String;
    /// `None` if there is too much to compare.
    "comparableItems" ComparableItems {} -> Option<Vec<String>>;
    "storageKeys" StorageKeys {} -> Vec<String>;
    "storageChecked" StorageChecked {} -> ();

    // Wallets

    /// The input goes to the node, or else the point, or else the focused element if `at_focus` is
    /// set.
    "surveyWallet" SurveyWallet {
        node: Option<NodeRef>, point: Option<Point>, at_focus: bool, selectors: Vec<String>,
    } -> Survey;
    "armGate" ArmGate { gate: Gate } -> ();
    /// All but the address are selectors.
    "pressNextStep" PressNextStep { address: String, steps: Vec<String>, alarm: String, checking: String } -> Pressed;
    "shownBy" ShownBy { selector: String } -> Vec<PageNode>, with_nodes;
}

#[cfg(test)]
mod tests {
    use super::CALLS;
    use std::collections::BTreeMap;

    type Signatures = BTreeMap<String, Vec<String>>;

    fn camel_case(name: &str) -> String {
        let mut words = name.split('_');
        let mut joined = words.next().unwrap().to_owned();
        for word in words {
            joined += &word[..1].to_uppercase();
            joined += &word[1..];
        }
        joined
    }

    /// Reads members of the forms `name(): Result;` and `name(args: { one: Type; other: Type }):
    /// Result;`.
    fn declared_in_typescript() -> Signatures {
        let source = include_str!("../../page/api.d.ts");
        let (_, interface) = source.split_once("interface PageApi {").unwrap();
        let code: String = interface
            .lines()
            .filter(|line| !line.trim().starts_with("//"))
            .collect();
        let mut signatures = Signatures::new();
        let mut rest = code.as_str();
        while let Some((before, after)) = rest.split_once('(') {
            let name = before.rsplit(' ').next().unwrap();
            let (parameters, after) = after.split_once(')').unwrap();
            let fields = parameters.split_once('{').map_or("", |(_, fields)| fields);
            let arguments = fields
                .split(';')
                .filter_map(|field| Some(field.split_once(':')?.0.trim().to_owned()));
            signatures.insert(name.to_owned(), arguments.collect());
            rest = after;
        }
        signatures
    }

    #[test]
    fn rust_and_typescript_declare_the_same_calls() {
        let mut in_typescript = declared_in_typescript();
        for (name, arguments) in CALLS {
            let arguments: Vec<_> = arguments
                .iter()
                .map(|argument| camel_case(argument))
                .collect();
            assert_eq!(
                in_typescript.remove(*name),
                Some(arguments),
                "{name} differs in api.d.ts"
            );
        }
        assert_eq!(in_typescript, Signatures::new(), "only api.d.ts has these");
    }
}
