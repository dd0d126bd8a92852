import type { ReactNode } from "react";
import { textOf } from "#core/data/json";
import type { MockSpec, WireMock } from "#core/tools/mock-schema";
import { asValue } from "#formats/made-tests/json-text";
import { append, type Binding, filled, flag, itemsOf, text } from "../../form/binding";
import { asData, DataField } from "../../form/data-field";
import { AddButton, Box, Group } from "../../form/frames";
import { Checkbox, TextArea } from "../../ui/field";
import { ownRules, type Rules, wireRules } from "./rules";
import { RulesField } from "./rules-field";
import type { KnownTool } from "./tool-field";

interface ListProps<Mock> {
  label: string;
  hideLabel?: boolean;
  hint?: string;
  binding: Binding<Mock[]>;
  tool?: Pick<KnownTool, "parameters">;
}

/** What the two stored forms of a mock have in common. */
interface Parts {
  conditions: Rules;
  fails: { checked: boolean; onChange(checked: boolean): void };
  answer: ReactNode;
}

function MockList<Mock>(props: ListProps<Mock> & { blank: Mock; partsOf(mock: Binding<Mock>): Parts }) {
  const { binding, tool, blank, partsOf, ...group } = props;
  const mocks = itemsOf(binding).map((item) => ({ ...item, ...partsOf(item.binding) }));
  const catchAll = mocks.findIndex(({ conditions }) => conditions.rules.length === 0);
  function titleOf(index: number): string {
    if (catchAll < 0 || index < catchAll) return "For calls that match";
    if (index > catchAll) return "Never used: a mock above answers every call";
    return index === 0 ? "For every call" : "For any other call";
  }
  return (
    <Group {...group} error={binding.ownError}>
      {mocks.map(({ index, remove, conditions, fails, answer }) => (
        <Box
          key={index}
          name={`mock ${index + 1}`}
          title={titleOf(index)}
          onRemove={remove}
          actions={<Checkbox label="Fails" {...fails} />}
        >
          <RulesField label="Conditions" tool={tool} {...conditions} />
          {answer}
        </Box>
      ))}
      {/* The first mock that fits wins, so a new one goes before the one that fits everything. */}
      <AddButton
        onAdd={() =>
          catchAll < 0 ? append(binding, blank) : binding.set(binding.value.toSpliced(catchAll, 0, blank))
        }
      >
        Add mock
      </AddButton>
    </Group>
  );
}

const errorField = (binding: Binding<string>) => (
  <TextArea label="Error" rows={1} placeholder="No such order" {...text(binding)} />
);

function ownParts(binding: Binding<MockSpec>): Parts {
  const mock = binding.value;
  const { when } = mock;
  const said = "error" in mock ? mock.error : textOf(mock.result);
  const error = said === "{}" ? "" : said;
  return {
    conditions: ownRules(binding.at("when")),
    fails: {
      checked: "error" in mock,
      onChange: (fails) => binding.set(fails ? { when, error } : { when, result: said ? asValue(said) : {} }),
    },
    answer:
      "error" in mock ? (
        errorField(binding.narrowed(mock).at("error"))
      ) : (
        <DataField label="Result" binding={binding.narrowed(mock).at("result")} />
      ),
  };
}

function wireParts(binding: Binding<WireMock>): Parts {
  const result = binding.at("mock_result");
  return {
    conditions: wireRules(filled(binding.at("parameter_conditions"), [])),
    fails: flag(binding.at("is_error")),
    answer: binding.value.is_error ? (
      errorField(result)
    ) : (
      <DataField label="Result" binding={asData(result)} />
    ),
  };
}

export const blankMock: MockSpec = { result: {} };

export function OwnMocks(props: ListProps<MockSpec>) {
  return <MockList {...props} blank={blankMock} partsOf={ownParts} />;
}

export function WireMocks(props: ListProps<WireMock>) {
  return <MockList {...props} blank={{ mock_result: "{}" }} partsOf={wireParts} />;
}
