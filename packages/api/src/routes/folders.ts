import * as z from "zod";
import { counted } from "#core/text/wording";
import { newId } from "#pipeline/ids";
import type { Services } from "#pipeline/ports";
import {
  childrenByFolder,
  contentsOf,
  folderIn,
  foldersAbove,
  library,
  parentNamed,
  saveFolder,
} from "#service/documents/library";
import { flagSchema } from "#service/paging";
import { refusal } from "#service/refusal";
import { nameSchema } from "#service/schemas/shared";
import { type Folder, folderSchema } from "#service/schemas/tests";
import { route } from "../route";

async function viewFolder(services: Services, id: string): Promise<Folder> {
  const entries = await library(services).catalog.read();
  const folder = folderIn(entries, id);
  return {
    id,
    name: folder.name,
    folder_path: foldersAbove(entries, folder).map(({ id, name }) => ({ id, name })),
    children_count: childrenByFolder(entries).get(id)?.length ?? 0,
  };
}

export const folderRoutes = [
  route(
    "POST /v1/convai/agent-testing/folders",
    {
      summary: "Make a folder",
      body: z.object({ name: nameSchema, parent_folder_id: z.string().nullish() }),
      response: folderSchema,
    },
    async ({ context: { services }, body }) => {
      const id = newId("tfld");
      await saveFolder(services, id, body.name, parentNamed(body.parent_folder_id));
      return viewFolder(services, id);
    },
  ),

  route(
    "GET /v1/convai/agent-testing/folders/{id}",
    { summary: "Get a folder", response: folderSchema },
    ({ context, params }) => viewFolder(context.services, params.id),
  ),

  route(
    "PATCH /v1/convai/agent-testing/folders/{id}",
    {
      summary: "Rename a folder, or make it with this id",
      body: z.object({ name: nameSchema }),
      response: folderSchema,
    },
    async ({ context: { services }, params: { id }, body }) => {
      await saveFolder(services, id, body.name);
      return viewFolder(services, id);
    },
  ),

  route(
    "DELETE /v1/convai/agent-testing/folders/{id}",
    {
      summary: "Delete a folder, and with force all that it holds",
      query: z.object({ force: flagSchema.optional() }),
    },
    ({ context, params: { id }, query }) =>
      library(context.services).remove((entries) => {
        const { name } = folderIn(entries, id);
        const contents = contentsOf(childrenByFolder(entries), id);
        if (contents.length === 0 || query.force) return [id, ...contents.map((entry) => entry.id)];
        const message = `The folder "${name}" holds ${counted(contents.length, "item")}. Pass force=true to delete all.`;
        throw refusal("bad_request", "folder_not_empty", message);
      }),
  ),
];
