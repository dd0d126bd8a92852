import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { ThumbsDown, ThumbsUp } from "lucide-react";
import { useState } from "react";
import type { Body } from "#api/contract";
import { request } from "../api/client";
import { useCanWrite } from "../api/session";
import { Button } from "../ui/button";
import { TextArea } from "../ui/field";
import { Row, Section } from "../ui/layout";

type Opinion = Body<"PUT /v1/trials/{id}/mark">;

const choices = [
  { mark: "right", label: "Right", icon: ThumbsUp },
  { mark: "wrong", label: "Wrong", icon: ThumbsDown },
] as const;

export function MarkVerdict({ id }: { id: string }) {
  const [client, canWrite] = [useQueryClient(), useCanWrite()];
  const [queryKey, params] = [["mark", id], { id }];
  const stored = useQuery({
    queryKey,
    queryFn: () => request("GET /v1/trials/{id}/mark", { params }),
  });
  const current = stored.data?.mark;
  const [typed, setTyped] = useState<string>();
  const note = typed ?? current?.note ?? "";
  const save = useMutation({
    scope: { id: `mark ${id}` },
    mutationFn: async (body?: Opinion) =>
      await (body
        ? request("PUT /v1/trials/{id}/mark", { params, body })
        : request("DELETE /v1/trials/{id}/mark", { params })),
    onSuccess: () => client.invalidateQueries({ queryKey }),
  });
  return (
    <Section
      title="Is this verdict right?"
      description="Marks show how far the judge can be trusted. The verdict stays as it is."
    >
      <Row>
        {choices.map(({ mark, label, icon }) => (
          <Button
            key={mark}
            icon={icon}
            aria-pressed={current?.mark === mark}
            disabled={!canWrite || !stored.data}
            onClick={() =>
              save.mutate(current?.mark === mark ? undefined : { mark, note: note || undefined })
            }
          >
            {label}
          </Button>
        ))}
      </Row>
      {current && (
        <TextArea
          hideLabel
          label="Note"
          placeholder="Why? (optional)"
          rows={2}
          maxLength={2000}
          readOnly={!canWrite}
          value={note}
          onChange={setTyped}
        />
      )}
      {current && note !== (current.note ?? "") && (
        <Row>
          <Button
            size="small"
            busy={save.isPending}
            onClick={() => save.mutate({ mark: current.mark, note })}
          >
            Save note
          </Button>
        </Row>
      )}
    </Section>
  );
}
