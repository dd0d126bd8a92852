import type { Problem } from "#core/data/problem";

/** The server words a problem for someone who has a file open. These say the same of a form. */
const rewordings: [RegExp, string][] = [
  [/Set it in dynamic_variables, on the test or the agent/, "Set it under Variables, here or on the agent"],
  [/, which agent\.(\w+)[\w.]* uses,/, ", which the agent uses,"],
  [/the agent's "tools" \(.*\)/, "the agent's tools"],
  [/set "tool_calls: \w+"( or "\w+")? on it/, "say so in its setup"],
  [/ Add \{type: system, name: \w+\} to its tools\./, " Add it on the agent's Tools tab."],
  [/ Add it under the agent's "environments"\./, ""],
  [/Add "\w+: \{model: NAME\}" to the suite, or pass (--\w+-model)[^.]*/, "Start the server with $1"],
  [
    /^chat_history ends with.*/,
    "End with the user's message or a tool's result, so that the agent has something to answer.",
  ],
  [/^A chat_history cannot/, "Earlier turns cannot"],
  [/ Set "type: \w+", or .*/, ""],
  [/^github_status\.token_secret must name/, "Choose"],
  [/^[a-z_]+(\.\w+|\[\d+\])*: /, ""],
  [/^[a-z_]+(\.\w+|\[\d+\])* (must be|is missing)/, "This $2"],
];

export function inPlainWords({ path, message }: Problem): Problem {
  return {
    path,
    message: rewordings.reduce((words, [written, plain]) => words.replace(written, plain), message),
  };
}
