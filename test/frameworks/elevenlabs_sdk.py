"""Drives an empty server through every supported method of ElevenLabs' own Python SDK, unmodified.

The arguments are the server's URL and its key. Its model endpoint must play `sdkScenarioScript`.
"""

import sys
import time
from contextlib import contextmanager

from elevenlabs import ConversationalConfig, ElevenLabs, ToolRequestModel, ToolRequestModelToolConfig_Webhook
from elevenlabs.conversational_ai.tests import (
    TestsCreateRequestBody_Llm,
    TestsCreateRequestBody_Simulation,
    TestsCreateRequestBody_Tool,
    TestsUpdateRequestBody_Llm,
)
from elevenlabs.core.api_error import ApiError
from pydantic import BaseModel

CREDENTIAL = "shop-credential-4711"

base_url, api_key = sys.argv[1:]
sdk = ElevenLabs(base_url=base_url, api_key=api_key)
agents, tests, tools = sdk.conversational_ai.agents, sdk.conversational_ai.tests, sdk.conversational_ai.tools


def same(got, wanted):
    assert got == wanted, f"{got!r} is not {wanted!r}"


def whole(model: BaseModel):
    """The SDK builds its models unchecked, so a missing field would fail only in the user's code."""
    type(model).model_validate(model.model_dump(exclude_unset=True, warnings=False), by_name=True)
    return model


@contextmanager
def refused_with(status):
    try:
        yield
    except ApiError as error:
        same(error.status_code, status)
    else:
        raise AssertionError(f"It was not refused with {status}.")


def said(message):
    return [{"role": "user", "message": message, "time_in_call_secs": 0}]


def prompted(prompt):
    return {"agent": {"prompt": {"prompt": prompt}}}


def names(items):
    return [item.name for item in items]


def statuses(invocation):
    return [run.status for run in invocation.test_runs]


def settled(invocation_id):
    for _ in range(600):
        invocation = tests.invocations.get(invocation_id)
        if "pending" not in [*statuses(invocation), invocation.bucketing_status]:
            return whole(invocation)
        time.sleep(0.2)
    raise TimeoutError(invocation_id)


def environment_variables():
    variables = sdk.environment_variables
    values = {"production": "shop.example.com", "staging": "staging.example.com"}
    made = whole(variables.create(request={"type": "string", "label": "shop_host", "values": values}))
    secret = {"type": "secret", "label": "spare", "values": {"production": {"secret_id": "s"}}}
    spare = whole(variables.create(request=secret))
    with refused_with(409):
        variables.create(request=secret)
    same(variables.get(made.id).values, values)
    changed = variables.update(made.id, values={"preview": "preview.example.com"})
    same(changed.values, {**values, "preview": "preview.example.com"})
    same(whole(variables.list(environment="preview")).environment_variables, [changed])
    variables.delete(spare.id)
    same([one.label for one in variables.list().environment_variables], ["shop_host"])


def make_tool():
    def request(description):
        order = {"type": "string", "description": "The order"}
        config = ToolRequestModelToolConfig_Webhook(
            name="lookup_order",
            description=description,
            api_schema={
                "url": "https://{{system__env_shop_host}}/orders",
                "method": "POST",
                "request_headers": {"Authorization": f"Bearer {CREDENTIAL}"},
                "request_body_schema": {"type": "object", "properties": {"order_id": order}},
            },
        )
        return ToolRequestModel(
            tool_config=config, response_mocks=[{"mock_result": '{"status":"delivered"}'}]
        )

    tool = whole(tools.create(request=request("Finds an order"))).id
    tools.update(tool, request=request("Looks an order up"))
    stored = whole(tools.get(tool))
    same(stored.tool_config.description, "Looks an order up")
    assert CREDENTIAL not in stored.json()
    spare = tools.create(request={"tool_config": {"type": "client", "name": "open", "description": "Opens"}})
    same([one.id for one in whole(tools.list(types=["client"])).tools], [spare.id])
    tools.delete(spare.id)
    same(tools.list(search="look").tools, [stored])
    return tool


def make_tests(tool):
    folder = whole(tests.folders.create(name="Order")).id
    inner = tests.folders.create(name="Old", parent_folder_id=folder).id
    whole(tests.folders.update(folder, name="Orders"))
    reply = {"name": "double charge", "chat_history": said("I was charged twice.")}
    apology = whole(tests.create(request=TestsCreateRequestBody_Llm(**reply, success_condition="Any"))).id
    order = {"path": "body.order_id", "eval": {"type": "exact", "expected_value": "ORD-1"}}
    lookup = TestsCreateRequestBody_Tool(
        name="looks the order up",
        parent_folder_id=folder,
        chat_history=said("Where is ORD-1?"),
        tool_call_parameters={"referenced_tool": {"id": tool, "type": "webhook"}, "parameters": [order]},
    )
    whole(tests.get(tests.create(request=lookup).id))
    simulation = TestsCreateRequestBody_Simulation(
        name="tracks an order",
        simulation_scenario="You want to know where your order is.",
        success_conditions=["The agent gives the order's status."],
        dynamic_variables={"secret__session": CREDENTIAL},
        tool_mock_config={"mocking_strategy": "all", "fallback_strategy": "raise_error"},
    )
    simulated = tests.create(request=simulation).id
    old = tests.create(request={**reply, "type": "llm", "name": "old", "parent_folder_id": inner}).id

    whole(tests.update(apology, request=TestsUpdateRequestBody_Llm(**reply, success_condition="Apologises.")))
    same(whole(tests.get(apology)).success_condition, "Apologises.")
    assert CREDENTIAL not in whole(tests.get(simulated)).json()
    tests.move(entity_ids=[simulated], move_to=folder)
    same(whole(tests.folders.get(folder)).children_count, 3)
    same(names(whole(tests.summaries(test_ids=[old])).tests[old].folder_path), ["Orders", "Old"])

    first = whole(tests.list(page_size=3))
    second = tests.list(page_size=3, cursor=first.next_cursor)
    same([first.has_more, second.has_more], [True, False])
    same(names(first.tests + second.tests), ["old", simulation.name, lookup.name, "double charge"])
    same(names(tests.list(search="CHARGE").tests), ["double charge"])
    in_folder = tests.list(parent_folder_id=folder, sort_mode="folders_first", types=["tool", "folder"])
    same(names(whole(in_folder).tests), ["Old", lookup.name])

    with refused_with(400):
        tests.folders.delete(inner)
    tests.folders.delete(inner, force=True)
    with refused_with(404):
        tests.get(old)
    return apology, folder


def make_agent(tool):
    config = {
        "first_message": "Hello!",
        "dynamic_variables": {"dynamic_variable_placeholders": {"secret__session": CREDENTIAL}},
        "prompt": {"prompt": "To be written", "llm": "gpt-4o", "tool_ids": [tool]},
    }
    made = agents.create(
        name="Support", tags=["shop"], conversation_config=ConversationalConfig(agent=config)
    )
    agent = whole(made).agent_id
    first = whole(agents.get(agent))
    assert CREDENTIAL not in first.json()
    second = agents.update(agent, conversation_config=prompted("Help."), version_description="Shorter")
    same(whole(second).conversation_config.agent.prompt.tool_ids, [tool])
    same(agents.get(agent, version_id=first.version_id), first)
    same(whole(agents.versions.get(agent, second.version_id)).parents.in_branch_parent_id, first.version_id)
    same(names(whole(agents.list(tags=["shop"])).agents), ["Support"])
    # The usual way to edit in Python: send back the model that was read.
    agents.update(agent, conversation_config=second.conversation_config)
    same(agents.get(agent).conversation_config, second.conversation_config)
    with refused_with(409):
        tools.delete(tool)

    branch = agents.branches.create(
        agent,
        parent_version_id=second.version_id,
        name="kind",
        description="A kinder prompt",
        conversation_config=prompted("Help. Apologise."),
    ).created_branch_id
    whole(agents.branches.update(agent, branch, name="kinder"))
    same(names(whole(agents.branches.list(agent)).results), ["Main", "kinder"])
    same(len(whole(agents.branches.get(agent, branch)).most_recent_versions), 1)
    return agent, branch


def run_and_resubmit(agent, branch, apology, folder):
    started = agents.run_tests(agent, tests=[{"test_id": apology}, {"test_id": folder}], repeat_count=2)
    same(statuses(whole(started)), ["pending"] * 6)
    done = settled(started.id)
    same(statuses(done), ["failed"] * 2 + ["passed"] * 4)
    failure, _, lookup, _, simulation, _ = done.test_runs
    same([failure.agent_responses[0].message, failure.condition_result.result], ["Go away.", "failure"])
    same(lookup.agent_responses[0].tool_calls[0].params_as_json, '{"order_id":"ORD-1"}')
    messages = [turn.message for turn in simulation.agent_responses if turn.message]
    same(messages, ["Hello!", "Where is ORD-1?", "It was delivered."])
    bucket = done.result_groups[0].buckets[0]
    same(bucket.title, "Dismisses the customer")

    tests.invocations.resubmit(done.id, agent_id=agent, branch_id=branch, test_run_ids=bucket.test_run_ids)
    same(statuses(settled(done.id)), ["passed"] * 6)
    same(whole(tests.invocations.update(done.id, name="Nightly")).name, "Nightly")
    listed = whole(tests.invocations.list(agent_id=agent, search="night", test_id=apology))
    same([(one.title, one.passed_count) for one in listed.results], [("Nightly", 6)])


def override_and_cancel(agent, apology):
    override = {"conversation_config": prompted("Apologise."), "platform_settings": {}}
    draft = settled(agents.run_tests(agent, tests=[{"test_id": apology}], agent_config_override=override).id)
    same([draft.ran_against_draft, statuses(draft)], [True, ["passed"]])

    held = {"type": "llm", "name": "slow", "chat_history": said("Hold the line"), "success_condition": "Any"}
    slow = tests.create(request=held).id
    started = agents.run_tests(agent, tests=[{"test_id": slow}])
    tests.invocations.cancel(started.id)
    same(statuses(settled(started.id)), ["cancelled"])
    tests.delete(slow)


def main():
    with refused_with(401):
        ElevenLabs(base_url=base_url, api_key="not-a-key").conversational_ai.tests.list()
    environment_variables()
    tool = make_tool()
    apology, folder = make_tests(tool)
    agent, branch = make_agent(tool)
    run_and_resubmit(agent, branch, apology, folder)
    override_and_cancel(agent, apology)
    agents.delete(agent)
    with refused_with(404):
        agents.get(agent)
    print(len(tests.invocations.list(agent_id=agent).results), "runs")


main()
