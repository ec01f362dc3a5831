"""Results as Markdown."""

from collections.abc import Iterable

from figures import Amount, ratio
from plan import Plan, Results


def by_agent(plan: Plan, results: Results) -> str:
    """A row for each figure and a column for each agent, with counsel's ratio to the others."""
    rivals = {"To the best of them": plan.peers, "To the baseline": [plan.baseline] if plan.baseline else []}
    rivals = {title: agents for title, agents in rivals.items() if agents}
    rows = []
    for name in names([results]):
        amounts = {agent: results[agent].get(name) for agent in plan.agents}
        ratios = [to_best(amounts[plan.counsel], [amounts[agent] for agent in agents]) for agents in rivals.values()]
        rows.append([name, *map(cell, amounts.values()), *ratios])
    return markdown(["Figure", *(agent.name for agent in plan.agents), *rivals], rows)


def by_case(plan: Plan, heading: str, cases: dict[str, Results]) -> str:
    """A row for each case and a column for each figure. The baseline's figures and the ratios follow each row."""
    columns = names(cases.values())
    rows = []
    for case, results in cases.items():
        ours = [results[plan.counsel].get(name) for name in columns]
        rows.append([case, *map(cell, ours)])
        if plan.baseline:
            theirs = [results[plan.baseline].get(name) for name in columns]
            rows.append(["… baseline", *map(cell, theirs)])
            rows.append(["… ratio", *(to_best(one, [other]) for one, other in zip(ours, theirs, strict=True))])
    return markdown([heading, *columns], rows)


def names(cases: Iterable[Results]) -> list[str]:
    return list(dict.fromkeys(name for results in cases for figures in results.values() for name in figures))


def cell(amount: Amount | None) -> str:
    return str(amount or "failed")


def to_best(ours: Amount | None, others: list[Amount | None]) -> str:
    """There is no ratio if one of them failed, since that may have been the best."""
    known = [amount for amount in others if amount]
    if not ours or len(known) < len(others):
        return ""
    return ratio(ours, min(known, key=lambda amount: amount.value))


def markdown(heading: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])
