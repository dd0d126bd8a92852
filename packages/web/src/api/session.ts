import { queryOptions, useQuery } from "@tanstack/react-query";
import type { ApiKey } from "#service/access/keys";
import { RequestError, request } from "./client";

export interface Session {
  key: Omit<ApiKey, "hash">;
}

/** Null while signed out. */
export const sessionQuery = queryOptions({
  queryKey: ["session"],
  staleTime: Number.POSITIVE_INFINITY,
  queryFn: () =>
    request<Session>("GET /v1/session").catch((error) => {
      if (error instanceof RequestError && error.status === 401) return null;
      throw error;
    }),
});

/** False for a read-only key. */
export function useCanWrite(): boolean {
  return useQuery(sessionQuery).data?.key.access === "write";
}
