import { useMemo, useState } from "react";
import type { SettingChange } from "#core/comparisons/comparison";
import { counted } from "#core/text/wording";
import styles from "./compare.module.css";
import { type DiffLine, diffLines } from "./diff-lines";

export function settingText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value ?? undefined, null, 2) ?? "");
}

const signs = { same: "", removed: "−", added: "+" };

function Line({ line }: { line: DiffLine }) {
  const [isOpen, setOpen] = useState(false);
  if (line.kind === "folded") {
    if (isOpen) return <Line line={{ kind: "same", pieces: [{ text: line.lines.join("\n") }] }} />;
    return (
      <button type="button" className={styles.folded} onClick={() => setOpen(true)}>
        Show {counted(line.lines.length, "unchanged line")}
      </button>
    );
  }
  const Changed = line.kind === "added" ? "ins" : "del";
  return (
    <div className={styles.line} data-tone={{ same: undefined, removed: "bad", added: "good" }[line.kind]}>
      <span aria-hidden>{signs[line.kind]}</span>
      {line.kind !== "same" && <span className="visually-hidden">{line.kind}:</span>}
      <pre dir="auto">
        {line.pieces.map(({ text, changed }, index) =>
          changed ? <Changed key={index}>{text}</Changed> : text,
        )}
      </pre>
    </div>
  );
}

export function SettingDiff({ change: { setting, before, after } }: { change: SettingChange }) {
  const lines = useMemo(() => diffLines(settingText(before), settingText(after)), [before, after]);
  return (
    <div className={styles.diff}>
      <h3>
        <code>{setting}</code>
      </h3>
      {lines.map((line, index) => (
        <Line key={index} line={line} />
      ))}
    </div>
  );
}
