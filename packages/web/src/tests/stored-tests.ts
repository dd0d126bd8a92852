import { queryOptions } from "@tanstack/react-query";
import type { Test } from "#core/tests/schema";
import { request } from "../api/client";
import { dropDraft } from "../form/drafts";
import { saveFile } from "../ui/save-file";

export const getTest = (id: string) => request("GET /v1/convai/agent-testing/{id}", { params: { id } });

/** With its folder, which only a summary tells. */
export const testQuery = (id: string) =>
  queryOptions({
    queryKey: ["tests", "test", id],
    async queryFn(): Promise<Test> {
      const [test, { tests }] = await Promise.all([
        getTest(id),
        request("POST /v1/convai/agent-testing/summaries", {
          body: { test_ids: [id] },
        }),
      ]);
      return { ...test, parent_folder_id: tests[id]?.folder_parent_id ?? null };
    },
  });

export async function createTest(body: Test): Promise<string> {
  return (await request("POST /v1/convai/agent-testing/create", { body })).id;
}

/** The server keeps these fields unless they are sent. */
const cleared = {
  checks: null,
  mocks: null,
  user_script: null,
  tags: null,
  repeat: null,
  min_pass_rate: null,
};

export async function replaceTest(id: string, body: Test): Promise<string> {
  await request("PUT /v1/convai/agent-testing/{id}", {
    params: { id },
    body: { ...cleared, ...JSON.parse(JSON.stringify(body)) },
  });
  return id;
}

export async function deleteTest(id: string): Promise<void> {
  await request("DELETE /v1/convai/agent-testing/{id}", { params: { id } });
  dropDraft(`test.${id}`);
}

/** Downloads a test file. In a list each test keeps its id, since names in different folders may be the same. */
export async function exportTests(tests: Test[], title: string): Promise<void> {
  const { testAsYaml } = await import("#formats/made-tests/write-yaml");
  const asItem = (test: Test) =>
    `- id: ${JSON.stringify(test.id)}\n${testAsYaml(test).replace(/(^|\n)(?=[^\n])/g, "$1  ")}`;
  const [only] = tests;
  const yaml = only && tests.length === 1 ? testAsYaml(only) : tests.map(asItem).join("\n");
  const name =
    title
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 80) ?? "tests";
  saveFile(`${name}.yaml`, new Blob([yaml], { type: "application/yaml" }));
}
