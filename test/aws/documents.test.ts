import { motoBackend, useMoto } from "#test/aws/moto-backend";
import { describeDocuments } from "#test/document-contracts";

const openAccount = useMoto();

describeDocuments("AWS", async () => motoBackend(await openAccount()));
