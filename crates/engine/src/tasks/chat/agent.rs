//! The loop between the model and the tools.

use super::model::Model;
use super::stream::ToolCall;
use super::{Conversation, Remark};
use crate::settings::Settings;
use crate::tasks::run::Listener;
use crate::tasks::{Batch, Event, Problem, Runner, Task, Work};
use crate::tool::Tool;
use crate::{Failure, INSTRUCTIONS, Reply, Result, Spec, specs};
use marlin_snapshot::text::{clean, cut};
use serde_json::{Value, json};

const ROLE: &str = "You are Marlin's built-in agent, and work in the browser for its owner. Do what the owner asks and \
no more. You cannot see pictures. Old replies are shortened, so call snapshot if you need a page again. When you are \
done or stuck, say so briefly and truthfully, in plain text and in the owner's language.";

pub(in crate::tasks) struct Agent<'a> {
    runner: &'a Runner,
    task: Option<&'a Task>,
    hear: Listener<'a>,
    model: Model,
    limit: u32,
    steps: u32,
}

impl<'a> Agent<'a> {
    /// The settings are read anew, so that a change of model needs no restart.
    pub async fn new(runner: &'a Runner, task: Option<&'a Task>, hear: Listener<'a>) -> Result<Self> {
        let settings = Settings::load(&runner.engine.desk)?;
        let limit = task.and_then(|task| task.max_steps).unwrap_or(settings.chat_steps.get());
        Ok(Self { runner, task, hear, model: Model::new(&runner.engine, settings).await?, limit, steps: 0 })
    }

    /// A batch is judged by its steps, unless the task forbids it by name.
    fn allows(&self, tool: &'static str) -> bool {
        self.task.is_none_or(|task| if tool == Batch::NAME { !task.forbids(tool) } else { task.allows(tool) })
    }

    fn tell(&self, remark: Remark) {
        (self.hear)(Event::Agent(remark));
    }

    /// `context` is Marlin's word on the page, and goes with the message.
    pub async fn answer(
        &mut self,
        conversation: &mut Conversation,
        message: &str,
        context: Option<String>,
    ) -> Result<()> {
        let context = context.map(|text| format!("\n\n<browser>\n{text}\n</browser>")).unwrap_or_default();
        conversation.hear_owner(self.runner.scrub(message) + &context);
        let function = |Spec { name, description, schema, .. }: &Spec| json!({ "type": "function", "function": { "name": name, "description": description, "parameters": schema } });
        let tools: Vec<_> = specs().iter().filter(|spec| self.allows(spec.name)).map(function).collect();
        loop {
            let messages = conversation.messages(&format!("{ROLE}\n\n{INSTRUCTIONS}"));
            let turn = self.model.ask(&messages, &tools, self.runner, &|remark| self.tell(remark)).await?;
            conversation.hear_model(&turn);
            if turn.calls.is_empty() {
                return Ok(());
            }
            let mut has_failed = false;
            for call in &turn.calls {
                // The later calls were planned for a page on which the earlier ones worked.
                if has_failed {
                    conversation.hear_tool("Not run, because the call before it failed".into());
                    continue;
                }
                let reply = self.call(call, conversation).await?;
                let text = cut(reply.text.lines().next().unwrap_or_default(), 300).to_owned();
                has_failed = reply.code.is_some();
                self.tell(Remark::Result { text, ok: !has_failed });
                conversation.hear_tool(reply.text);
            }
        }
    }

    /// A call that is malformed or not allowed counts as a step, and the model is told what was wrong with it.
    async fn call(&mut self, call: &ToolCall, conversation: &mut Conversation) -> Result<Reply> {
        let work = self.parse(call);
        self.steps += match &work {
            Ok(Work::Batch(batch)) => batch.steps.len() as u32,
            _ => 1,
        };
        if self.steps > self.limit {
            return Err(Problem::StepLimit(self.limit).into());
        }
        let text = cut(&clean(&self.runner.scrub(&format!("{} {}", call.name, call.arguments))), 300).to_owned();
        conversation.begin_call(text.clone());
        self.tell(Remark::Call { text });
        Ok(match work {
            Ok(work) => self.runner.work(work).await,
            Err(failure) => {
                let (code, text) = self.runner.failure(failure);
                Reply::scrubbed(&Default::default(), &text, Some(code), None)
            }
        })
    }

    fn parse(&self, call: &ToolCall) -> Result<Work> {
        let not_json =
            |error| Failure::argument(format!("the arguments are not valid JSON ({error}); send them again"));
        let arguments: Value = call.parsed().map_err(not_json)?;
        let work = Work::parse(&call.name, arguments)?;
        let used = match &work {
            Work::Single(request, _) => vec![request.name],
            Work::Batch(batch) => batch.steps.iter().flat_map(|step| step.tools()).chain([Batch::NAME]).collect(),
        };
        used.into_iter().find(|tool| !self.allows(tool)).map_or(Ok(work), |tool| Err(Problem::Forbidden(tool).into()))
    }
}
