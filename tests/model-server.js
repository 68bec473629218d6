// A stand-in for a model, which streams and fails in the forms that OpenRouter documents.

import { once } from "node:events";
import { json } from "node:stream/consumers";

const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
export const chunk = (delta, finish_reason = null) =>
  event({ id: "gen-1", object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] });

export function begin(response) {
  response.writeHead(200, { "content-type": "text/event-stream" }).write(": OPENROUTER PROCESSING\n\n");
  return response;
}

export const ending = (reason) =>
  `${chunk({}, reason)}${event({ choices: [], usage: { total_tokens: 9 } })}data: [DONE]\n\n`;

export function says(...pieces) {
  return (response) => begin(response).end(pieces.map((content) => chunk({ content })).join("") + ending("stop"));
}

/** A text that never ends. */
export function goesOn(content) {
  return (response) => begin(response).write(chunk({ content }));
}

let callsMade = 0;

/** Each call is a name and its arguments: data, raw text, or a function of the last reply. They come in small pieces. */
export function calls(...list) {
  return (response, { messages }) => {
    begin(response);
    for (const [index, [name, given]] of list.entries()) {
      const value = typeof given === "function" ? given(messages.at(-1).content) : given;
      const text = typeof value === "string" ? value : JSON.stringify(value ?? {});
      const first = { index, id: `call_${++callsMade}`, type: "function", function: { name, arguments: "" } };
      response.write(chunk({ role: "assistant", content: null, tool_calls: [first] }));
      for (const part of text.match(/.{1,7}/gs)) {
        response.write(chunk({ tool_calls: [{ index, function: { arguments: part } }] }));
      }
    }
    response.end(ending("tool_calls"));
  };
}

export function refuses(code, message, headers) {
  return (response) =>
    response
      .writeHead(code, { "content-type": "application/json", ...headers })
      .end(JSON.stringify({ error: { code, message } }));
}

export function breaksOff(response) {
  const error = { code: "server_error", message: "Provider disconnected" };
  begin(response).end(event({ error, choices: [{ index: 0, delta: { content: "" }, finish_reason: "error" }] }));
}

/** Real servers refuse a call that has no reply, or whose arguments are not JSON. */
function isWellFormed({ messages, stream }) {
  const isAnswered = (at) => (call, index) =>
    messages[at + 1 + index]?.tool_call_id === call.id && JSON.parse(call.function.arguments);
  return stream && messages.every(({ tool_calls = [] }, at) => tool_calls.every(isAnswered(at)));
}

export function modelOn(site) {
  const model = { url: site.url("/api/v1"), requests: [], turns: [] };
  model.will = (...turns) => Object.assign(model, { turns, requests: [] });
  site.routes.set("/api/v1/chat/completions", async (request, response) => {
    const body = await json(request);
    model.requests.push({ ...body, key: request.headers.authorization });
    model.closed = once(response, "close");
    const turn = isWellFormed(body) ? model.turns.shift() : refuses(400, "The messages are malformed");
    (turn ?? refuses(400, "The test has no more turns"))(response, body);
  });
  return model;
}
