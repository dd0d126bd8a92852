export { remoteResults } from "./server-runs";
