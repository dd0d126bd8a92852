import { useMutation, useQuery } from "@tanstack/react-query";
import { Webhook } from "lucide-react";
import type { Answer } from "#api/contract";
import { request } from "../api/client";
import { text } from "../form/binding";
import { FormDialog, needs, useDialog } from "../form/dialogs";
import { actionsColumn } from "../form/row-actions";
import { Select, TextField } from "../ui/field";
import { Section } from "../ui/layout";
import { Empty, Loaded } from "../ui/state";
import { type Column, Table } from "../ui/table";
import { hooksQuery } from "./hooks";
import { NewButton, ShownOnce, stateColumn, timeColumn, useRefresh } from "./parts";

type SubscriptionView = Answer<"GET /v1/subscriptions">["subscriptions"][number];

type Target = Pick<SubscriptionView, "url" | "hook_id">;

export function Webhooks() {
  const { dialog, open, confirm } = useDialog();
  const refresh = useRefresh();
  const hooks = useQuery(hooksQuery).data ?? [];
  const query = useQuery({
    queryKey: ["settings", "subscriptions"],
    queryFn: async () => (await request("GET /v1/subscriptions")).subscriptions,
  });
  const sources = [
    { value: "", label: "Every run" },
    ...hooks.map(({ id, name }) => ({ value: id, label: `Runs of the hook ${name}` })),
  ];
  const change = (id: string, body: Partial<SubscriptionView>) =>
    request("PATCH /v1/subscriptions/{id}", { params: { id }, body }).then(refresh);
  const toggle = useMutation({
    mutationFn: ({ id, enabled }: SubscriptionView) => change(id, { enabled: !enabled }),
  });
  async function reveal(title: string, making: Promise<{ secret: string }>) {
    const { secret } = await making;
    void refresh();
    open((onClose) => (
      <ShownOnce title={title} name="secret" value={secret} onClose={onClose}>
        <p className="muted">
          Each request is signed with it. Any Standard Webhooks library can check the signature.
        </p>
      </ShownOnce>
    ));
  }
  const edit = (known?: SubscriptionView) =>
    open((onClose) => (
      <FormDialog<Target>
        title={known ? "Change the webhook's address" : "New webhook"}
        label={known ? "Save" : "Create webhook"}
        initial={{ url: known?.url ?? "" }}
        blanks={({ url }) => needs(url, ["url"], "Give the address to tell.")}
        onSubmit={(body) =>
          known
            ? body.url === known.url || change(known.id, body)
            : reveal("Webhook created", request("POST /v1/subscriptions", { body }))
        }
        onClose={onClose}
      >
        {(form) => (
          <>
            <TextField
              label="URL"
              mono
              placeholder="https://ci.example.com/rehearse"
              hint={known && "Any part after a ? is not shown. If you change the address, give that again."}
              {...text(form.at("url"))}
            />
            {!known && hooks.length > 0 && (
              <Select
                label="Tell it of"
                options={sources}
                value={form.value.hook_id ?? ""}
                onChange={(id) => form.at("hook_id").set(id || undefined)}
              />
            )}
          </>
        )}
      </FormDialog>
    ));
  const askToRenew = ({ id }: SubscriptionView) =>
    confirm({
      title: "Replace the webhook's secret?",
      description: "Its receiver will need the new one to check signatures.",
      label: "Replace",
      onSubmit: () =>
        reveal(
          "Secret replaced",
          request("POST /v1/subscriptions/{id}/secret", { params: { id }, body: {} }),
        ),
    });
  const askToDelete = ({ id, url }: SubscriptionView) =>
    confirm({
      title: "Delete this webhook?",
      description: `${url} will hear of no more runs.`,
      label: "Delete",
      onSubmit: () => request("DELETE /v1/subscriptions/{id}", { params: { id } }).then(refresh),
    });

  const columns: Column<SubscriptionView>[] = [
    {
      heading: "URL",
      width: "minmax(0, 2fr)",
      cell: ({ url }) => (
        <code className="truncate" title={url}>
          {url}
        </code>
      ),
    },
    {
      heading: "Told of",
      secondary: true,
      cell: ({ hook_id = "" }) => (
        <span className="muted truncate">{sources.find(({ value }) => value === hook_id)?.label}</span>
      ),
    },
    stateColumn,
    timeColumn("Created", (webhook) => webhook.created_at_unix_secs),
    actionsColumn(
      (webhook) => webhook.url,
      (webhook) => [
        { label: "Change address…", onClick: () => edit(webhook) },
        { label: webhook.enabled ? "Turn off" : "Turn on", onClick: () => toggle.mutate(webhook) },
        { label: "Replace secret…", onClick: () => askToRenew(webhook) },
        { label: "Delete…", danger: true, onClick: () => askToDelete(webhook) },
      ],
    ),
  ];
  const empty = (
    <Empty icon={Webhook} title="No webhooks">
      Add one to send each verdict to your pipeline.
    </Empty>
  );
  return (
    <Section
      title="Webhooks"
      description="A webhook is an address of yours that is told when a run finishes."
      actions={<NewButton onClick={() => edit()}>New webhook</NewButton>}
    >
      <Loaded query={query} empty={empty}>
        {(webhooks) => <Table label="Webhooks" columns={columns} rows={webhooks} rowKey={({ id }) => id} />}
      </Loaded>
      {dialog}
    </Section>
  );
}
