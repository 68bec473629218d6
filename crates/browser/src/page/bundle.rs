//! Joins the modules in `page/` into the scripts that each document runs, so that a build needs no
//! JavaScript tools.
//!
//! Each module becomes a function that runs once and returns its exports. That takes only these
//! forms, at the start of a line: `import { a, b } from "./name.js"`, `export function`, `export
//! async function` and `export const`. Indentation and comments of one line are left out, so no
//! string that spans lines may depend on those.

use crate::page::api::Start;
use crate::page::call::{API_OBJECT, as_source};
use std::sync::LazyLock;

macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../page/", $name, ".js")))),*]
    };
}

/// The modules of the isolated world. Each comes after all that it imports.
const MODULES: &[(&str, &str)] = modules![
    "tree",
    "looks",
    "acting",
    "waiting",
    "redraw",
    "changes",
    "animations",
    "reactions",
    "reports",
    "passing",
    "passwords",
    "validation",
    "prompts",
    "probe",
    "roots",
    "storage",
    "print",
    "clipboard",
    "pointer",
    "drags",
    "selection",
    "editors",
    "fields",
    "surfaces",
    "lists",
    "scroll",
    "secrets",
    "wallet",
    "count",
    "width",
    "misses",
    "styles",
    "mirror",
    "reading",
    "patch",
    "watch",
    "index",
];

/// Each of these files is one function that runs in the page's own world, and takes the channel's
/// name.
const MAIN_WORLD: &[(&str, &str)] = modules![
    "main-world/timers",
    "main-world/copy",
    "main-world/prompts",
    "main-world/shadows"
];

/// How a second run of the script in the same world fails, which does no harm.
pub(crate) const SECOND_RUN: &str = "Identifier 'marlinPage' has already been declared";

/// The name of the events by which the two worlds talk. A page cannot guess it.
static CHANNEL: LazyLock<String> = LazyLock::new(|| {
    format!(
        "c{:x}",
        getrandom::u64().expect("the system has randomness")
    )
});

pub(crate) static MAIN_WORLD_SCRIPT: LazyLock<String> = LazyLock::new(|| {
    MAIN_WORLD
        .iter()
        .map(|(_, function)| format!("({function})('{}');", *CHANNEL))
        .collect()
});

pub(crate) static ISOLATED_SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let modules: String = MODULES
        .iter()
        .map(|(name, source)| link(name, source))
        .collect();
    let start = as_source(&Start {});
    format!(
        "const {API_OBJECT} = (function (CHANNEL) {{\n'use strict';\n{modules}return $index.api;\n}})('{}');\n{start}",
        *CHANNEL
    )
});

/// Gives a statement that runs a module, and keeps its exports in `$name`.
fn link(name: &str, source: &str) -> String {
    let mut body = String::new();
    let mut exports = Vec::new();
    let mut in_import = false;
    for line in source.lines() {
        in_import |= line.starts_with("import ");
        if in_import {
            in_import = !line.ends_with(';');
            body += &line
                .replace("import {", "const {")
                .replace("from \"./", "= $")
                .replace(".js\"", "");
        } else if let Some(declaration) = line.strip_prefix("export ") {
            exports.push(declared_name(declaration));
            body += declaration;
        } else if is_comment(line.trim_start()) {
            // Every document has to scan the script, so it is kept short.
            continue;
        } else {
            body += line.trim_start();
        }
        body.push('\n');
    }
    format!(
        "const ${name} = (function () {{\n{body}return {{ {} }};\n}})();\n",
        exports.join(", ")
    )
}

/// Whether the whole line is a comment that begins and ends on it.
fn is_comment(line: &str) -> bool {
    let is_block = line.starts_with("/*") && line.find("*/") == Some(line.len() - 2);
    is_block || line.starts_with("//")
}

fn declared_name(declaration: &str) -> &str {
    let keywords = ["function ", "async function ", "const "];
    let rest = keywords
        .iter()
        .find_map(|keyword| declaration.strip_prefix(keyword));
    let rest = rest.expect("a module exports only functions and constants");
    rest.split([' ', '(']).next().unwrap_or(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_becomes_a_function_that_returns_its_exports() {
        let source = "// About it.\nimport {\n  a,\n} from \"./tree.js\";\n/** Doc. */\nexport const B = 1;\n\
            export async function c() {\n  /** @type {X} */ (a).go();\n}\n";
        let linked = "const $m = (function () {\nconst {\n  a,\n} = $tree;\nconst B = 1;\n\
            async function c() {\n/** @type {X} */ (a).go();\n}\nreturn { B, c };\n})();\n";
        assert_eq!(link("m", source), linked);
    }

    #[test]
    fn each_module_comes_after_all_that_it_imports() {
        for (place, (name, source)) in MODULES.iter().enumerate() {
            for import in source.split("from \"./").skip(1) {
                let (imported, _) = import.split_once(".js").unwrap();
                let is_earlier = MODULES[..place]
                    .iter()
                    .any(|(earlier, _)| *earlier == imported);
                assert!(
                    is_earlier,
                    "{name} imports {imported}, which is not listed before it"
                );
            }
        }
    }

    #[test]
    fn the_script_declares_one_name() {
        assert!(ISOLATED_SCRIPT.starts_with(&format!("const {API_OBJECT} = ")));
        assert!(SECOND_RUN.contains(API_OBJECT));
        assert!(!ISOLATED_SCRIPT.contains("\nimport ") && !ISOLATED_SCRIPT.contains("\nexport "));
    }
}
