"""Tables and plots as the docs hold them."""

from pathlib import Path


def markdown(header: list[str], rows: list[list[str]], words: int) -> str:
    """The first `words` columns are set to the left, and the numbers after them to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if i < words else ":") for i, width in enumerate(widths)]
    cell = " | ".join(f"{{:{'<' if i < words else '>'}{width}}}" for i, width in enumerate(widths))
    return "\n".join(f"| {cell.format(*row)} |" for row in [header, rule, *rows])


def save_plot(picture, columns: int, path: Path) -> None:
    """With the first panel's legend above, in so many columns, and the same bytes each time."""
    import matplotlib

    handles, labels = picture.axes[0].get_legend_handles_labels()
    picture.legend(handles, labels, loc="outside upper center", ncols=columns)
    with matplotlib.rc_context({"svg.hashsalt": "kempe", "svg.fonttype": "none"}):
        picture.savefig(path, metadata={"Date": None})
