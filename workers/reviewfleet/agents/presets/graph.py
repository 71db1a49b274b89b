"""GraphFlow: detectors side by side, then the filters, then the annotators side by side."""

from itertools import pairwise, product

from autogen_agentchat.teams import DiGraphBuilder, GraphFlow

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.presets.chat import ChatReviewer, run_until_over, team_options
from reviewfleet.agents.presets.route import Route

_RANKS = {"detect": 0, "filter": 1, "annotate": 2}


async def run(route: Route) -> None:
    graph = DiGraphBuilder()
    # Cut to the bound here, since agents side by side start in no fixed order.
    agents = tuple(agent for stage in stages(route.agents) for agent in stage)[: route.turns_left]
    for agent in agents:
        graph.add_node(ChatReviewer(route, agent))
    for earlier, later in pairwise(stages(agents)):
        for source, target in product(earlier, later):
            graph.add_edge(source.name, target.name)
    await run_until_over(GraphFlow(graph.get_participants(), graph.build(), **team_options(route)), route)


def stages(agents: tuple[Agent, ...]) -> list[list[Agent]]:
    """An agent with no role reads the conversation, so it runs alone, after the one listed before it."""
    ranks, rank = {}, 0
    for agent in agents:
        ranks[agent.name] = rank = _RANKS.get(agent.phase or "", rank)
    found: list[list[Agent]] = []
    for agent in sorted(agents, key=lambda agent: ranks[agent.name]):
        if found and agent.phase in ("detect", "annotate") and found[-1][0].phase == agent.phase:
            found[-1].append(agent)
        else:
            found.append([agent])
    return found
