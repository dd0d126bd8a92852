import type { ReactNode } from "react";
import { Binding } from "./binding";
import { SuggestField } from "./fields";
import { AddButton, Group, Line, Short } from "./frames";
import { unread, useTyped } from "./typed";

type Entry<Value> = [name: string, value: Value];

export interface NamedRow<Value> {
  name: string;
  /** For the field that holds the name. */
  nameProps: { value: string; onChange(name: string): void; error?: string };
  binding: Binding<Value>;
  remove(): void;
}

/** A mapping as rows whose names can be typed. It stays as it was while a row lacks a name of its own. */
export function useNamedRows<Value>(binding: Binding<Record<string, Value>>, blank: NoInfer<Value>) {
  const [entries, keep] = useTyped(binding.value, (record): Entry<Value>[] => Object.entries(record));
  const isFirst = (all: Entry<Value>[], index: number) =>
    all.findIndex(([name]) => name.trim() === all[index]?.[0].trim()) === index;
  function change(changed: Entry<Value>[]) {
    if (changed.some(faultOf)) return keep(changed, binding.value);
    const named = changed.filter(([name]) => name.trim() !== "");
    const record = Object.fromEntries(named.map(([name, value]) => [name.trim(), value]));
    keep(changed, record);
    binding.set(record);
  }
  function faultOf([name, value]: Entry<Value>, index: number, all: Entry<Value>[]) {
    if (name.trim() !== "") return isFirst(all, index) ? undefined : "This name is used above.";
    return JSON.stringify(value) === JSON.stringify(blank) ? undefined : "Give it a name.";
  }
  const rows = entries.map(
    ([name, value], index): NamedRow<Value> => ({
      name: name.trim(),
      nameProps: {
        value: name,
        onChange: (typed) => change(entries.with(index, [typed, value])),
        ...unread(faultOf([name, value], index, entries)),
      },
      binding: new Binding(
        value,
        (typed) => change(entries.with(index, [name, typed])),
        binding.problemsAt(name),
      ),
      remove: () => change(entries.toSpliced(index, 1)),
    }),
  );
  return { rows, add: (name = "", value = blank) => change([...entries, [name, value]]) };
}

interface RecordProps<Value> {
  label: string;
  hideLabel?: boolean;
  hint?: string;
  /** Such as "variable". */
  noun: string;
  binding: Binding<Record<string, Value>>;
  blank: NoInfer<Value>;
  names?: string[];
  /** In place of the button that adds a row, which it is given. */
  footer?(addButton: ReactNode): ReactNode;
  /** The field for a row's value. */
  children(value: Binding<Value>, label: string, name: string): ReactNode;
}

export function RecordField<Value>(props: RecordProps<Value>) {
  const { noun, binding, blank, names, footer = (button) => button, children, ...group } = props;
  const { rows, add } = useNamedRows(binding, blank);
  return (
    <Group {...group} error={binding.ownError}>
      {rows.map((row, index) => (
        <Line key={index} name={`${noun} ${row.name || index + 1}`} onRemove={row.remove}>
          <Short>
            <SuggestField
              label={`Name of ${noun} ${index + 1}`}
              hideLabel
              mono
              placeholder="Name"
              suggestions={names?.filter((name) => !Object.hasOwn(binding.value, name))}
              {...row.nameProps}
            />
          </Short>
          {children(row.binding, `Value of ${row.name || `${noun} ${index + 1}`}`, row.name)}
        </Line>
      ))}
      {footer(<AddButton onAdd={add}>Add {noun}</AddButton>)}
    </Group>
  );
}
