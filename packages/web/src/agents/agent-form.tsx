import type { AgentOf } from "#core/agents/schema";
import { type Binding, filled, text } from "../form/binding";
import { WordsField } from "../form/fields";
import { FormFields } from "../form/frames";
import { Segmented, TextField } from "../ui/field";
import { Columns } from "../ui/layout";
import { type Document, type Edits, typeLabels, wireAgentIn } from "./agent-document";
import { EnvironmentVariables } from "./environment-variables";
import { ModelEnvironments, ServiceEnvironments } from "./environments-tab";
import { ModelAgentFields, WireAgentFields } from "./prompt-fields";
import { ServiceFields } from "./service-fields";

export const blankAgents: { openai: AgentOf<"openai">; http: AgentOf<"http"> } = {
  openai: { type: "openai", model: "" },
  http: { type: "http", url: "" },
};

const kinds = (["openai", "http"] as const).map((value) => ({ value, label: typeLabels[value] ?? value }));

/** Each kind keeps what was typed for it while the other is looked at. */
function KindField({ edits }: { edits: Binding<Edits> }) {
  const { document, otherKind } = edits.value;
  const { agent } = document;
  if (!agent) return null;
  function choose(kind: "openai" | "http") {
    if (kind === agent?.type) return;
    const chosen = { ...(otherKind ?? blankAgents[kind]), tools: agent?.tools };
    edits.set({ ...edits.value, document: { ...document, agent: chosen }, otherKind: agent });
  }
  return (
    <Segmented
      label="Kind"
      options={kinds}
      value={agent.type === "http" ? "http" : "openai"}
      onChange={choose}
    />
  );
}

export function SetupTab({ edits, isNew }: { edits: Binding<Edits>; isNew: boolean }) {
  const document = edits.at("document");
  const binding = document.at("agent");
  const agent = binding.value;
  return (
    <FormFields>
      <Columns>
        <TextField label="Name" placeholder="Support agent" {...text(document.at("name"))} />
        {isNew ? (
          <KindField edits={edits} />
        ) : (
          <WordsField label="Tags" placeholder="Add a tag" binding={filled(document.at("tags"), [])} />
        )}
      </Columns>
      {agent?.type === "openai" && <ModelAgentFields agent={binding.narrowed(agent)} />}
      {agent?.type === "http" && <ServiceFields agent={binding.narrowed(agent)} />}
      {!agent && <WireAgentFields agent={wireAgentIn(document)} />}
    </FormFields>
  );
}

export function EnvironmentsTab({ document }: { document: Binding<Document> }) {
  const binding = document.at("agent");
  const agent = binding.value;
  if (!agent) return <EnvironmentVariables />;
  return (
    <FormFields>
      {agent.type === "openai" && <ModelEnvironments agent={binding.narrowed(agent)} />}
      {agent.type === "http" && <ServiceEnvironments agent={binding.narrowed(agent)} />}
    </FormFields>
  );
}
