export { childrenOf, linkChild, type Replays } from "./resubmissions";
