import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { Rocket } from "lucide-react";
import type { Answer } from "#api/contract";
import { counted, percent } from "#core/text/wording";
import type { HookRule } from "#service/hooks/hook";
import { request } from "../api/client";
import { CopyText } from "../form/copy-text";
import { useDialog } from "../form/dialogs";
import { Group } from "../form/frames";
import { actionsColumn } from "../form/row-actions";
import { useChosenAgent } from "../tests/editor/agent-check";
import { Dialog } from "../ui/dialog";
import { Section } from "../ui/layout";
import { Empty, Loaded } from "../ui/state";
import { type Column, rowTarget, Table } from "../ui/table";
import { HookDialog } from "./hook-dialog";
import { NewButton, ShownOnce, stateColumn, timeColumn, useRefresh } from "./parts";

type HookView = Answer<"GET /v1/hooks">["hooks"][number];

export const hooksQuery = queryOptions({
  queryKey: ["settings", "hooks"],
  queryFn: async () => (await request("GET /v1/hooks")).hooks,
});

function Address({ url }: { url: string }) {
  return (
    <>
      <Group label="Address">
        <CopyText name="address">{url}</CopyText>
      </Group>
      <p className="muted">
        In a GitHub repository's webhook settings, give this address and the secret, and choose the Deployment
        statuses event. Any other pipeline can post to it, signed to Standard Webhooks.
      </p>
    </>
  );
}

function describe({ tests, repeat_count: repeats, gate, min_pass_rate: rate }: HookRule): string {
  const parts = [
    tests ? counted(tests.length, "chosen item") : "Attached tests",
    repeats === "auto" ? "until decided" : repeats && `${repeats}×`,
    gate && "no regression",
    rate != null && `${percent(rate)} must pass`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function Hooks() {
  const { dialog, open, confirm } = useDialog();
  const refresh = useRefresh();
  const { agents, agent } = useChosenAgent();
  const replace = (id: string, body: HookRule) =>
    request("PUT /v1/hooks/{id}", { params: { id }, body }).then(refresh);
  const toggle = useMutation({
    mutationFn: (hook: HookView) => replace(hook.id, { ...hook, enabled: !hook.enabled }),
  });
  async function reveal(title: string, making: Promise<HookView & { secret: string }>) {
    const { secret, url } = await making;
    void refresh();
    open((onClose) => (
      <ShownOnce title={title} name="secret" value={secret} onClose={onClose}>
        <Address url={url} />
      </ShownOnce>
    ));
  }
  const create = () =>
    open((onClose) => (
      <HookDialog
        agentId={agent?.agent_id}
        onSubmit={(body) => reveal("Hook created", request("POST /v1/hooks", { body }))}
        onClose={onClose}
      />
    ));
  const edit = (hook: HookView) =>
    open((onClose) => (
      <HookDialog hook={hook} onSubmit={(rule) => replace(hook.id, rule)} onClose={onClose} />
    ));
  const showAddress = ({ name, url }: HookView) =>
    open((onClose) => (
      <Dialog title={name} onClose={onClose}>
        <Address url={url} />
      </Dialog>
    ));
  const askToRenew = ({ id }: HookView) =>
    confirm({
      title: "Replace the hook's secret?",
      description: "Deploys are refused until your pipeline has the new one.",
      label: "Replace",
      onSubmit: () =>
        reveal("Secret replaced", request("POST /v1/hooks/{id}/secret", { params: { id }, body: {} })),
    });
  const askToDelete = ({ id, name }: HookView) =>
    confirm({
      title: `Delete “${name}”?`,
      description: "Its address stops working, and webhooks that are only for its runs go too.",
      label: "Delete",
      onSubmit: () => request("DELETE /v1/hooks/{id}", { params: { id } }).then(refresh),
    });

  const agentOf = (hook: HookView) =>
    agents && (agents.find(({ agent_id }) => agent_id === hook.agent_id)?.name ?? "Not found");
  const columns: Column<HookView>[] = [
    {
      heading: "Name",
      cell: (hook) => (
        <button type="button" className={rowTarget} onClick={() => showAddress(hook)}>
          <bdi className="truncate">{hook.name}</bdi>
        </button>
      ),
    },
    { heading: "Agent", cell: (hook) => <bdi className="truncate">{agentOf(hook)}</bdi> },
    {
      heading: "Runs",
      width: "minmax(0, 1.6fr)",
      secondary: true,
      cell: (hook) => <span className="muted truncate">{describe(hook)}</span>,
    },
    stateColumn,
    timeColumn("Created", (hook) => hook.created_at_unix_secs),
    actionsColumn(
      (hook) => hook.name,
      (hook) => [
        { label: "Edit…", onClick: () => edit(hook) },
        { label: hook.enabled ? "Turn off" : "Turn on", onClick: () => toggle.mutate(hook) },
        { label: "Replace secret…", onClick: () => askToRenew(hook) },
        { label: "Delete…", danger: true, onClick: () => askToDelete(hook) },
      ],
    ),
  ];
  const empty = (
    <Empty icon={Rocket} title="No hooks">
      Add one to have every deploy tested, with no one pressing Run.
    </Empty>
  );
  return (
    <Section
      title="Deploy hooks"
      description="A hook is an address that a deploy calls to start a run."
      actions={<NewButton onClick={create}>New hook</NewButton>}
    >
      <Loaded query={useQuery(hooksQuery)} empty={empty}>
        {(hooks) => <Table label="Hooks" columns={columns} rows={hooks} rowKey={({ id }) => id} />}
      </Loaded>
      {dialog}
    </Section>
  );
}
