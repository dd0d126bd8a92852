import { createRoute, lazyRouteComponent } from "@tanstack/react-router";
import type { TestType } from "#core/tests/schema";
import { queryClient } from "../api/query-client";
import { sessionQuery } from "../api/session";
import { rootRoute, searchText } from "../shell/root-route";
import { libraryQuery } from "./library";
import { testTypes } from "./test-types";

const getParentRoute = () => rootRoute;

/** So that it travels while the view's code does. */
async function prefetchLibrary(): Promise<void> {
  await queryClient.prefetchQuery(sessionQuery);
  if (queryClient.getQueryData(sessionQuery.queryKey)) await queryClient.prefetchQuery(libraryQuery);
}

type LibrarySearch = Partial<Record<"folder" | "search" | "type" | "tag" | "order", string>>;

export const testRoutes = [
  createRoute({
    getParentRoute,
    path: "/tests",
    validateSearch: ({ folder, search, type, tag, order }): LibrarySearch => ({
      folder: searchText(folder),
      search: searchText(search),
      type: searchText(type),
      tag: searchText(tag),
      order: searchText(order),
    }),
    loader: () => void prefetchLibrary(),
    component: lazyRouteComponent(() => import("./library-page"), "LibraryPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/tests/new",
    validateSearch: ({ type, folder, draft }): { type?: TestType; folder?: string; draft?: string } => ({
      type: testTypes.find(({ value }) => value === type)?.value,
      folder: searchText(folder),
      draft: searchText(draft),
    }),
    component: lazyRouteComponent(() => import("./test-page"), "NewTestPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/tests/$testId",
    validateSearch: ({ tab }): { tab?: "results" } => ({ tab: tab === "results" ? tab : undefined }),
    component: lazyRouteComponent(() => import("./test-page"), "TestPage"),
  }),
] as const;
