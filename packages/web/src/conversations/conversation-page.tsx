import { useQuery, useQueryClient } from "@tanstack/react-query";
import { getRouteApi, Link } from "@tanstack/react-router";
import { FlaskConical, Trash2 } from "lucide-react";
import type { Answer } from "#api/contract";
import { clip, counted } from "#core/text/wording";
import { duration } from "#formats/reports/wording";
import { request } from "../api/client";
import { useDialog } from "../form/dialogs";
import { Writable } from "../form/frames";
import { LoadedPage } from "../form/pages";
import { Chat } from "../transcript/chat";
import { Button } from "../ui/button";
import { Page } from "../ui/layout";
import { Menu, MenuItem } from "../ui/menu";
import { Notice } from "../ui/state";
import { Time } from "../ui/time";
import { MakeTestDialog, typesByTurn } from "./make-test-dialog";
import { Outcome } from "./outcome";

const route = getRouteApi("/conversations/$conversationId");

type Conversation = Answer<"GET /v1/convai/conversations/{id}">;

function ConversationView({ conversation }: { conversation: Conversation }) {
  const { conversation_id: id, title, turns, agent_name: agent, metadata, analysis } = conversation;
  const [client, navigate] = [useQueryClient(), route.useNavigate()];
  const { dialog, open, confirm } = useDialog();
  const summary = analysis?.transcript_summary;
  const possible = typesByTurn(turns);
  const lastReply = possible.findLastIndex(([usual]) => usual && usual !== "simulation");
  const suggested = lastReply >= 0 ? lastReply : possible.findIndex((types) => types.length > 0);
  const makeTest = (turn: number) => open((onClose) => <MakeTestDialog {...{ id, turns, turn, onClose }} />);
  async function remove() {
    await request("DELETE /v1/convai/conversations/{id}", { params: { id } });
    client.removeQueries({ queryKey: ["conversations", "list"] });
    await navigate({ to: "/conversations" });
  }
  const askToDelete = () =>
    confirm({
      title: "Delete this conversation?",
      description: "Tests that were made from it stay.",
      label: "Delete",
      onSubmit: remove,
    });

  const meta = (
    <>
      <Outcome rating={analysis?.call_successful} />
      {agent && <bdi>{agent}</bdi>}
      <Time unixSecs={metadata.start_time_unix_secs} />
      <span>{counted(turns.length, "turn")}</span>
      {metadata.call_duration_secs > 0 && <span>{duration(metadata.call_duration_secs * 1000)}</span>}
    </>
  );
  const actions = (
    <Writable>
      <Menu>
        <MenuItem icon={Trash2} danger onClick={askToDelete}>
          Delete…
        </MenuItem>
      </Menu>
      {suggested >= 0 && (
        <Button variant="primary" icon={FlaskConical} onClick={() => makeTest(suggested)}>
          Create test from this conversation
        </Button>
      )}
    </Writable>
  );
  const action = (turn: number) =>
    turns[turn]?.role === "agent" &&
    possible[turn]?.includes("llm") && (
      <Writable>
        <Button
          size="small"
          variant="ghost"
          icon={FlaskConical}
          aria-label={`Test this turn: ${turn + 1}`}
          onClick={() => makeTest(turn)}
        >
          Test this turn
        </Button>
      </Writable>
    );
  return (
    <Page
      narrow
      title={clip(title, 48)}
      crumbs={[
        <Link key="all" to="/conversations">
          Conversations
        </Link>,
      ]}
      meta={meta}
      actions={actions}
    >
      {typeof summary === "string" && summary !== "" && (
        <Notice>
          <p dir="auto">{summary}</p>
        </Notice>
      )}
      <Chat label="Transcript" turns={turns} numbered action={action} />
      {dialog}
    </Page>
  );
}

export function ConversationPage() {
  const { conversationId: id } = route.useParams();
  const query = useQuery({
    queryKey: ["conversations", "one", id],
    queryFn: ({ signal }) => request("GET /v1/convai/conversations/{id}", { params: { id }, signal }),
  });
  return (
    <LoadedPage title="Conversation" query={query}>
      {(conversation) => <ConversationView conversation={conversation} />}
    </LoadedPage>
  );
}
