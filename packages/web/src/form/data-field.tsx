import { useState } from "react";
import { isObject, type JsonObject, textOf, valueAt } from "#core/data/json";
import { asValue } from "#formats/made-tests/json-text";
import { Button } from "../ui/button";
import { TextArea } from "../ui/field";
import type { Binding } from "./binding";
import { ValueField } from "./fields";
import styles from "./form.module.css";
import { Group, Writable } from "./frames";
import { RecordField } from "./record-field";
import { useTyped, valueOfText } from "./typed";

/** For JSON that a document keeps as text. */
export const asData = (binding: Binding<string>) => binding.as(asValue(binding.value), textOf);

const isFlat = (value: unknown) =>
  isObject(value) && Object.values(value).every((part) => typeof part !== "object" || part === null);

interface DataProps {
  label: string;
  binding: Binding<unknown>;
  /** The JSON Schema that its fields follow, if one is known. */
  schema?: JsonObject;
}

/** What a tool is given or gives back: named fields, or else text, which may be JSON. */
export function DataField({ label, binding, schema }: DataProps) {
  const { value } = binding;
  const [wantsFields, setWantsFields] = useState(isFlat(value));
  const [typed, keep] = useTyped(value, (data) =>
    typeof data === "string" ? data : JSON.stringify(data, null, 2),
  );
  const [atFirst] = useState(value);
  /** A postcode that was stored as text stays text when it is edited. */
  function isText(name: string): boolean {
    const first = isObject(atFirst) && atFirst[name];
    const looksLikeMore = typeof first === "string" && valueOfText(first) !== first;
    return looksLikeMore || valueAt(schema, `properties.${name}.type`) === "string";
  }
  function type(written: string) {
    keep(written, asValue(written));
    binding.set(asValue(written));
  }
  function switchTo(fields: boolean) {
    setWantsFields(fields);
    if (value === "" || textOf(value) === "{}") binding.set(fields ? {} : "");
  }
  const switcher = (fields: boolean) => (
    <Writable>
      <Button size="small" variant="ghost" onClick={() => switchTo(fields)}>
        {fields ? "Edit as fields" : "Edit as text"}
      </Button>
    </Writable>
  );

  if (!wantsFields || !isObject(value)) {
    return (
      <Group label={label}>
        <TextArea
          label={`${label} as text`}
          hideLabel
          mono
          rows={1}
          value={typed}
          onChange={type}
          error={binding.error}
        />
        {(isObject(value) || value === "") && switcher(true)}
      </Group>
    );
  }
  return (
    <RecordField
      label={label}
      noun="field"
      binding={binding.narrowed(value)}
      blank=""
      names={isObject(schema?.properties) ? Object.keys(schema.properties) : []}
      footer={(addButton) => (
        <div className={styles.switch}>
          {addButton}
          {switcher(false)}
        </div>
      )}
    >
      {(part, partLabel, name) => (
        <ValueField label={partLabel} hideLabel placeholder="Value" binding={part} isText={isText(name)} />
      )}
    </RecordField>
  );
}
