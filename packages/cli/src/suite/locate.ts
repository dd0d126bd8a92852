import { join } from "node:path";
import { projectAt } from "../project/find-project";
import { findSuite, type SuiteLocation } from "./find-suite";

/** What a path on the command line names: an ElevenLabs project, or a suite or a part of one. */
export function locate(path = "."): SuiteLocation {
  const project = projectAt(path);
  return project ? { file: join(project, "agents.json"), isProject: true } : findSuite(path);
}
