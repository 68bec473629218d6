//! How a typed call travels to the page's scripts, and how its result comes back.

use marlin_cdp::types::Argument;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The one global name in the isolated world. It holds the object that `page/index.js` exports.
pub(crate) const API_OBJECT: &str = "marlinPage";

/// A call to one function of the page's API. The fields of the type are its named arguments.
pub(crate) trait PageCall: Serialize {
    const NAME: &'static str;
    /// The result holds DOM nodes, which only the browser's deep serialization can name.
    const RETURNS_NODES: bool;
    type Reply: DeserializeOwned;
}

/// A DOM node as an argument. It can be a field of a call, or an item of a list that is one.
#[derive(Clone, Serialize)]
pub(crate) struct NodeRef {
    #[serde(rename = "$node")]
    pub object_id: String,
}

/// What `Runtime.callFunctionOn` needs to make a call.
pub(crate) struct Invocation {
    pub function: String,
    pub arguments: Vec<Argument>,
}

impl Invocation {
    /// The protocol passes a node only as an argument of its own. So the plain values go first, as
    /// one object, and a small function puts the nodes back under their names.
    pub fn of<C: PageCall>(call: &C) -> Self {
        let mut values = Map::new();
        let mut nodes = Vec::new();
        let mut node_fields = String::new();
        for (name, value) in named_arguments(call) {
            let first = nodes.len();
            if let Some(node) = as_node(&value) {
                nodes.push(node);
                node_fields += &format!(", {name}: nodes[{first}]");
            } else if let Some(list) = as_nodes(&value) {
                nodes.extend(list);
                node_fields += &format!(", {name}: nodes.slice({first}, {})", nodes.len());
            } else {
                values.insert(name, value);
            }
        }
        let function = format!(
            "(values, ...nodes) => {API_OBJECT}.{}({{ ...values{node_fields} }})",
            C::NAME
        );
        let mut arguments = vec![Argument::Value(values.into())];
        arguments.extend(nodes);
        Self {
            function,
            arguments,
        }
    }
}

/// The call as a statement, for a script that each new document runs. It cannot pass nodes.
pub(crate) fn as_source<C: PageCall>(call: &C) -> String {
    format!(
        "{API_OBJECT}.{}({});",
        C::NAME,
        Value::from(named_arguments(call))
    )
}

fn named_arguments(call: &impl PageCall) -> Map<String, Value> {
    match serde_json::to_value(call) {
        Ok(Value::Object(arguments)) => arguments,
        _ => unreachable!("a call is a struct of plain data"),
    }
}

fn as_node(value: &Value) -> Option<Argument> {
    Some(Argument::ObjectId(value.get("$node")?.as_str()?.to_owned()))
}

fn as_nodes(value: &Value) -> Option<Vec<Argument>> {
    let items = value.as_array()?;
    if items.is_empty() {
        return None;
    }
    items.iter().map(as_node).collect()
}

/// Turns a deeply serialized value, in which each level is `{ type, value }`, into plain JSON. A
/// node becomes the browser's description of it, or null where it occurs for the second time.
pub(crate) fn plain_json(mut serialized: Value) -> Value {
    let value = serialized["value"].take();
    match (serialized["type"].as_str(), value) {
        (Some("array"), Value::Array(items)) => items.into_iter().map(plain_json).collect(),
        (Some("object"), Value::Array(entries)) => {
            let mut object = Map::new();
            for mut entry in entries {
                let name = entry[0].as_str().unwrap_or_default().to_owned();
                object.insert(name, plain_json(entry[1].take()));
            }
            object.into()
        }
        (_, value) => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[derive(Serialize)]
    struct Example {
        target: Option<NodeRef>,
        text: &'static str,
        others: Vec<NodeRef>,
    }

    impl PageCall for Example {
        const NAME: &'static str = "example";
        const RETURNS_NODES: bool = false;
        type Reply = ();
    }

    fn node(id: &str) -> NodeRef {
        NodeRef {
            object_id: id.into(),
        }
    }

    #[test]
    fn nodes_travel_apart_and_text_never_enters_the_source() {
        let call = Example {
            target: Some(node("a")),
            text: "`${x}`",
            others: vec![node("b"), node("c")],
        };
        let invocation = Invocation::of(&call);
        assert_eq!(
            invocation.function,
            "(values, ...nodes) => marlinPage.example({ ...values, target: nodes[0], others: nodes.slice(1, 3) })"
        );
        assert_eq!(
            json!(invocation.arguments),
            json!([{ "value": { "text": "`${x}`" } }, { "objectId": "a" }, { "objectId": "b" }, { "objectId": "c" }])
        );
    }

    #[test]
    fn absent_nodes_are_plain_values() {
        let call = Example {
            target: None,
            text: "",
            others: Vec::new(),
        };
        assert_eq!(
            as_source(&call),
            r#"marlinPage.example({"target":null,"text":"","others":[]});"#
        );
        assert_eq!(Invocation::of(&call).arguments.len(), 1);
    }

    #[test]
    fn deep_values_become_plain() {
        let described = json!({ "type": "node", "value": { "backendNodeId": 7 } });
        let repeated = json!({ "type": "node", "weakLocalObjectReference": 1 });
        let list = json!({ "type": "array", "value": [described, repeated] });
        let serialized = json!({ "type": "object", "value": [["found", list]] });
        assert_eq!(
            plain_json(serialized),
            json!({ "found": [{ "backendNodeId": 7 }, null] })
        );
    }
}
