/**
 * Pairs as many rows with columns as can be, by augmenting paths (Kuhn's algorithm).
 * `edges[row]` lists the columns that the row may take. The result maps each paired column to its row.
 */
export function maximumMatching(edges: number[][]): Map<number, number> {
  const rowOf = new Map<number, number>();

  function place(row: number, visited: Set<number>): boolean {
    const columns = edges[row] ?? [];
    const canFree = (column: number) => {
      const holder = rowOf.get(column);
      if (holder === undefined || visited.has(column)) return false;
      visited.add(column);
      return place(holder, visited);
    };
    const column = columns.find((one) => !rowOf.has(one)) ?? columns.find(canFree);
    if (column !== undefined) rowOf.set(column, row);
    return column !== undefined;
  }

  for (const row of edges.keys()) place(row, new Set());
  return rowOf;
}
