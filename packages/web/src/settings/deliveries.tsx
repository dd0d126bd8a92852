import { useMutation, useQueryClient } from "@tanstack/react-query";
import { getRouteApi } from "@tanstack/react-router";
import { ChevronDown, ChevronRight, RotateCw, Send } from "lucide-react";
import { useState } from "react";
import type { Answer } from "#api/contract";
import { duration } from "#formats/reports/wording";
import styles from "../agents/agents.module.css";
import { request } from "../api/client";
import { CopyText } from "../form/copy-text";
import { Fold, Writable } from "../form/frames";
import { usePaged } from "../form/paged";
import { Badge } from "../ui/badge";
import { Button } from "../ui/button";
import { ButtonLink } from "../ui/button-link";
import { Select } from "../ui/field";
import { Facts, Row, Section } from "../ui/layout";
import { Empty, Loaded } from "../ui/state";
import { type Column, rowTarget, Table } from "../ui/table";
import { dateAndTime } from "../ui/time";
import { toast } from "../ui/toast";
import { timeColumn } from "./parts";

type DeliveryView = Answer<"GET /v1/deliveries">["deliveries"][number];

const route = getRouteApi("/settings");

const POLL_MS = 3000;

const statuses = {
  delivered: { tone: "good", label: "Delivered" },
  pending: { tone: "warn", label: "Pending" },
  failed: { tone: "bad", label: "Failed" },
  dropped: { tone: "neutral", label: "Dropped" },
} as const;

const isStatus = (name: string): name is keyof typeof statuses => Object.hasOwn(statuses, name);

const filters = [
  { value: "", label: "All statuses" },
  ...Object.entries(statuses).map(([value, { label }]) => ({ value, label })),
];

const events = {
  "run.completed": "Run finished",
  "github.pending": "Commit status: running",
  "github.verdict": "Commit status: verdict",
};

const answerTo = ({ status_code: code, error }: DeliveryView["attempts"][number]) =>
  code ? `Answered ${code}` : (error ?? "No answer");

function Detail({
  delivery: { id, run_id: runId, attempts, next_attempt_at_unix_secs: next, payload },
}: {
  delivery: DeliveryView;
}) {
  const client = useQueryClient();
  const redeliver = useMutation({
    mutationFn: () => request("POST /v1/deliveries/{id}/redeliver", { params: { id } }),
    onSuccess() {
      toast("Sending it again");
      return client.invalidateQueries({ queryKey: ["deliveries"] });
    },
  });
  const facts = attempts.map((attempt, index): [string, string] => [
    `Attempt ${index + 1}`,
    `${answerTo(attempt)} in ${duration(attempt.duration_ms)}, ${dateAndTime(attempt.at_unix_secs * 1000)}`,
  ]);
  if (next) facts.push(["Next attempt", dateAndTime(next * 1000)]);
  return (
    <div className={styles.changes}>
      <Facts facts={facts} />
      <Fold title="Payload">
        <CopyText name="payload">{JSON.stringify(payload, null, 2)}</CopyText>
      </Fold>
      <Row>
        <Writable>
          <Button icon={RotateCw} busy={redeliver.isPending} onClick={() => redeliver.mutate()}>
            Send again
          </Button>
        </Writable>
        <ButtonLink to="/runs/$runId" params={{ runId }}>
          Open the run
        </ButtonLink>
      </Row>
    </div>
  );
}

export function Deliveries() {
  const [{ status }, navigate] = [route.useSearch(), route.useNavigate()];
  const [opened, setOpened] = useState<string>();
  const { list, more } = usePaged(
    "deliveries",
    "GET /v1/deliveries",
    { status: status && isStatus(status) ? status : undefined },
    (page) => page.deliveries,
    POLL_MS,
  );
  const columns: Column<DeliveryView>[] = [
    {
      heading: "To",
      width: "minmax(0, 2fr)",
      cell: ({ id, url }) => (
        <button
          type="button"
          className={rowTarget}
          aria-expanded={opened === id}
          onClick={() => setOpened(opened === id ? undefined : id)}
        >
          {opened === id ? <ChevronDown /> : <ChevronRight />}
          <code className="truncate">{url}</code>
        </button>
      ),
    },
    {
      heading: "Event",
      width: "150px",
      secondary: true,
      cell: ({ event }) => <span className="muted">{events[event]}</span>,
    },
    {
      heading: "Last attempt",
      secondary: true,
      cell: ({ attempts }) => <span className="muted truncate">{attempts.slice(-1).map(answerTo)}</span>,
    },
    {
      heading: "Status",
      width: "76px",
      cell: (delivery) => (
        <Badge tone={statuses[delivery.status].tone}>{statuses[delivery.status].label}</Badge>
      ),
    },
    timeColumn("Created", (delivery) => delivery.created_at_unix_secs),
  ];
  const empty = (
    <Empty icon={Send} title={status ? "No delivery has this status" : "Nothing has been sent"}>
      {!status && "Once a run finishes, what was sent to each webhook appears here."}
    </Empty>
  );
  const filter = (chosen: string) =>
    navigate({ search: { tab: "deliveries", status: chosen || undefined }, replace: true });
  return (
    <Section
      title="Deliveries"
      description="Every webhook and commit status of the last 30 days."
      actions={<Select label="Status" hideLabel options={filters} value={status ?? ""} onChange={filter} />}
    >
      <Loaded query={list} empty={empty}>
        {(rows) => (
          <Table
            label="Deliveries"
            columns={columns}
            rows={rows}
            rowKey={({ id }) => id}
            detail={(row) => row.id === opened && <Detail delivery={row} />}
          />
        )}
      </Loaded>
      {more}
    </Section>
  );
}
