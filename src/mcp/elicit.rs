//! Asking the user through the client. Before protocol 2026-07-28 the server sends a request and
//! waits; since then the question is the call's result, and the call comes again with the answer.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult, ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde_json::json;

use crate::guard::{Answer, Asker, Decision, Question};
use crate::util::{lock, random_hex};

const KEY: &str = "approval";
const LIFETIME: Duration = Duration::from_secs(600);

struct Open {
    call: String,
    question: Question,
    asked: Instant,
}

/// The state that a client echoes is only a random name for one of these, good for one use.
#[derive(Default)]
pub struct OpenQuestions(Mutex<HashMap<String, Open>>);

pub struct Elicitation<'a> {
    questions: &'a OpenQuestions,
    request: &'a CallToolRequestParams,
    context: &'a RequestContext<RoleServer>,
    answered: Option<(Question, Decision)>,
    deferred: Mutex<Option<InputRequiredResult>>,
}

fn fingerprint(request: &CallToolRequestParams) -> String {
    let mut call = json!([request.name, request.arguments]);
    call.sort_all_objects();
    call.to_string()
}

/// Anything but an explicit choice is a no: some clients accept empty forms unseen.
fn decision_in(result: &ElicitResult) -> Decision {
    let choice = result
        .content
        .as_ref()
        .filter(|_| result.action == ElicitationAction::Accept)
        .and_then(|content| content.get("decision"));
    choice
        .filter(|choice| choice.is_string())
        .and_then(|choice| serde_json::from_value(choice.clone()).ok())
        .unwrap_or(Decision::No)
}

fn form(question: &Question) -> ElicitRequestParams {
    let choice = json!({"type": "string", "title": "Allow?", "enum": ["once", "hour", "always", "no"]});
    let schema = json!({"type": "object", "properties": {"decision": choice}, "required": ["decision"]});
    let requested_schema = serde_json::from_value(schema).expect("a valid form");
    ElicitRequestParams::FormElicitationParams { meta: None, message: question.text.clone(), requested_schema }
}

impl<'a> Elicitation<'a> {
    pub fn new(
        questions: &'a OpenQuestions,
        request: &'a CallToolRequestParams,
        context: &'a RequestContext<RoleServer>,
    ) -> Self {
        let mut open = lock(&questions.0);
        open.retain(|_, open| open.asked.elapsed() < LIFETIME);
        let asked = request
            .request_state
            .as_ref()
            .and_then(|state| open.remove(state))
            .filter(|open| open.call == fingerprint(request));
        let response = request.input_responses.as_ref().and_then(|responses| responses.get(KEY));
        let result = response.and_then(|response| serde_json::from_value(response.clone()).ok());
        let answered = asked.zip(result).map(|(open, result)| (open.question, decision_in(&result)));
        Self { questions, request, context, answered, deferred: Mutex::default() }
    }

    pub fn into_deferred(self) -> Option<InputRequiredResult> {
        lock(&self.deferred).take()
    }
}

#[async_trait]
impl Asker for Elicitation<'_> {
    async fn ask(&self, question: &Question) -> Answer {
        let elicitation = self.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        if !elicitation.is_some_and(|modes| modes.supports_form()) {
            return Answer::NobodyToAsk;
        }
        if self.context.protocol_version().is_none_or(|version| version < ProtocolVersion::V_2026_07_28) {
            let result = self.context.peer.create_elicitation(form(question)).await;
            return result.map_or(Answer::NobodyToAsk, |result| Answer::Decided(decision_in(&result)));
        }
        if let Some((_, decision)) =
            self.answered.as_ref().filter(|(asked, decision)| asked == question || *decision == Decision::No)
        {
            return Answer::Decided(*decision);
        }
        let state = random_hex(16);
        let open = Open { call: fingerprint(self.request), question: question.clone(), asked: Instant::now() };
        lock(&self.questions.0).insert(state.clone(), open);
        let requests = [(KEY.to_owned(), InputRequest::Elicitation(ElicitRequest::new(form(question))))];
        *lock(&self.deferred) = Some(InputRequiredResult::new(Some(requests.into()), Some(state)));
        Answer::Deferred
    }
}
