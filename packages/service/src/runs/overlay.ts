export { readOverlay, type Shown } from "./resubmissions";
