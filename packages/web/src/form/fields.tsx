import { X } from "lucide-react";
import { type ComponentProps, useId, useState } from "react";
import { textOf } from "#core/data/json";
import { grouped } from "#core/text/wording";
import { type FieldText, TextArea, TextField } from "../ui/field";
import { append, type Binding, itemsOf, type Optional, text } from "./binding";
import styles from "./form.module.css";
import { AddButton, Group, Line, Writable } from "./frames";
import { unread, useTyped, valueOfText } from "./typed";

type Labelled = FieldText & { placeholder?: string };

/** Any text, with some suggestions. */
export function SuggestField(props: ComponentProps<typeof TextField> & { suggestions?: readonly string[] }) {
  const { suggestions = [], ...rest } = props;
  const id = useId();
  return (
    <>
      <TextField {...rest} list={suggestions.length > 0 ? id : undefined} />
      <datalist id={id}>
        {[...new Set(suggestions)].map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
    </>
  );
}

interface NumberProps extends Labelled {
  binding: Optional<number>;
  range: [least: number, most: number];
  /** Whole numbers, unless this says otherwise. A percentage is stored as a share of 1. */
  kind?: "decimal" | "percent";
}

export function NumberField({ binding, range: [least, most], kind, ...rest }: NumberProps) {
  const scale = kind === "percent" ? 100 : 1;
  const tidy = (number: number) => Number(number.toPrecision(12));
  const [typed, keep] = useTyped(binding.value, (value) =>
    value == null ? "" : String(tidy(value * scale)),
  );
  // Typing 60 where 50 is the most must not leave a 6 behind.
  const [atFocus, setAtFocus] = useState(binding.value);
  function read(written: string) {
    if (written.trim() === "") return { value: undefined };
    const number = Number(
      kind ? written.replace(",", ".").replace("%", "") : written.replace(/,(?=\d{3})/g, ""),
    );
    const fits = number >= least && number <= most && (kind || Number.isInteger(number));
    return fits ? { value: tidy(number / scale) } : undefined;
  }
  function change(written: string) {
    const { value } = read(written) ?? { value: atFocus ?? undefined };
    keep(written, value);
    binding.set(value);
  }
  const wanted = `Give a ${kind ? "" : "whole "}number from ${least} to ${grouped(most)}.`;
  return (
    <TextField
      inputMode={kind ? "decimal" : "numeric"}
      value={typed}
      onChange={change}
      onFocus={() => setAtFocus(binding.value)}
      error={binding.error}
      {...rest}
      {...unread(read(typed) ? undefined : wanted)}
    />
  );
}

/** A value of any type, on one line. With `isText`, 7 is the text "7". */
export function ValueField(
  props: Labelled & { binding: Binding<unknown>; isText?: boolean; suggestions?: string[] },
) {
  const { binding, isText, ...rest } = props;
  const [typed, keep] = useTyped(binding.value, (value) => (value === undefined ? "" : textOf(value)));
  function change(written: string) {
    const value = isText ? written : valueOfText(written);
    keep(written, value);
    binding.set(value);
  }
  const field = { value: typed, onChange: change, error: binding.error };
  const { suggestions, ...labels } = rest;
  // An input would drop the line breaks.
  if (typed.includes("\n")) return <TextArea rows={1} {...field} {...labels} />;
  return <SuggestField {...field} {...labels} suggestions={suggestions} />;
}

interface ListProps extends Labelled {
  binding: Binding<string[]>;
  /** Such as "criterion". */
  noun: string;
  most: number;
}

/** Sentences, a box each. */
export function TextList({ binding, noun, most, placeholder, ...group }: ListProps) {
  return (
    <Group error={binding.ownError} {...group}>
      {itemsOf(binding).map(({ binding: item, index, remove }) => (
        <Line key={index} name={`${noun} ${index + 1}`} onRemove={remove}>
          <TextArea
            label={`${noun} ${index + 1}`}
            hideLabel
            rows={1}
            placeholder={placeholder}
            {...text(item)}
          />
        </Line>
      ))}
      {binding.value.length < most && <AddButton onAdd={() => append(binding, "")}>Add {noun}</AddButton>}
    </Group>
  );
}

/** Short words, such as tags. Enter or a comma starts the next. */
export function WordsField(
  props: Labelled & { binding: Binding<string[]>; suggestions?: string[]; mono?: boolean },
) {
  const { binding, suggestions, ...rest } = props;
  const [typed, setTyped] = useState("");
  // The word being typed is in the document already. Adding it on leaving would move Save from under the click.
  const isPending = typed.trim() !== "" && binding.value.at(-1) === typed.trim();
  const words = isPending ? binding.value.slice(0, -1) : binding.value;
  function change(written: string) {
    const parts = written.split(",");
    const added = parts.map((part) => part.trim()).filter(Boolean);
    binding.set(parts.length > 1 ? [...new Set([...words, ...added])] : [...words, ...added]);
    setTyped(parts.length > 1 ? "" : written);
  }

  return (
    <div>
      <SuggestField
        value={typed}
        onChange={change}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || typed === "") return;
          event.preventDefault();
          change(`${typed},`);
        }}
        suggestions={suggestions?.filter((word) => !words.includes(word))}
        error={binding.error}
        {...rest}
      />
      {words.length > 0 && (
        <ul className={styles.chips} aria-label={`Chosen: ${rest.label}`}>
          {words.map((word, index) => (
            <li key={index}>
              <bdi className="truncate">{word}</bdi>
              <Writable>
                <button
                  type="button"
                  aria-label={`Remove ${word}`}
                  onClick={() => binding.set(words.toSpliced(index, 1))}
                >
                  <X />
                </button>
              </Writable>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
