import { createRoute, lazyRouteComponent } from "@tanstack/react-router";
import { rootRoute, searchText } from "../shell/root-route";
import { readTab } from "./tabs";

const getParentRoute = () => rootRoute;

export const agentRoutes = [
  createRoute({
    getParentRoute,
    path: "/agents",
    validateSearch: ({ search }): { search?: string } => ({ search: searchText(search) }),
    component: lazyRouteComponent(() => import("./agents-page"), "AgentsPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/agents/new",
    validateSearch: readTab,
    component: lazyRouteComponent(() => import("./agent-page"), "NewAgentPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/agents/$agentId",
    validateSearch: readTab,
    component: lazyRouteComponent(() => import("./agent-page"), "AgentPage"),
  }),
] as const;
