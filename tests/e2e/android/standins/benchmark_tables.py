"""benchmark_model's statistics and operator tables."""

import itertools


def mean(values):
    return sum(values) / len(values) if values else float("nan")


def statistics(times_us):
    if len(set(times_us)) <= 1:
        same = "(all same)" if len(times_us) > 1 else ""
        return f"count={len(times_us)}" + (f" curr={times_us[0]}{same}" if times_us else "")
    average, ranked = mean(times_us), sorted(times_us)
    deviation = int(mean([(time - average) ** 2 for time in times_us]) ** 0.5)
    p5, median, p95 = (ranked[len(ranked) * percent // 100] for percent in (5, 50, 95))
    return (
        f"count={len(ranked)} first={times_us[0]} curr={times_us[-1]} min={ranked[0]} "
        f"max={ranked[-1]} avg={average:g} std={deviation} p5={p5} median={median} p95={p95}"
    )


class Profile:
    def __init__(self, as_csv):
        self.as_csv, self.nodes, self.totals_us = as_csv, {}, []

    def add_run(self, rows):
        """Each row is (type, name, microseconds). Rows of one name are merged, as upstream does."""
        for kind, name, time_us in rows:
            self.nodes.setdefault((kind, name), []).append(time_us)
        self.totals_us.append(sum(time_us for *_, time_us in rows))

    def line(self, cells, is_header=False):
        if self.as_csv:
            return ", ".join(map(str, cells))
        first, *rest = (f"[{cell}]" if is_header else str(cell) for cell in cells)
        return "\t".join(["", first.rjust(40), *(cell.rjust(9) for cell in rest)])

    def shares(self, sums_us):
        parts = [100 * time_us / max(sum(self.totals_us), 1) for time_us in sums_us]
        sums = itertools.accumulate(parts)
        return [
            (f"{part:.3f}%", f"{so_far:.3f}%") for part, so_far in zip(parts, sums, strict=True)
        ]

    def node_table(self, title, nodes):
        average, name = ("avg_ms", "name") if self.as_csv else ("avg ms", "Name")
        headers = ["node type", "first", average, "%", "cdf%", "mem KB", "times called", name]
        yield f"{'=' * 30} {title} {'=' * 30}"
        yield self.line(headers, is_header=True)
        shares = self.shares(sum(times) for _, times in nodes)
        for ((kind, name), times), share in zip(nodes, shares, strict=True):
            cells = f"{times[0] / 1000:.3f}", f"{mean(times) / 1000:.3f}", *share, "0.000"
            yield self.line([kind, *cells, len(times) // len(self.totals_us), name])
        yield ""

    def type_table(self):
        runs, kinds = len(self.totals_us), {}
        for (kind, _), times in self.nodes.items():
            kinds.setdefault(kind, []).append(times)
        sums = sorted(((sum(map(sum, nodes)), kind) for kind, nodes in kinds.items()), reverse=True)
        kind, average = ("node type", "avg_ms") if self.as_csv else ("Node type", "avg ms")
        headers = [kind, "count", average, "avg %", "cdf %", "mem KB", "times called"]
        yield f"Number of nodes executed: {len(self.nodes)}"
        yield f"{'=' * 30} Summary by node type {'=' * 30}"
        yield self.line(headers, is_header=True)
        for (sum_us, kind), share in zip(sums, self.shares(s for s, _ in sums), strict=True):
            cells = f"{sum_us / runs / 1000:.3f}", *share, "0.000"
            yield self.line([kind, len(kinds[kind]), *cells, sum(map(len, kinds[kind])) // runs])
        yield ""

    def text(self, heading):
        nodes = list(self.nodes.items())
        slowest = sorted(nodes, key=lambda node: -mean(node[1]))[:10]
        lines = [heading, *self.node_table("Run Order", nodes)]
        lines += [*self.node_table("Top by Computation Time", slowest), *self.type_table()]
        lines += [
            f"Timings (microseconds): {statistics(self.totals_us)}",
            "Memory (bytes): count=0",
        ]
        return "\n".join([*lines, f"{len(nodes)} nodes observed", "", ""])
