// OpenAI's Chat Completions, for the MockModel. Many agents speak it, each with its own tools, so a reply has no `run`.

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");

const failure = (status, message) => () => Response.json({ error: { message } }, { status });

export const CHAT_TOKENS = { input: 160, cacheRead: 700, cacheWrite5m: 0, cacheWrite1h: 0, output: 17 };

export const CHAT_COMPLETIONS = {
  agent: "chat",
  wantsTitle: ({ tools }) => !tools?.length,
  read({ messages }) {
    const at = messages.findLastIndex(({ role }) => role === "user");
    const results = messages.slice(at).filter(({ role }) => role === "tool");
    return { prompt: textOf(messages[at]?.content), results: results.map(({ content }) => textOf(content)) };
  },
  events({ say, tool }, { model }) {
    const { input, cacheRead, output } = CHAT_TOKENS;
    const head = {
      id: `chatcmpl_${crypto.randomUUID()}`,
      object: "chat.completion.chunk",
      created: Math.floor(Date.now() / 1000),
      model,
    };
    const call = tool && {
      index: 0,
      id: `call_${crypto.randomUUID().slice(0, 8)}`,
      type: "function",
      function: { name: tool.name, arguments: JSON.stringify(tool.input) },
    };
    const delta = { role: "assistant", content: say, tool_calls: call && [call] };
    const usage = {
      prompt_tokens: input + cacheRead,
      prompt_tokens_details: { cached_tokens: cacheRead },
      completion_tokens: output,
      completion_tokens_details: { reasoning_tokens: 5 },
      total_tokens: input + cacheRead + output,
    };
    return [
      { ...head, choices: [{ index: 0, delta, finish_reason: null }] },
      { ...head, choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }], usage },
      "[DONE]",
    ];
  },
  failures: {
    login: failure(401, "Incorrect API key provided"),
    server: failure(500, "Internal server error"),
    usage_limit: failure(429, "Rate limited"),
  },
};
