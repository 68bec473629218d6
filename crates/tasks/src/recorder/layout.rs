//! Writes a task file for people to read.

use serde_json::{Value, json};

/// One action or list of checks a line, which is easier to read and to edit than one member a line.
pub fn layout(task: &Value) -> String {
    let step = |step: &Value| {
        let mark = if step["unproved"] == true {
            ",\n     \"unproved\": true"
        } else {
            ""
        };
        format!(
            "    {{\"do\": {},\n     \"check\": {}{mark}}}",
            step["do"], step["check"]
        )
    };
    let member = |(key, value): (&String, &Value)| match value.as_array() {
        Some(steps) if key == "steps" => {
            format!(
                "  \"steps\": [\n{}\n  ]",
                steps.iter().map(step).collect::<Vec<_>>().join(",\n")
            )
        }
        _ => format!("  {}: {value}", json!(key)),
    };
    format!(
        "{{\n{}\n}}",
        task.as_object()
            .into_iter()
            .flatten()
            .map(member)
            .collect::<Vec<_>>()
            .join(",\n")
    )
}
