"""The table of claims as Markdown, for the end of docs/findings.md."""

import pandas as pd

_MOST_ROWS_UNFOLDED = 40


def claims_markdown(table: pd.DataFrame) -> str:
    return "".join(_section(str(title), rows) for title, rows in table.groupby("section", sort=False))


def _section(title: str, rows: pd.DataFrame) -> str:
    tally = ", ".join(f"{verdict} ({count})" for verdict, count in rows["verdict"].value_counts().items())
    lines = ["| Claim | Speaks of | Verdict | Published | Ours | Run |", "|---|---|---|---|---|---|"]
    lines += [
        f"| {row.claim} | {row.speaks_of} | **{row.verdict}** | {row.published} | {ours} | {row.protocol} |"
        for row, ours in zip(rows.itertuples(), rows["ours"].str.replace("\n", "<br>"), strict=True)
    ]
    if len(rows) > _MOST_ROWS_UNFOLDED:
        lines = [f"<details><summary>All {len(rows)}</summary>", "", *lines, "", "</details>"]
    return "\n".join(["", f"### {title}", "", f"{tally.capitalize()}.", "", *lines, ""])
