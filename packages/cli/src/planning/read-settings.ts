import { modelSettingsSchema } from "#core/agents/model-settings";
import type { Setup } from "#core/runs/plan";
import { conform } from "#service/planning/conform";
import type { Source } from "#service/planning/source";
import type { Path } from "#service/planning/written";
import {
  type RunSettings,
  runSettingsSchema,
  setupSchema,
  writtenSettingsSchema,
} from "#service/planning/written-schemas";
import type { Position, Problems } from "#service/refusal";
import { modelServesAll, overrideSettings, type SettingsFlags } from "./override-settings";
import type { SecretKeeper } from "./secrets";

export interface SetupFlags extends SettingsFlags {
  allowRealTools?: boolean;
}

export interface ReadSettings {
  /** Absent when the agent or a model is written wrongly. It holds no credential. */
  setup?: Setup;
  run: RunSettings;
  positionOf(path: Path): Position;
}

export function readSettings(
  source: Source,
  flags: SetupFlags,
  keeper: SecretKeeper,
  problems: Problems,
): ReadSettings {
  const written = overrideSettings(source.settings, flags, problems);
  const { positionOf } = written;
  const conformed = conform(writtenSettingsSchema, written);
  for (const { message, path } of conformed.problems) problems.add(message, positionOf(path));

  const run = runSettingsSchema.safeParse(conformed.value).data ?? {};
  const models = source.complete ? setupSchema.safeParse(conformed.value).data : undefined;
  if (!models) return { run, positionOf };

  const agent = keeper.takeFrom(models.agent, "agent");
  const borrowed = modelServesAll(source.settings, flags) ? flags.model : undefined;
  // It is the agent's server that knows that model. The agent's sampling parameters stay its own.
  const agentServer = () => modelSettingsSchema.omit({ params: true }).safeParse(agent).data;
  const setup = {
    agent,
    judge: borrowed ? { ...agentServer(), model: borrowed } : keeper.takeFrom(models.judge, "judge"),
    simulator: keeper.takeFrom(models.simulator, "simulator"),
    environment: flags.ofVariant?.env ?? flags.env,
    allow_real_tools: flags.allowRealTools ?? run.allow_real_tools ?? false,
  };
  return { setup, run, positionOf };
}
