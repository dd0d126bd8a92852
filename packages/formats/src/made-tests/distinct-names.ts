/** Makes names distinct, in any letter case, by counting from the second on. */
export function distinctNames(): (name: string) => string {
  const counts = new Map<string, number>();
  return function distinct(name): string {
    const count = (counts.get(name.toLowerCase()) ?? 0) + 1;
    counts.set(name.toLowerCase(), count);
    return count === 1 ? name : distinct(`${name}-${count}`);
  };
}
