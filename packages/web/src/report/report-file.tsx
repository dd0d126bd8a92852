import { useLayoutEffect, useState, useSyncExternalStore } from "react";
import { playedTrials } from "#core/results/outcomes";
import type { Report } from "#core/results/report";
import type { Transcript } from "#core/results/trial";
import { parseTrialId } from "#core/runs/trial-id";
import { counted, grouped } from "#core/text/wording";
import { trialLabel } from "#formats/reports/wording";
import { type ResultsView, RunResults } from "../results/run-results";
import { type TrialSource, TrialSourceContext } from "../results/trial-source";
import { Brand } from "../shell/brand";
import { TranscriptView } from "../trials/transcript-view";
import { TrialVerdict } from "../trials/trial-verdict";
import { Page } from "../ui/layout";
import { dateAndTime } from "../ui/time";
import styles from "./report-file.module.css";

interface Content {
  report: Report;
  transcripts: Map<string, Transcript>;
}

function onHashChange(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** How far the run was scrolled when a trial was opened. */
let placeInRun = 0;

function keepPlace() {
  placeInRun = scrollY;
}

const TrialLink: TrialSource["Link"] = ({ id, ...rest }) => (
  <a href={`#${id}`} onClick={keepPlace} {...rest} />
);

function TrialPage({ id, report, transcript }: { id: string; report: Report; transcript: Transcript }) {
  const { test = 0, repetition = 0 } = parseTrialId(id) ?? {};
  return (
    <Page
      title={report.tests[test]?.name ?? id}
      crumbs={[
        <a key="run" href="#run">
          All results
        </a>,
      ]}
      meta={
        <>
          <span>
            {trialLabel(repetition, repetition >= (report.tests[test]?.outcomes.length ?? Infinity))}
          </span>
          <code>{id}</code>
        </>
      }
    >
      <TrialVerdict trial={transcript} />
      <TranscriptView transcript={transcript} />
    </Page>
  );
}

function Coverage({ report, transcripts }: Content) {
  const played = playedTrials(report);
  if (transcripts.size === played) return null;
  return (
    <p className="muted">
      This file holds the transcripts of {grouped(transcripts.size)} of {counted(played, "trial")}, failures
      first. <code>rehearse show {report.run_id}</code> has the rest.
    </p>
  );
}

/** A run, and the trial that the URL's fragment names. */
export function ReportFile({ report, transcripts }: Content) {
  const id = useSyncExternalStore(onHashChange, () => location.hash.slice(1));
  const transcript = transcripts.get(id);
  const [view, setView] = useState<ResultsView>({});
  useLayoutEffect(() => {
    scrollTo(0, transcript ? 0 : placeInRun);
  }, [transcript]);
  const source: TrialSource = {
    has: (trial) => transcripts.has(trial),
    useTranscript: (trial) => transcripts.get(trial),
    Link: TrialLink,
  };

  return (
    <TrialSourceContext value={source}>
      <header className={styles.banner}>
        <div>
          <Brand />
        </div>
      </header>
      <main>
        {transcript ? (
          <TrialPage id={id} report={report} transcript={transcript} />
        ) : (
          <Page
            title={report.settings.agent.name ?? "Run"}
            meta={
              <>
                <span>{dateAndTime(Date.parse(report.started_at))}</span>
                <code>{report.run_id}</code>
              </>
            }
          >
            <RunResults report={report} view={view} onView={setView} />
            <Coverage report={report} transcripts={transcripts} />
          </Page>
        )}
      </main>
    </TrialSourceContext>
  );
}
