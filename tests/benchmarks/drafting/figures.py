"""The benchmark's tables. An agent's tasks share their traces, so intervals count agents and not tasks."""

from collections import defaultdict
from statistics import fmean

from evalkit.stats.rates import rate, standard_error

RATES = {
    "Eval@1, first draft": lambda result: [not result.first.faults],
    "Eval@1, after repair": lambda result: [not result.last.faults],
    "Bugs caught": lambda result: [bool(result.last.caught_by)],
    "False alarms": lambda result: [bool(failed) for failed in result.last.alarms.values()],
    "Healthy trials left unscored": lambda result: [bool(names) for names in result.last.unscored.values()],
    "False alarms, unseen takes": lambda result: [bool(result.last.alarms[key]) for key in result.last.unseen],
    "False alarms, code alone": lambda result: [bool(failed) for failed in result.last.code_alarms.values()],
}
MEANS = {
    "Drafting tokens": ("tokens", ",.0f"),
    "Drafting cost, US$": ("cost", ".3f"),
    "Drafting time, s": ("seconds", ".1f"),
    "Lines of code": ("lines", ".0f"),
}


def table(columns):
    """A Markdown table with a column for each list of results, and 95% intervals in brackets."""
    scored = [[result for result in results if not result.outage] for results in columns.values()]
    rows = [["", *columns], ["---"] * (len(columns) + 1)]
    rows.append(["Tasks scored", *(f"{len(s)} of {len(r)}" for s, r in zip(scored, columns.values(), strict=True))])
    rows += [[name, *(share(results, read) for results in scored)] for name, read in RATES.items()]
    rows += [[name, *(mean(results, *read) for results in scored)] for name, read in MEANS.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def details(variant, results):
    return "\n".join(f"- {variant}, {result.task.name}: {'; '.join(remarks(result))}" for result in results)


def remarks(result):
    if result.outage:
        return [f"not scored, as the provider failed: {result.outage}"]
    marks = result.last
    caught = f"bug caught by {marks.caught_by}" if marks.caught_by else "bug missed"
    failures = (marks.code_alarms | marks.alarms).items()
    alarms = [f"false alarm on {key} from {', '.join(failed)}" for key, failed in failures if failed]
    alarms += [f"{key} left unscored by {', '.join(names)}" for key, names in marks.unscored.items() if names]
    mended = [f"repaired ({fault})" for fault in result.first.faults if fault not in marks.faults]
    return [caught, *marks.faults, *mended, *alarms]


def share(results, read):
    agents = by_agent(results, read)
    if not agents:
        return "no data"
    found = rate([fmean(values) for values in agents])
    return f"{found.value:.0%} [{found.low:.0%}, {found.high:.0%}], {sum(map(sum, agents))}/{sum(map(len, agents))}"


def mean(results, field, form):
    from scipy.special import stdtrit

    agents = by_agent(results, lambda result: [value] if (value := getattr(result, field)) is not None else [])
    if not (means := [fmean(values) for values in agents]):
        return "no data"
    middle, error = fmean(means), standard_error(means)
    if not error:
        return f"{middle:{form}}"
    margin = error * stdtrit(len(means) - 1, 0.975)
    return f"{middle:{form}} [{max(middle - margin, 0):{form}}, {middle + margin:{form}}]"


def by_agent(results, read):
    values = defaultdict(list)
    for result in results:
        values[result.task.agent.name] += read(result)
    return [each for each in values.values() if each]
