import type { Written } from "./written";

/** A test that nothing has checked yet. */
export interface SourceTest {
  written: Written;
  folder: string[];
}

/** Documents read from somewhere, such as a suite file. `makePlan` selects from them and checks them. */
export interface Source {
  /** Paths in the settings start here. */
  directory: string;
  /** Every file that was read. */
  files: string[];
  /** What a suite holds beside its tests, with the prompt and the tools in place of their files' names. */
  settings: Written;
  /** False when a part of the settings could not be read, so that tests cannot be held against them. */
  complete: boolean;
  /** Whether the settings list every environment that there is, so that a test may name no other. */
  knowsEnvironments?: boolean;
  tests: SourceTest[];
  /** What a reader of the report must know about how the documents were read. */
  notes?: string[];
}
