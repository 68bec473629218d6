//! The loop between the model and the tools.

use super::conversation::Conversation;
use super::model::Model;
use super::stream::ToolCall;
use crate::catalog::{Work, specs};
use crate::events::{Event, Listener, Remark};
use crate::format::Task;
use crate::format::action::{BATCH, TASK};
use crate::problem::Problem;
use crate::runner::Runner;
use crate::worker::Worker;
use marlin_engine::catalog::INSTRUCTIONS;
use marlin_engine::settings::Settings;
use marlin_engine::{Engine, Failure, Reply, Result, Spec};
use marlin_snapshot::text::{clean, cut};
use serde_json::{Value, json};

const ROLE: &str = "You are Marlin's built-in agent, and work in the browser for its owner. Do what the owner asks and \
no more. You cannot see pictures. Old replies are shortened, so call snapshot if you need a page again. When you are \
done or stuck, say so briefly and truthfully, in plain text and in the owner's language.";

pub(crate) struct Agent<'a> {
    worker: &'a Worker,
    runner: &'a Runner,
    task: Option<&'a Task>,
    on_event: Listener<'a>,
    model: Model,
    limit: u32,
    steps: u32,
}

impl<'a> Agent<'a> {
    /// The settings are read anew, so that a change of model needs no restart.
    pub async fn new(
        engine: &Engine,
        worker: &'a Worker,
        task: Option<&'a Task>,
        on_event: Listener<'a>,
    ) -> Result<Self> {
        let settings = Settings::load(engine.desk())?;
        let limit = task
            .and_then(|task| task.max_steps)
            .unwrap_or(settings.chat_steps.get());
        Ok(Self {
            worker,
            runner: worker.runner(),
            task,
            on_event,
            model: Model::new(engine, settings).await?,
            limit,
            steps: 0,
        })
    }

    /// A batch is judged by its steps, unless the task forbids it by name.
    fn allows(&self, tool: &'static str) -> bool {
        self.task.is_none_or(|task| {
            if tool == TASK {
                // Its steps could use any tool.
                false
            } else if tool == BATCH {
                !task.forbids(tool)
            } else {
                task.allows(tool)
            }
        })
    }

    fn report(&self, remark: Remark) {
        (self.on_event)(Event::Agent(remark));
    }

    /// `context` is Marlin's word on the page, and goes with the message.
    pub async fn answer(
        &mut self,
        conversation: &mut Conversation,
        message: &str,
        context: Option<String>,
    ) -> Result<()> {
        let context = context
            .map(|text| format!("\n\n<browser>\n{text}\n</browser>"))
            .unwrap_or_default();
        conversation.add_message(self.runner.scrub(message) + &context);
        let function = |Spec {
                            name,
                            description,
                            schema,
                            ..
                        }: &Spec| json!({ "type": "function", "function": { "name": name, "description": description, "parameters": schema } });
        let tools: Vec<_> = specs()
            .iter()
            .filter(|spec| self.allows(spec.name))
            .map(function)
            .collect();
        loop {
            let messages = conversation.messages(&format!("{ROLE}\n\n{INSTRUCTIONS}"));
            let turn = self
                .model
                .ask(&messages, &tools, self.runner, &|remark| {
                    self.report(remark)
                })
                .await?;
            conversation.add_turn(&turn);
            if turn.calls.is_empty() {
                return Ok(());
            }
            let mut has_failed = false;
            for call in &turn.calls {
                // The later calls were planned for a page on which the earlier ones worked.
                if has_failed {
                    conversation.add_reply("Not run, because the call before it failed".into());
                    continue;
                }
                let reply = self.call(call, conversation).await?;
                let whole = reply.render();
                let text = cut(whole.lines().next().unwrap_or_default(), 300).to_owned();
                has_failed = reply.failure().is_some();
                self.report(Remark::Result {
                    text,
                    ok: !has_failed,
                });
                conversation.add_reply(whole);
            }
        }
    }

    /// A call that is malformed or not allowed counts as a step, and the model is told what was
    /// wrong with it.
    async fn call(&mut self, call: &ToolCall, conversation: &mut Conversation) -> Result<Reply> {
        let work = self.parse(call);
        self.steps += match &work {
            Ok(Work::Batch(batch)) => batch.steps.len() as u32,
            _ => 1,
        };
        if self.steps > self.limit {
            return Err(Problem::StepLimit(self.limit).into());
        }
        let text = cut(
            &clean(
                &self
                    .runner
                    .scrub(&format!("{} {}", call.name, call.arguments)),
            ),
            300,
        )
        .to_owned();
        conversation.begin_call(text.clone());
        self.report(Remark::Call { text });
        Ok(match work {
            Ok(work) => self.worker.work(work).await,
            Err(failure) => self.runner.failure(failure).into(),
        })
    }

    fn parse(&self, call: &ToolCall) -> Result<Work> {
        let not_json = |error| {
            Failure::argument(format!(
                "the arguments are not valid JSON ({error}); send them again"
            ))
        };
        let arguments: Value = call.parsed().map_err(not_json)?;
        let work = Work::parse(&call.name, arguments)?;
        let used = match &work {
            Work::Single(request) => vec![request.name],
            Work::Named(step) => step.tools().collect(),
            Work::Task(_) => vec![TASK],
            Work::Batch(batch) => batch
                .steps
                .iter()
                .flat_map(|step| step.tools())
                .chain([BATCH])
                .collect(),
        };
        used.into_iter()
            .find(|tool| !self.allows(tool))
            .map_or(Ok(work), |tool| Err(Problem::Forbidden(tool).into()))
    }
}
