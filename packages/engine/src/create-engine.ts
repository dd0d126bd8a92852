import { Network } from "./calls/network";
import { draftTest } from "./draft-test";
import type { Engine } from "./engine";
import type { Host } from "./host";
import { nameCauses } from "./name-causes";
import { runTrial } from "./run-trial";

/** Few enough that a bad key stops a run within a few calls. */
const FIRST_CAPACITY = 4;
/** Trials that call nobody, such as recordings with code checks, are stored faster many at a time. */
const OFFLINE_CAPACITY = 64;

export function createEngine(host: Host): Engine {
  const network = new Network(host);
  let lastWasRecording = false;
  return {
    async runTrial(request) {
      const outcome = await runTrial(network, request);
      lastWasRecording = Boolean(request.recording ?? request.stored);
      return outcome;
    },
    nameCauses: (request) => nameCauses(network, request),
    draftTest: (request) => draftTest(network, request),
    capacity: () =>
      host.concurrency ?? (network.capacity() || (lastWasRecording ? OFFLINE_CAPACITY : FIRST_CAPACITY)),
    close: () => network.close(),
  };
}
