import { isObject } from "#core/data/json";
import type { Problem } from "#core/data/problem";
import { invalid } from "../refusal";
import { type Located, type Path, referencesOf, settingsIn } from "./settings-in";

const STORE_IT = "Store the value with PUT /v1/secrets/NAME, and write {secret: NAME}.";

const at = (path: Path, fault: string): Problem => ({ path, message: `${path.join(".")} ${fault}` });

function* referenceProblems(located: Located, ownRun: boolean): Generator<Problem> {
  const [settings, path] = located;
  if (settings.api_key_env != null) {
    yield at([...path, "api_key_env"], `names a variable of the server, which it never reads. ${STORE_IT}`);
  }
  for (const [reference, place] of referencesOf(located)) {
    if ("env" in reference)
      yield at(place, `is {env}, and a server never reads its environment. ${STORE_IT}`);
    const name = reference.secret ?? reference.secret_id;
    if (!ownRun && String(name).startsWith("run_")) yield at(place, "names a secret of another run.");
  }
}

function* agentProblems(agent: unknown, path: Path, hasRecordings: boolean): Generator<Problem> {
  if (!isObject(agent) || (agent.type === "recorded" && hasRecordings)) return;
  if (agent.type === "module") {
    yield at([...path, "type"], "is module, and a server loads no code. Serve the agent, and use type http.");
  } else if (agent.type === "recorded") {
    yield at([...path, "type"], "is recorded, and a server reads no file. Use `rehearse run --server`.");
  } else {
    for (const [settings, place] of settingsIn({ ...agent, tools: undefined }, path)) {
      for (const field of ["file", "prompt_file"].filter((name) => name in settings)) {
        yield at([...place, field], "names a file, and a server reads none. Send the text itself.");
      }
    }
  }
}

interface Leeway {
  /** Where the document holds an agent as a suite file has it. */
  agentField?: string;
  /** A plan brings its recordings along, so there a recorded agent's `file` is only a label. */
  hasRecordings?: boolean;
  /** The document is a stored run's plan, so it may name that run's secrets. */
  ownRun?: boolean;
}

/** Refuses a document that would have the server read its environment or its files, or load a module. */
export function refuseHostAccess(document: object, leeway: Leeway = {}): void {
  const { agentField = "agent", hasRecordings = false, ownRun = false } = leeway;
  const problems = [...settingsIn(document)].flatMap((located) => [...referenceProblems(located, ownRun)]);
  problems.push(...agentProblems(Reflect.get(document, agentField), [agentField], hasRecordings));
  if (problems.length > 0) throw invalid(problems);
}
