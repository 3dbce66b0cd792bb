"""List the datasets that load by name, or describe some, downloading them if need be."""

import argparse

from workbench.cli.reading import add_reading_arguments, read


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="DATASET", help="names or files to describe")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    print(_descriptions(args) if args.names else _listing())
    return 0


def _listing() -> str:
    from workbench.data import list_datasets
    from workbench.data.catalogue import cache_folder

    table = list_datasets()
    lines = [f"{'Name':22}{'Examples':>9}{'Features':>10}{'Labels':>8}  {'Domain':11}{'Split':7}Status"]
    for row in table.itertuples():
        status = "at hand" if row.at_hand else f"download {max(row.megabytes, 0.1):.1f} MB"
        lines.append(
            f"{row.Index:22}{row.examples:9,}{row.features:10,}{row.labels:8,}  "
            f"{row.domain:11}{'yes' if row.split else 'no':7}{status}"
        )
    return "\n".join(
        [*lines, "", f"Files are sought in WORKBENCH_DATA, else downloaded once to {cache_folder()}"]
    )


def _descriptions(args: argparse.Namespace) -> str:
    import pandas as pd

    from workbench.data import list_datasets

    figures = pd.concat([read(args, name).characteristics() for name in args.names], axis="columns")
    table = figures.map(lambda value: f"{value:,.0f}" if value % 1 == 0 else f"{value:,.2f}")
    table = table.rename(index=lambda row: row.replace("_", " ").replace("sparsity", "sparsity (%)"))
    credit = list_datasets().credit
    credits = [f"{name}: {credit[name.lower()]}" for name in args.names if name.lower() in credit]
    return "\n".join([table.to_string(), "", *credits]).rstrip()
