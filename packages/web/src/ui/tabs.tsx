import { Tabs as Base } from "@base-ui/react/tabs";
import type { ReactNode } from "react";
import { grouped } from "#core/text/wording";
import styles from "./tabs.module.css";

interface TabsProps<Value extends string> {
  label: string;
  tabs: readonly { value: Value; label: string; count?: number }[];
  value: Value;
  onChange(value: Value): void;
  /** The content of the chosen tab. */
  children: ReactNode;
}

export function Tabs<Value extends string>({ label, tabs, value, onChange, children }: TabsProps<Value>) {
  return (
    <Base.Root value={value} onValueChange={onChange}>
      <Base.List className={styles.list} aria-label={label}>
        {tabs.map((tab) => (
          <Base.Tab key={tab.value} className={styles.tab} value={tab.value}>
            {tab.label} {tab.count !== undefined && <small>{grouped(tab.count)}</small>}
          </Base.Tab>
        ))}
      </Base.List>
      <Base.Panel className={styles.panel} value={value}>
        {children}
      </Base.Panel>
    </Base.Root>
  );
}
