"""Draws docs/speed.svg from the table of all peers in docs/performance.md."""

from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).parents[1] / "docs"
WORKLOADS = "tall", "wide", "multi", "small", "year", "clicks", "median"


def read_timings() -> dict[str, list[str]]:
    text = (DOCS / "performance.md").read_text().partition("\n| ms per round | `tall`")[2]
    rows = (line.split("|")[1:-1] for line in text.partition("\n\n")[0].splitlines()[2:])
    return {row[0].strip(" `*"): [cell.split()[0].strip("*") for cell in row[1:]] for row in rows}


def main() -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ramet"})
    shape = 1, len(WORKLOADS)
    figure, panels = pyplot.subplots(*shape, figsize=(11, 2.3), sharey=True, layout="constrained")
    timings = read_timings()
    for index, (panel, workload) in enumerate(zip(panels, WORKLOADS, strict=True)):
        texts = [row[index] for row in timings.values()]
        lengths = [float(text) if text[0].isdigit() else 0 for text in texts]
        colours = ["#2a7f3f"] + ["#b0b0b0"] * (len(texts) - 1)
        panel.bar_label(panel.barh(list(timings), lengths, color=colours), texts, padding=2)
        panel.set(title=workload, xticks=[], xlim=(0, 1.55 * max(lengths)))
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.supxlabel("milliseconds per round on an NVIDIA H100; shorter is faster", fontsize=10)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
