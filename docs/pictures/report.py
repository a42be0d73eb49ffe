"""Photographs the reports of tables.md and surveys.md, and simulates the survey.

Usage: report.py TELCO.csv
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from softmeans import cluster_table

NAMES = ["Loyal", "Newcomers", "Phone only"]
docs = Path(__file__).resolve().parents[1]


def survey(n_rows):
    rng = np.random.default_rng(0)
    kind = rng.choice(3, n_rows, p=[0.45, 0.33, 0.22])

    def answers(scale, means):
        steps = rng.normal(np.array(means)[kind], 0.7).round().clip(0, len(scale) - 1)
        return np.array(scale)[steps.astype(int)]

    agreement = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    chances = np.array([[0.95, 0.2, 0.1], [0.2, 0.4, 0.9], [0.3, 0.95, 0.3]])[kind]
    options = np.array(["car", "bike", "pass"])
    return pl.DataFrame(
        {
            "respondent": np.arange(n_rows) + 1,
            "weight": rng.uniform(0.5, 1.5, n_rows).round(2),
            "age": answers(["18-29", "30-44", "45-64", "65+"], [2.2, 1, 0.8]),
            "q_comfort": answers(agreement, [3.6, 1.5, 0.8]),
            "q_price": answers(agreement, [1, 3.6, 2]),
            "q_fitness": answers(agreement, [1, 1.2, 3.7]),
            "owns": [";".join(options[row]) for row in rng.random((n_rows, 3)) < chances],
        }
    )


def photograph(html, name, height):
    with tempfile.TemporaryDirectory() as folder:
        (page := Path(folder, "page.html")).write_text(html, encoding="utf-8")
        options = [
            "--headless",
            "--no-sandbox",
            "--hide-scrollbars",
            f"--window-size=1060,{height}",
        ]
        picture = f"--screenshot={docs / 'pictures' / name}"
        subprocess.run(["chromium", *options, picture, page.as_uri()], check=True)


report = cluster_table(sys.argv[1], 3, ignore="Churn", names=NAMES).report()
photograph(re.sub("<h2>The picture.*(?=</main>)", "", report, flags=re.DOTALL), "report.png", 915)
before, after = "<header.*?(?=<h2>With fewer)", "<h2>The evidence.*(?=</main>)"
photograph(re.sub(f"{before}|{after}", "", report, flags=re.DOTALL), "alternatives.png", 1018)
survey(500).write_csv(table := docs / "examples/survey.csv")
report = cluster_table(table, weights="weight", ignore="age").report()
photograph(re.sub("<h2>The picture.*(?=</main>)", "", report, flags=re.DOTALL), "survey.png", 925)
