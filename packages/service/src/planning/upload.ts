import pMap from "p-map";
import { groupBy } from "#core/data/group-by";
import type { Plan, PlannedTest } from "#core/runs/plan";
import { sequentialFault } from "#core/runs/stopping";
import { extractSecrets } from "#core/secrets/extract-secrets";
import type { Blobs } from "#pipeline/ports";
import type { Context } from "../context";
import { invalid, invalidField, notFound, Refusal } from "../refusal";
import { completeCalibration } from "../results/calibration";
import { findRun } from "../runs/find-run";
import type { Prepared } from "../runs/start-once";
import type { Upload } from "../schemas/uploads";
import { originsOf, urlsIn, variableSetsIn } from "../secrets/hosts";
import { refuseHostAccess } from "../secrets/refuse-host-access";
import { SecretKeeper } from "../secrets/secret-keeper";
import { type Path, referencesOf, settingsIn } from "../secrets/settings-in";
import { withBaseline } from "./baseline";
import { prepareRejudging } from "./earlier-run";
import { recheckPlan } from "./plan-run";
import { serverPolicy } from "./stored-agent";
import { titleOfPlan } from "./stored-run";

const partKey = (id: string) => `uploads/${id}.json`;

function refuseLiterals(document: unknown, root: Path): void {
  const paths: Path[] = [];
  extractSecrets(document, (path) => String(paths.push([...root, ...path])));
  if (paths.length === 0) return;
  const remedy = "Write {secret: NAME}, and send its value in secrets.";
  throw invalid(paths.map((path) => ({ path, message: `${path.join(".")} holds a credential. ${remedy}` })));
}

function refuseLiteralsInTests(tests: PlannedTest[]): void {
  for (const [index, { test }] of tests.entries()) refuseLiterals(test, ["tests", index, "test"]);
}

/** Keeps some of a plan's tests until the request that starts its run. */
export async function savePart(blobs: Blobs, tests: PlannedTest[]): Promise<string> {
  refuseHostAccess({ tests });
  refuseLiteralsInTests(tests);
  const id = crypto.randomUUID();
  await blobs.put(partKey(id), JSON.stringify(tests));
  return id;
}

export async function deleteParts(blobs: Blobs, parts: string[]): Promise<void> {
  await Promise.all(parts.map((id) => blobs.delete(partKey(id))));
}

async function loadPart(blobs: Blobs, id: string): Promise<PlannedTest[]> {
  const text = await blobs.get(partKey(id));
  if (text === undefined) throw notFound("part of a plan", id);
  return JSON.parse(text);
}

/** A test whose recordings outgrow a request comes in several pieces. */
function joinPieces(pieces: PlannedTest[], isRecorded: boolean): PlannedTest[] {
  return [...groupBy(pieces, ({ id }) => id)].flatMap(([id, [first, ...rest]]) => {
    if (!first) return [];
    if (rest.length > 0 && !first.recordings) throw invalidField("tests", `tests has the id "${id}" twice.`);
    const recordings = first.recordings && [first, ...rest].flatMap((piece) => piece.recordings ?? []);
    const given = recordings?.length ?? first.regrades?.length;
    if ((isRecorded || given !== undefined) && given !== first.repeat) {
      throw invalidField(
        "tests",
        `The test "${id}" is repeated ${first.repeat} times, but has ${given ?? 0} recordings.`,
      );
    }
    return { ...first, recordings };
  });
}

/** Gives each uploaded value a name of the run's own. Other references are to the server's secrets. */
function bindSecrets(context: Context, plan: Plan, secrets: Upload["secrets"], keeper: SecretKeeper) {
  if (Object.keys(secrets).length === 0) return;
  const { agent, judge, simulator } = plan;
  const urls = urlsIn({ agent, judge, simulator }, context.settings.endpoint.baseUrl);
  const hosts = originsOf(urls, variableSetsIn(plan));
  for (const [reference] of [...settingsIn(plan)].flatMap((located) => [...referencesOf(located)])) {
    const field = "secret_id" in reference ? "secret_id" : "secret";
    const name = String(reference[field]);
    const value = Object.hasOwn(secrets, name) ? secrets[name] : undefined;
    if (value !== undefined) reference[field] = keeper.keep(name, value, hosts);
  }
}

export async function prepareUpload(context: Context, upload: Upload, id: string): Promise<Prepared> {
  const { plan: sent, parts, agent, name, origin, secrets, rejudge, marks } = upload;
  const isCalibration = sent.purpose === "calibration";
  if (marks && !isCalibration) throw invalidField("marks", "marks is only for a calibration.");
  refuseHostAccess(sent, { hasRecordings: true });
  for (const role of ["agent", "judge", "simulator"] as const) refuseLiterals(sent[role], [role]);
  refuseLiteralsInTests(sent.tests);
  const fault = sent.stopping.kind === "sequential" && sequentialFault(sent.stopping, Infinity);
  if (fault) throw invalidField("stopping", `stopping: ${fault}`);

  const earlier = await pMap(parts, (part) => loadPart(context.services.blobs, part), { concurrency: 4 });
  const { judge, simulator } = sent.judge || sent.simulator ? sent : context.settings;
  const pieces = [...earlier.flat(), ...sent.tests];
  const plan = { ...sent, judge, simulator, tests: joinPieces(pieces, sent.agent.type === "recorded") };
  const keeper = new SecretKeeper(context, id);
  bindSecrets(context, plan, secrets, keeper);
  const tests = plan.tests.map(({ test }) => test);
  const unmet = await serverPolicy(context, keeper).findUnmetNeeds(plan, tests);
  if (unmet.length > 0) throw new Refusal(unmet);
  const { services } = context;
  // All of a calibration's cases may be marks.
  const given = { plan: isCalibration && tests.length === 0 ? plan : recheckPlan(plan) };
  const { plan: checked } = isCalibration
    ? await completeCalibration(given, marks ? services : undefined)
    : given;
  const request = rejudge
    ? await prepareRejudging(services, await findRun(services, rejudge), checked)
    : { plan: checked, agent, name: name || undefined };
  const invocation = { title: titleOfPlan(request.plan) };
  const prepared = await withBaseline(services, { ...request, origin: { labels: origin, invocation } });
  await keeper.save();
  return prepared;
}
