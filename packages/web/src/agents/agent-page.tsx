import { useQuery } from "@tanstack/react-query";
import { getRouteApi } from "@tanstack/react-router";
import { LoadedPage, WritersPage } from "../form/pages";
import { agentQuery, sharedToolsQuery } from "./agent-document";
import { AgentEditor } from "./agent-editor";
import { blankAgents } from "./agent-form";
import type { AgentTab } from "./tabs";

function useTab(path: "/agents/$agentId" | "/agents/new") {
  const route = getRouteApi(path);
  const navigate = route.useNavigate();
  return {
    tab: route.useSearch().tab,
    onTab: (tab: AgentTab) => navigate({ search: { tab }, replace: true, resetScroll: false }),
  };
}

export function AgentPage() {
  const { agentId: id } = getRouteApi("/agents/$agentId").useParams();
  const tabs = useTab("/agents/$agentId");
  const [agent, tools] = [useQuery(agentQuery(id)), useQuery(sharedToolsQuery)];
  return (
    <LoadedPage title="Agent" query={agent}>
      {({ document, ...stored }) => (
        <LoadedPage title={document.name} query={tools}>
          {(sharedTools) => (
            <AgentEditor key={id} stored={{ id, ...stored }} {...{ document, sharedTools }} {...tabs} />
          )}
        </LoadedPage>
      )}
    </LoadedPage>
  );
}

export function NewAgentPage() {
  return (
    <WritersPage title="New agent">
      <AgentEditor
        document={{ name: "", agent: blankAgents.openai }}
        sharedTools={{}}
        {...useTab("/agents/new")}
      />
    </WritersPage>
  );
}
