import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Download, GitCompareArrows, Pencil, Play, RotateCw, Square } from "lucide-react";
import { useState } from "react";
import { counted } from "#core/text/wording";
import type { ResubmitBody, RunSummary } from "#service/schemas/runs";
import { request, requestFile } from "../api/client";
import { useCanWrite } from "../api/session";
import { Button } from "../ui/button";
import { ButtonLink } from "../ui/button-link";
import { Dialog } from "../ui/dialog";
import { TextField } from "../ui/field";
import { Menu, MenuItem } from "../ui/menu";
import { saveFile } from "../ui/save-file";
import { toast } from "../ui/toast";

const downloads = [
  { format: "html", label: "HTML", extension: "html" },
  { format: "json", label: "JSON", extension: "json" },
  { format: "junit", label: "JUnit XML", extension: "xml" },
  { format: "markdown", label: "Markdown", extension: "md" },
];

/** Only a run of a stored agent has a version. One that overrode the agent cannot be told by its id alone. */
const isOfStoredAgent = (run: RunSummary) => run.version_id !== undefined && !run.ran_against_draft;

function useRefreshRuns() {
  const client = useQueryClient();
  return () => client.invalidateQueries({ queryKey: ["runs"] });
}

function RenameDialog({ run, onClose }: { run: RunSummary; onClose(): void }) {
  const [name, setName] = useState(run.title);
  const refresh = useRefreshRuns();
  const rename = useMutation({
    meta: { showsError: true },
    mutationFn: () =>
      request("PATCH /v1/convai/test-invocations/{id}", {
        params: { id: run.id },
        query: { summary_only: true },
        body: { name: name.trim() },
      }),
    onSuccess: () => refresh().then(onClose),
  });
  return (
    <Dialog
      title="Rename run"
      onClose={onClose}
      action={{ label: "Rename", busy: rename.isPending, onSubmit: rename.mutate }}
    >
      <TextField label="Name" value={name} onChange={setName} error={rename.error?.message} />
    </Dialog>
  );
}

function RerunDialog({ run, onClose }: { run: RunSummary; onClose(): void }) {
  const [refresh, navigate] = [useRefreshRuns(), useNavigate()];
  const current = isOfStoredAgent(run) && { agent_id: run.agent_id, branch_id: run.branch_id };
  const body: ResubmitBody = { ...current, statuses: ["failed", "errored"] };
  const rerun = useMutation({
    mutationFn: () =>
      request("POST /v1/convai/test-invocations/{id}/resubmit", { params: { id: run.id }, body }),
    onSuccess({ id }) {
      void refresh();
      onClose();
      return navigate({ to: "/runs/$runId", params: { runId: id } });
    },
  });
  return (
    <Dialog
      title="Rerun the failures"
      description={`Of the ${counted(run.failed + run.errored, "trial")} that failed or errored, those that no rerun has passed are played again in a new run. The agent and tests are taken as they ${current ? "are now" : "were"}. This run's verdict does not change.`}
      onClose={onClose}
      action={{ label: "Rerun", busy: rerun.isPending, onSubmit: rerun.mutate }}
    />
  );
}

/** The same tests and options, against the agent as it is now. */
function RunAgain({ run }: { run: RunSummary }) {
  const [refresh, navigate, canWrite] = [useRefreshRuns(), useNavigate(), useCanWrite()];
  const start = useMutation({
    async mutationFn() {
      const { id, test_count } = await request("POST /v1/runs/{id}/again", { params: { id: run.id } });
      if (test_count < run.test_count)
        toast(`Left out: ${counted(run.test_count - test_count, "deleted test")}`);
      void refresh();
      await navigate({ to: "/runs/$runId", params: { runId: id } });
    },
  });
  const repeat = run.sequential ? "auto" : run.repeat_count && `${run.repeat_count}×`;
  return (
    <Button
      variant="primary"
      icon={Play}
      disabled={!canWrite}
      busy={start.isPending}
      onClick={() => start.mutate()}
    >
      Run again {repeat}
    </Button>
  );
}

export function RunActions({ run }: { run: RunSummary }) {
  const params = { id: run.id };
  const canWrite = useCanWrite();
  const [dialog, setDialog] = useState<"rename" | "rerun">();
  const close = () => setDialog(undefined);
  const cancel = useMutation({
    mutationFn: () => request("POST /v1/convai/test-invocations/{id}/cancel", { params }),
    onSuccess: useRefreshRuns(),
  });
  const download = useMutation({
    async mutationFn({ format, extension }: (typeof downloads)[number]) {
      const file = await requestFile("GET /v1/runs/{id}/report/{format}", { params: { ...params, format } });
      saveFile(`${run.id}.${extension}`, file);
    },
  });
  if (run.state === "running") {
    return (
      <Button
        icon={Square}
        busy={cancel.isPending}
        disabled={!canWrite || run.cancelled}
        onClick={() => cancel.mutate()}
      >
        Cancel run
      </Button>
    );
  }
  return (
    <>
      <ButtonLink icon={GitCompareArrows} to="/compare" search={{ after: run.id }}>
        Compare
      </ButtonLink>
      {run.failed + run.errored > 0 && (
        <Button icon={RotateCw} disabled={!canWrite} onClick={() => setDialog("rerun")}>
          Rerun failures
        </Button>
      )}
      {isOfStoredAgent(run) && !run.purpose && <RunAgain run={run} />}
      <Menu>
        <MenuItem icon={Pencil} disabled={!canWrite} onClick={() => setDialog("rename")}>
          Rename…
        </MenuItem>
        {downloads.map((file) => (
          <MenuItem key={file.format} icon={Download} onClick={() => download.mutate(file)}>
            Download {file.label}
          </MenuItem>
        ))}
      </Menu>
      {dialog === "rename" && <RenameDialog run={run} onClose={close} />}
      {dialog === "rerun" && <RerunDialog run={run} onClose={close} />}
    </>
  );
}
