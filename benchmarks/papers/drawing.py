"""Small multiples, with their numbers printed beside them."""

from matplotlib.figure import Figure

from benchmarks.trials import heading, row


def panels(title, names, across=4):
    across = min(across, len(names))
    down = -(-len(names) // across)
    figure = Figure((3.6 * across + 2, 3 * down + 0.3), layout="constrained")
    figure.suptitle(title)
    return figure, [
        figure.add_subplot(down, across, i, title=name) for i, name in enumerate(names, 1)
    ]


def curves(axes, xs, lines, x_label, y_label):
    """`lines` maps each line's name to its values."""
    heading(f"{axes.figure.get_suptitle()}: {axes.get_title()}", x_label, *(f"{x:g}" for x in xs))
    for name, values in lines.items():
        axes.plot(values, "o-", label=name, markersize=3)
        row(name, *map(float, values))
    axes.set_xticks(range(len(xs)), [f"{x:g}" for x in xs], fontsize=8)
    axes.set(xlabel=x_label, ylabel=y_label)


def with_legend(figure):
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    return figure
