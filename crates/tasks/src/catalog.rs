//! All the tools that a caller has: the engine's, and `batch`.

use crate::format::action::BATCH;
use crate::runner::Batch;
use marlin_engine::{Failure, Request, Result, Spec, catalog};
use serde_json::Value;
use std::sync::LazyLock;

/// `batch` is listed after this, the last of the tools for pages.
const BEFORE_BATCH: &str = "wait";

/// A parsed call.
pub(crate) enum Work {
    Single(Box<Request>),
    Batch(Batch),
}

impl Work {
    pub fn parse(tool: &str, arguments: Value) -> Result<Self> {
        if tool == BATCH {
            return Spec::parse(arguments, false).map(|(batch, _)| Self::Batch(batch));
        }
        match catalog::parse(tool, arguments) {
            Err(Failure::UnknownTool { name, .. }) => Err(Failure::UnknownTool {
                name,
                known: specs().iter().map(|spec| spec.name).collect(),
            }),
            parsed => parsed.map(|request| Self::Single(Box::new(request))),
        }
    }
}

pub fn specs() -> Vec<&'static Spec> {
    static BATCH_SPEC: LazyLock<Spec> = LazyLock::new(|| Spec::of::<Batch>(false));
    let mut specs = Vec::new();
    for spec in catalog::specs() {
        specs.push(spec);
        if spec.name == BEFORE_BATCH {
            specs.push(&*BATCH_SPEC);
        }
    }
    specs
}

/// Refuses a wrong call without a desk having to start.
pub fn check_call(tool: &str, arguments: &Value) -> Result<()> {
    Work::parse(tool, arguments.clone()).map(drop)
}
