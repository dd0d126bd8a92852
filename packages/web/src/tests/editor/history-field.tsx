import { ArrowDown, ArrowUp, Bot, Trash2, User, Wrench } from "lucide-react";
import type { WireTurn } from "#core/conversations/wire-turns";
import { toWireTurns } from "#core/conversations/wire-turns";
import { Binding, flag, itemsOf } from "../../form/binding";
import { asData, DataField } from "../../form/data-field";
import { AddButton, Box, Writable } from "../../form/frames";
import { newId } from "../../form/new-id";
import { Checkbox, FieldError, TextArea } from "../../ui/field";
import { Row, Stack } from "../../ui/layout";
import { Menu, MenuItem } from "../../ui/menu";
import styles from "./editor.module.css";
import { findTool, type KnownTool, ToolField } from "./tool-field";

type Call = NonNullable<WireTurn["tool_calls"]>[number];
type Result = NonNullable<WireTurn["tool_results"]>[number];

const MAX_TURNS = 200;

/** A call's result is stored as a turn of its own. A step is a turn with the results that follow it. */
function stepsOf(turns: WireTurn[]): WireTurn[][] {
  const steps: WireTurn[][] = [];
  for (const turn of turns) {
    const last = steps.at(-1);
    const isResult = turn.tool_results?.length && !turn.message && !turn.tool_calls?.length;
    if (isResult && last?.[0]?.tool_calls?.length) last.push(turn);
    else steps.push([turn]);
  }
  return steps;
}

function ResultFields({ result }: { result: Binding<Result> }) {
  const label = result.value.is_error ? "Error" : "Result";
  return <DataField label={label} binding={asData(result.at("result_value"))} />;
}

interface CallProps {
  call: Binding<Call>;
  result?: Binding<Result>;
  tools: KnownTool[];
  onRename(name: string): void;
  onAnswer(): void;
}

function CallBox({ call, result, tools, onRename, onAnswer }: CallProps) {
  const name = call.value.tool_name;
  return (
    <Box
      name={`Call to ${name || "a tool"}`}
      title="Tool call"
      icon={Wrench}
      actions={
        result && (
          <Checkbox
            label="Failed"
            {...flag(
              result.as<boolean | undefined>(result.value.is_error, (is_error = false) => ({
                ...result.value,
                is_error,
              })),
            )}
          />
        )
      }
    >
      <ToolField hideLabel tools={tools} value={name} onChange={onRename} />
      <DataField
        label="Arguments"
        binding={asData(call.at("params_as_json"))}
        schema={findTool(tools, name)?.parameters}
      />
      {result ? (
        <ResultFields result={result} />
      ) : (
        <Row>
          <AddButton onAdd={onAnswer}>Add result</AddButton>
        </Row>
      )}
    </Box>
  );
}

/** A step's calls, each with its result. */
function StepCalls({ step, tools }: { step: Binding<WireTurn[]>; tools: KnownTool[] }) {
  const turns = itemsOf(step).map(({ binding }) => binding);
  const calls = turns.flatMap((turn) => itemsOf(turn.at("tool_calls").or([])).map(({ binding }) => binding));
  const results = turns.flatMap((turn) =>
    itemsOf(turn.at("tool_results").or([])).map(({ binding }) => binding),
  );
  const unclaimed = new Set(results);
  const pairs = calls.map((call) => {
    const result = [...unclaimed].find(({ value }) => value.request_id === call.value.request_id);
    if (result) unclaimed.delete(result);
    return { call, result };
  });

  function rename({ call, result }: (typeof pairs)[number], tool_name: string) {
    const required = findTool(tools, tool_name)?.parameters.required;
    const start = Object.fromEntries((Array.isArray(required) ? required : []).map((name) => [name, ""]));
    const isBlank = /^\{("[^"]*":"",?)*\}$/.test(call.value.params_as_json);
    const renamed = { ...call.value, tool_name, ...(isBlank && { params_as_json: JSON.stringify(start) }) };
    step.set(
      step.value.map((turn) => ({
        ...turn,
        tool_calls: turn.tool_calls?.map((one) => (one === call.value ? renamed : one)),
        tool_results: turn.tool_results?.map((one) => (one === result?.value ? { ...one, tool_name } : one)),
      })),
    );
  }
  const answer = ({ request_id, tool_name }: Call) =>
    step.set([...step.value, ...blankCall(request_id, tool_name).slice(1)]);
  return (
    <>
      {pairs.map((pair, index) => (
        <CallBox
          key={index}
          {...pair}
          tools={tools}
          onRename={(name) => rename(pair, name)}
          onAnswer={() => answer(pair.call.value)}
        />
      ))}
      {[...unclaimed].map((result, index) => (
        <Box
          key={index}
          name={`Result of ${result.value.tool_name}`}
          title={<code>{result.value.tool_name}</code>}
          icon={Wrench}
        >
          <ResultFields result={result} />
        </Box>
      ))}
    </>
  );
}

function blankCall(id = newId("call"), name = ""): WireTurn[] {
  const result = { value: "{}", is_error: false, source: "reported" } as const;
  return toWireTurns([{ role: "agent", text: "", calls: [{ id, name, arguments: "{}", result }] }]);
}

const placeholders = { user: "What the user says", agent: "What the agent said" };

export function HistoryField({ binding, tools }: { binding: Binding<WireTurn[]>; tools: KnownTool[] }) {
  const steps = stepsOf(binding.value);
  const list = new Binding(steps, (changed) => binding.set(changed.flat()));
  const move = (from: number, to: number) =>
    list.set(steps.toSpliced(from, 1).toSpliced(to, 0, steps[from] ?? []));
  const add = (turns: WireTurn[]) => binding.set([...binding.value, ...turns]);
  return (
    <>
      <ol className={styles.turns}>
        {itemsOf(list).map(({ binding: step, index, remove }) => {
          const [head, ...rest] = step.value;
          if (!head) return null;
          const { role, message } = head;
          const speaker = role === "user" ? "User" : "Agent";
          const error = step.value.flatMap((turn) => binding.problemsAt(binding.value.indexOf(turn)))[0]
            ?.message;
          const speaks =
            typeof message === "string" || !(head.tool_calls?.length || head.tool_results?.length);
          return (
            <li key={index} className={styles.turn} data-role={role}>
              <span className={styles.speaker}>
                {role === "user" ? <User /> : <Bot />}
                {speaker}
              </span>
              <Stack gap={2}>
                {speaks && (
                  <TextArea
                    label={`Turn ${index + 1}, ${speaker}`}
                    hideLabel
                    rows={1}
                    placeholder={placeholders[role]}
                    value={message ?? ""}
                    error={error}
                    onChange={(typed) => step.set([{ ...head, message: typed }, ...rest])}
                  />
                )}
                <StepCalls step={step} tools={tools} />
                {!speaks && <FieldError>{error}</FieldError>}
              </Stack>
              <Writable>
                <Menu label={`Turn ${index + 1}: actions`}>
                  <MenuItem icon={ArrowUp} disabled={index === 0} onClick={() => move(index, index - 1)}>
                    Move up
                  </MenuItem>
                  <MenuItem
                    icon={ArrowDown}
                    disabled={index === steps.length - 1}
                    onClick={() => move(index, index + 1)}
                  >
                    Move down
                  </MenuItem>
                  <MenuItem icon={Trash2} danger onClick={remove}>
                    Remove
                  </MenuItem>
                </Menu>
              </Writable>
            </li>
          );
        })}
      </ol>
      <FieldError>{binding.ownError}</FieldError>
      {binding.value.length < MAX_TURNS && (
        <Row>
          <AddButton onAdd={() => add(toWireTurns([{ role: "user", text: "" }]))}>User message</AddButton>
          <AddButton onAdd={() => add(toWireTurns([{ role: "agent", text: "" }]))}>Agent message</AddButton>
          <AddButton onAdd={() => add(blankCall())}>Tool call</AddButton>
        </Row>
      )}
    </>
  );
}
