/**
 * With memory to spare, V8 lets garbage grow to three times the live heap before it collects, which takes a run of
 * 10,000 tests from about 215 MB to as much as 280 MB. This is for large work only, since a changed flag voids the compiled code
 * that Node has for its own modules.
 */
export function keepHeapLean(): void {
  process.getBuiltinModule("node:v8").setFlagsFromString("--heap-growing-percent=100");
}
