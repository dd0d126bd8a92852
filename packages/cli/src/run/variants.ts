import { suggest } from "#core/text/suggest";
import { Refusal } from "#service/refusal";

/** The flags that a variant may set for itself. */
export interface VariantFlags {
  model?: string;
  env?: string;
  promptFile?: string;
  agentUrl?: string;
}

export interface Variant {
  /** Absent when there are no variants to tell apart. */
  name?: string;
  flags: VariantFlags;
}

const flagOfKey = new Map<string, keyof VariantFlags>([
  ["model", "model"],
  ["env", "env"],
  ["prompt_file", "promptFile"],
  ["url", "agentUrl"],
]);

/** The first is the one that the others are compared with. A lone variant is compared with the suite as it is. */
export function readVariants(specs: string[] = []): Variant[] {
  if (specs.length === 0) return [{ flags: {} }];
  const variants = specs.map(readVariant);
  return variants.length > 1 ? variants : [{ name: "as written", flags: {} }, ...variants];
}

/** Such as `model=gpt-6-luna,prompt_file=short.md`. A bare word is an environment. */
function readVariant(spec: string): Variant {
  const flags: VariantFlags = {};
  for (const setting of spec.split(/,(?=\w+=)/)) {
    const [, key = "env", value = setting] = /^(\w+)=(.*)$/s.exec(setting) ?? [];
    const flag = flagOfKey.get(key);
    if (!flag) {
      const keys = [...flagOfKey.keys()];
      throw new Refusal(
        `--variant cannot set "${key}".${suggest(key, keys) || ` It can set: ${keys.join(", ")}.`}`,
      );
    }
    if (value.trim() === "") throw new Refusal(`--variant ${spec} gives ${key} no value.`);
    flags[flag] = value;
  }
  return { name: spec, flags };
}
