import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import type { Answer, PagedLine, Query } from "#api/contract";
import { requestPage } from "../api/client";
import { Button } from "../ui/button";
import { Row } from "../ui/layout";

/** A list that is read a page at a time. `more` is the button for the next page, while there is one. */
export function usePaged<At extends PagedLine, Item>(
  key: string,
  line: At,
  query: Query<At>,
  itemsIn: (page: Answer<At>) => Item[],
  refetchInterval?: number,
) {
  const list = useInfiniteQuery({
    queryKey: [key, "list", query],
    queryFn: ({ pageParam, signal }) =>
      requestPage(line, { page_size: 100, cursor: pageParam || undefined }, { query, signal }),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap(itemsIn),
    placeholderData: keepPreviousData,
    refetchInterval,
  });
  const more = list.hasNextPage && (
    <Row>
      <Button busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
        Show more
      </Button>
    </Row>
  );
  return { list, more };
}
