import { queryOptions } from "@tanstack/react-query";
import { requestPages } from "./client";

export const agentListQuery = queryOptions({
  queryKey: ["agents", "list"],
  async queryFn({ signal }) {
    const pages = await requestPages("GET /v1/convai/agents", { signal });
    return pages.flatMap(({ agents }) => agents);
  },
});
