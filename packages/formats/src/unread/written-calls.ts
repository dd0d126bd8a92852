/** What a model writes when its server does not parse its calls: Qwen, Llama, Mistral, DeepSeek, gpt-oss and others. */
const markup =
  /<[\w:|｜]{0,12}(tool|function)[_▁ ]?(call|use)[^<>]{0,20}>?|<function(=| name=)|<invoke name|<\|python_tag\|>|\[TOOL_(CALLS|REQUEST)\]|to=functions\.|```tool_(code|call)|^\[?\{\s*"name":\s*"[^"]{1,64}",\s*"(arguments|parameters)"/i;

/** Each is searched for by itself, since one's match may overlap another's. */
const namedCalls = [
  /["'](?:name|tool|tool_name|recipient_name|function|action)["']\s*:\s*["'](?:functions\.)?([\w.-]{1,64})["']/g,
  /^[* ]{0,4}Action:[* ]{0,4}([\w.-]{1,64}) ?(?:[[(]|$)/gm,
  /\b([\w-]{1,64})(?:\(\s*(?:\w{1,64}\s*[=:]|[\d"'{)])|\s?\{\s*")/g,
  /<([\w.-]{1,64})(?:\/?>| \w{1,64}=| \/>)/g,
];

/** The start of a call that was written as text: in a model's markup, or by a tool's name in JSON, ReAct, code or XML. */
export function callWrittenIn(text: string, isTool: (name: string) => boolean): string | undefined {
  // Each form has one of these signs, and most replies have none.
  const forms = /[(<{:]/.test(text) ? namedCalls : [];
  const named = new Map(
    forms.flatMap((form) =>
      Array.from(text.matchAll(form), ([written, name = ""]) => [name, written] as const),
    ),
  );
  return markup.exec(text)?.[0] ?? [...named].find(([name]) => isTool(name))?.[1];
}

/** The tools that a call's arguments name as calls of their own, as those of `multi_tool_use.parallel` do. */
export function wrappedTools(given: string): string[] {
  const keys = /"(arguments|args|parameters|params|input)"/.test(given) ? "name|" : "";
  const names = new RegExp(`"(?:${keys}recipient_name|tool|tool_?[nN]ame)"\\s*:\\s*"([^"]{1,128})"`, "g");
  const asParts = /"type"\s*:\s*"tool-([^"]{1,128})"/g;
  return [...given.matchAll(names), ...given.matchAll(asParts)].map(([, name = ""]) => name);
}
