import { useState } from "react";
import { isObject, type JsonObject, textOf } from "#core/data/json";
import { propertiesOf, requiredOf } from "#core/tools/read-parameters";
import { Binding, without } from "../form/binding";
import { ValueField, WordsField } from "../form/fields";
import { AddButton, Group, Line, Short } from "../form/frames";
import { type NamedRow, useNamedRows } from "../form/record-field";
import { valueOfText } from "../form/typed";
import { Checkbox, Select, TextField } from "../ui/field";
import { Stack } from "../ui/layout";
import styles from "./agents.module.css";

/** One parameter. Whether it is required is kept beside it here, so that it follows a change of name. */
interface Parameter {
  schema: JsonObject;
  isRequired: boolean;
}

const types = [
  { value: "string", label: "Text" },
  { value: "choice", label: "One of a list" },
  { value: "number", label: "Number" },
  { value: "integer", label: "Whole number" },
  { value: "boolean", label: "Yes or no" },
  { value: "array", label: "List" },
  { value: "object", label: "Group of fields" },
];

const sources = [
  { value: "description", label: "From the model" },
  { value: "dynamic_variable", label: "From a variable" },
  { value: "constant_value", label: "Fixed" },
] as const;

const words = (binding: Binding<JsonObject>, key: string) => ({
  value: textOf(binding.value[key] ?? ""),
  onChange: (typed: string) => binding.at(key).set(typed || undefined),
});

function TypeSelect({ binding, label }: { binding: Binding<JsonObject>; label: string }) {
  const { type, enum: choices, items, properties } = binding.value;
  const value = Array.isArray(choices) && type === "string" ? "choice" : textOf(type ?? "any");
  // JSON Schema has more types than the list, such as ["string", "null"].
  const options = types.some((one) => one.value === value) ? types : [...types, { value, label: value }];
  function choose(chosen: string) {
    binding.set({
      ...binding.value,
      type: chosen === "choice" ? "string" : chosen,
      enum: chosen === "choice" ? (choices ?? []) : undefined,
      items: chosen === "array" ? (items ?? { type: "string" }) : undefined,
      properties: chosen === "object" ? (properties ?? {}) : undefined,
      required: undefined,
    });
  }
  return <Select label={label} hideLabel options={options} value={value} onChange={choose} />;
}

/** What a type needs besides its name: its choices, its items or its fields. */
function Shape({ binding, name }: { binding: Binding<JsonObject>; name: string }) {
  const { type, enum: choices, items } = binding.value;
  if (Array.isArray(choices)) {
    const read = (listed: string[]) =>
      type === "number" || type === "integer" ? listed.map(valueOfText) : listed;
    const listed = binding.at("enum").as(choices.map(textOf), read);
    return (
      <WordsField
        label={`Allowed values of ${name}`}
        hideLabel
        placeholder="Add an allowed value"
        binding={listed}
      />
    );
  }
  if (type === "object")
    return <ParametersField label={`Fields of ${name}`} noun="field" binding={binding} />;
  if (type !== "array" || !isObject(items)) return null;
  const item = binding.at("items").narrowed(items);
  return (
    <Group label="Each item is">
      <Line name="item">
        <Short>
          <TypeSelect label={`Type of each item of ${name}`} binding={item} />
        </Short>
      </Line>
      <Shape binding={item} name="each item" />
    </Group>
  );
}

/** ElevenLabs' tools can fill a parameter themselves, and keep it from the model. */
function FilledBy({ binding, name }: { binding: Binding<JsonObject>; name: string }) {
  const { dynamic_variable: variable, constant_value: constant } = binding.value;
  const [picked, setPicked] = useState<(typeof sources)[number]["value"]>("description");
  const source = variable ? "dynamic_variable" : (constant ?? "") !== "" ? "constant_value" : picked;
  function choose(chosen: typeof source) {
    setPicked(chosen);
    binding.set({
      ...binding.value,
      dynamic_variable: undefined,
      constant_value: undefined,
      value_type: undefined,
    });
  }
  const look = { hideLabel: true, label: `${name} is filled with` };
  return (
    <Line name={name}>
      <Short>
        <Select label={`Who fills ${name}`} hideLabel options={sources} value={source} onChange={choose} />
      </Short>
      {source === "description" && <Description binding={binding} name={name} />}
      {source === "dynamic_variable" && (
        <TextField
          {...look}
          mono
          placeholder="The variable's name"
          {...words(binding, source)}
          onFocus={() => setPicked(source)}
        />
      )}
      {source === "constant_value" && (
        <ValueField
          {...look}
          placeholder="The value"
          binding={binding.at(source)}
          isText={binding.value.type === "string"}
        />
      )}
    </Line>
  );
}

function Description({ binding, name }: { binding: Binding<JsonObject>; name: string }) {
  return (
    <TextField
      label={`Description of ${name}`}
      hideLabel
      placeholder="What the model should put here"
      {...words(binding, "description")}
    />
  );
}

function ParameterRow({
  row,
  name,
  canFill,
  isAlwaysRequired,
}: { row: NamedRow<Parameter>; name: string } & Abilities) {
  const schema = row.binding.at("schema");
  const isRequired = row.binding.at("isRequired");
  return (
    <Stack gap={2}>
      <Line name={name} onRemove={row.remove}>
        <Short>
          <TextField label={`Name of ${name}`} hideLabel mono placeholder="Name" {...row.nameProps} />
        </Short>
        <Short>
          <TypeSelect label={`Type of ${name}`} binding={schema} />
        </Short>
        {!canFill && <Description binding={schema} name={name} />}
        {!isAlwaysRequired && (
          <span className={styles.required}>
            <Checkbox label="Required" checked={isRequired.value} onChange={isRequired.set} />
          </span>
        )}
      </Line>
      <div className={styles.inner}>
        {canFill && <FilledBy binding={schema} name={name} />}
        <Shape binding={schema} name={row.name || name} />
      </div>
    </Stack>
  );
}

interface Abilities {
  canFill?: boolean;
  isAlwaysRequired?: boolean;
}

interface ParametersProps extends Abilities {
  label: string;
  noun?: string;
  /** A JSON Schema of an object. */
  binding: Binding<JsonObject>;
}

export function ParametersField({ label, noun = "parameter", binding, ...abilities }: ParametersProps) {
  const required = requiredOf(binding.value);
  const read = propertiesOf(binding.value.properties).map(([name, schema]): [string, Parameter] => [
    name,
    // ElevenLabs' dashboard marks a parameter itself as required.
    {
      schema: schema.required === true ? without(schema, "required") : schema,
      isRequired: required.includes(name),
    },
  ]);
  function write(parameters: Record<string, Parameter>) {
    const all = Object.entries(parameters);

    binding.set({
      type: "object",
      ...binding.value,
      properties: Object.fromEntries(all.map(([name, { schema }]) => [name, schema])),
      required: all.filter(([, { isRequired }]) => isRequired).map(([name]) => name),
    });
  }
  const { rows, add } = useNamedRows(new Binding(Object.fromEntries(read), write), {
    schema: { type: "string" },
    isRequired: true,
  });
  return (
    <Group label={label} error={binding.error}>
      {rows.map((row, index) => (
        <ParameterRow key={index} row={row} name={`${noun} ${index + 1}`} {...abilities} />
      ))}
      <AddButton onAdd={add}>Add {noun}</AddButton>
    </Group>
  );
}
