import type { Problem } from "#core/data/problem";

type Key = string | number;

/** A part of a document being edited. Changing it leaves every other part as it was, shown or not. */
export class Binding<Value> {
  constructor(
    readonly value: Value,
    readonly set: (value: Value) => void,
    /** Their paths start here. */
    readonly problems: Problem[] = [],
  ) {}

  /** What is wrong here or anywhere inside. */
  get error(): string | undefined {
    return this.errorApartFrom();
  }

  /** For a parent, some of whose parts show their own errors. */
  errorApartFrom(...shown: Key[]): string | undefined {
    const rest = this.problems.filter(({ path: [key] }) => key === undefined || !shown.includes(key));
    return [...new Set(rest.map(({ message }) => message))].join(" ") || undefined;
  }

  /** For a parent, all of whose parts show their own errors. */
  get ownError(): string | undefined {
    return this.errorApartFrom(...this.problems.flatMap(({ path }) => path.slice(0, 1)));
  }

  problemsAt(key: Key): Problem[] {
    return this.problems.flatMap(({ path: [first, ...path], ...problem }) =>
      first === key ? [{ ...problem, path }] : [],
    );
  }

  at<Field extends keyof Value & string>(field: Field): Binding<Value[Field]> {
    const set = (part: Value[Field]) => this.set({ ...this.value, [field]: part });
    return new Binding(this.value[field], set, this.problemsAt(field));
  }

  /** The same part, seen in another form. */
  as<Form>(form: Form, read: (form: Form) => Value): Binding<Form> {
    return new Binding(form, (changed) => this.set(read(changed)), this.problems);
  }

  /** The same part, once its value is known to be of a narrower type. */
  narrowed<Narrow extends Value>(value: Narrow): Binding<Narrow> {
    return new Binding<Narrow>(value, this.set, this.problems);
  }

  or(fallback: NonNullable<Value>): Binding<NonNullable<Value>> {
    return this.narrowed(this.value ?? fallback);
  }
}

/** A part that may be left empty. */
export interface Optional<Value> {
  value: Value | null | undefined;
  set(value: Value | undefined): void;
  problems: Problem[];
  error: string | undefined;
}

/** A list or a mapping, which is left out of the document while it is empty. */
export function filled<Value extends object | null | undefined>(
  binding: { value: Value; set(value: NoInfer<Value> | undefined): void; problems: Problem[] },
  empty: NoInfer<NonNullable<Value>>,
): Binding<NonNullable<Value>> {
  const set = (value: NonNullable<Value>) => binding.set(Object.keys(value).length > 0 ? value : undefined);
  return new Binding(binding.value ?? empty, set, binding.problems);
}

export interface Item<Value> {
  binding: Binding<Value>;
  index: number;
  remove(): void;
}

export function itemsOf<Value>(list: Binding<Value[]>): Item<Value>[] {
  return list.value.map((value, index) => ({
    binding: new Binding(
      value,
      (changed) => list.set(list.value.with(index, changed)),
      list.problemsAt(index),
    ),
    index,
    remove: () => list.set(list.value.toSpliced(index, 1)),
  }));
}

export const append = <Value>(list: Binding<Value[]>, item: NoInfer<Value>) =>
  list.set([...list.value, item]);

export function without<Value>(record: Record<string, Value>, key: string): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).filter(([other]) => other !== key));
}

/** The props of a field for text that must be there. */
export const text = ({ value, set, error }: Binding<string>) => ({ value, onChange: set, error });

/** The props of a field for text that is left out while it is empty. */
export const optionalText = ({ value, set, error }: Optional<string>) => ({
  value: value ?? "",
  onChange: (typed: string) => set(typed || undefined),
  error,
});

/** The props of a checkbox for a flag that is left out while it is off. */
export const flag = ({ value, set }: Optional<boolean>) => ({
  checked: value === true,
  onChange: (checked: boolean) => set(checked || undefined),
});
