"""Graphs that use what the recipe does not: interrupts, subgraphs and failures."""

import asyncio
import pathlib

from agent import issue_refund, model
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt


def chain(*nodes):
    return StateGraph(MessagesState).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile()


def say(text):
    return {"messages": [{"role": "assistant", "content": text}]}


def triage(state):
    return say("One moment.")


def confirm(state):
    return say(f"You said {interrupt('Shall I refund it?')}.")


def crash(state):
    raise ValueError("The ledger is down")


async def stall(state):
    try:
        await asyncio.sleep(60)
    finally:
        await asyncio.to_thread(pathlib.Path("stopped").touch)


def clerk(state):
    call = AIMessage("A private note.", tool_calls=[{"id": "1", "name": "issue_refund", "args": {}}])
    return {"messages": [call, ToolMessage("Declined", tool_call_id="1", status="error")]}


back_office = chain(clerk)


def billing(state):
    back_office.invoke(state)
    return say("All done.")


asks = chain(triage, confirm)
crashes = chain(triage, crash)
stalls = chain(stall)
delegates = chain(triage, billing)
approves = create_agent(model, [issue_refund], middleware=[HumanInTheLoopMiddleware({"issue_refund": True})])
