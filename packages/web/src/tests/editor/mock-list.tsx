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
  place: Binding<Mock[]>;
  tool?: Pick<KnownTool, "parameters">;
}

/** What the two stored forms of a mock have in common. */
interface Parts {
  conditions: Rules;
  fails: { checked: boolean; onChange(checked: boolean): void };
  answer: ReactNode;
}

function MockList<Mock>(props: ListProps<Mock> & { blank: Mock; partsOf(mock: Binding<Mock>): Parts }) {
  const { place, tool, blank, partsOf, ...group } = props;
  const mocks = itemsOf(place).map((item) => ({ ...item, ...partsOf(item.place) }));
  const catchAll = mocks.findIndex(({ conditions }) => conditions.rules.length === 0);
  function titleOf(index: number): string {
    if (catchAll < 0 || index < catchAll) return "For calls that match";
    if (index > catchAll) return "Never used: a mock above answers every call";
    return index === 0 ? "For every call" : "For any other call";
  }
  return (
    <Group {...group} error={place.ownError}>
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
          catchAll < 0 ? append(place, blank) : place.set(place.value.toSpliced(catchAll, 0, blank))
        }
      >
        Add mock
      </AddButton>
    </Group>
  );
}

const errorField = (place: Binding<string>) => (
  <TextArea label="Error" rows={1} placeholder="No such order" {...text(place)} />
);

function ownParts(place: Binding<MockSpec>): Parts {
  const mock = place.value;
  const { when } = mock;
  const said = "error" in mock ? mock.error : textOf(mock.result);
  const error = said === "{}" ? "" : said;
  return {
    conditions: ownRules(place.at("when")),
    fails: {
      checked: "error" in mock,
      onChange: (fails) => place.set(fails ? { when, error } : { when, result: said ? asValue(said) : {} }),
    },
    answer:
      "error" in mock ? (
        errorField(place.narrowed(mock).at("error"))
      ) : (
        <DataField label="Result" place={place.narrowed(mock).at("result")} />
      ),
  };
}

function wireParts(place: Binding<WireMock>): Parts {
  const result = place.at("mock_result");
  return {
    conditions: wireRules(filled(place.at("parameter_conditions"), [])),
    fails: flag(place.at("is_error")),
    answer: place.value.is_error ? errorField(result) : <DataField label="Result" place={asData(result)} />,
  };
}

export const blankMock: MockSpec = { result: {} };

export function OwnMocks(props: ListProps<MockSpec>) {
  return <MockList {...props} blank={blankMock} partsOf={ownParts} />;
}

export function WireMocks(props: ListProps<WireMock>) {
  return <MockList {...props} blank={{ mock_result: "{}" }} partsOf={wireParts} />;
}
