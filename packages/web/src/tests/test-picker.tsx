import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { grouped } from "#core/text/wording";
import type { Binding } from "../form/binding";
import { searchFor } from "../form/url-search-field";
import { Checkbox, FieldError, SearchField } from "../ui/field";
import { Stack } from "../ui/layout";
import { Loaded } from "../ui/state";
import { libraryQuery, titleOf } from "./library";
import styles from "./library.module.css";
import { kindOf } from "./library-table";

const MOST_SHOWN = 200;

/** Chooses tests and folders, by id. A folder stands for whatever it holds at the time of a run. */
export function TestPicker({ binding }: { binding: Binding<string[]> }) {
  const [search, setSearch] = useState("");
  const chosen = new Set(binding.value);
  const holdsWords = searchFor(search);
  const toggle = (id: string, isOn: boolean) =>
    binding.set(isOn ? [...chosen, id] : binding.value.filter((one) => one !== id));
  return (
    <Loaded query={useQuery(libraryQuery)}>
      {(library) => {
        // In a long list, what the first folder holds would crowd the other folders out.
        const all = library.entries.length > MOST_SHOWN ? library.entries : library.within();
        const found = all.filter((entry) => holdsWords(titleOf(entry)));
        const gone = binding.value.filter((id) => !library.byId.has(id));
        return (
          <Stack gap={2}>
            <SearchField label="Search tests and folders" value={search} onChange={setSearch} />
            <ul className={styles.choices} aria-label="Tests and folders">
              {gone.map((id) => (
                <li key={id}>
                  <Checkbox label={`${id} (deleted)`} checked onChange={() => toggle(id, false)} />
                </li>
              ))}
              {found.slice(0, MOST_SHOWN).map((entry) => {
                const isInChosen =
                  !chosen.has(entry.id) && entry.folder_path.some(({ id }) => chosen.has(id));
                return (
                  <li key={entry.id}>
                    <Checkbox
                      label={titleOf(entry)}
                      checked={isInChosen || chosen.has(entry.id)}
                      disabled={isInChosen}
                      onChange={(isOn) => toggle(entry.id, isOn)}
                    />
                    <span className="muted small">{kindOf(library, entry)}</span>
                  </li>
                );
              })}
              {found.length === 0 && (
                <li className="muted">{search ? "Nothing matches." : "There are no tests yet."}</li>
              )}
              {found.length > MOST_SHOWN && (
                <li className="muted">Search to find the other {grouped(found.length - MOST_SHOWN)}.</li>
              )}
            </ul>
            <FieldError>{binding.error}</FieldError>
          </Stack>
        );
      }}
    </Loaded>
  );
}
