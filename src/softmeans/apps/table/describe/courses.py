"""What a run on time courses adds: core members, their test, figures and gene lists."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from softmeans._charts.courses import PAGE_FONT, PAGE_WIDTH, Patterns, grid
from softmeans._charts.heat_map import heat_map
from softmeans._charts.names import shortened
from softmeans._charts.shapes import Drawing
from softmeans._charts.svg import as_svg
from softmeans.apps.table.describe.clustering import Clustering
from softmeans.apps.table.describe.exemplars import row_names
from softmeans.apps.table.patterns.choosing import Choice
from softmeans.apps.table.patterns.trials import shuffled_core, usual_core
from softmeans.apps.table.prepare.base import as_ids
from softmeans.apps.table.prepare.profiles.genes import name_genes, plain_names
from softmeans.apps.table.prepare.profiles.preparation import Profiles
from softmeans.io.tables.notes import counted, listed
from softmeans.report.findings import Cluster, Findings, Trait

# Core membership means little once shuffled rows reach this share of the real ones' count.
_TELLING = 0.1
_MAX_PANELS, _NAMED = 100, 5
_HEAT_HEIGHT, _HEAT_MARGIN, _HEAT_COLUMN = 420, 85, 20


class TimeCourses:
    """``least`` is the membership of a core member in its own cluster, as in Mfuzz's acore."""

    def __init__(self, found: Clustering, least: float | None) -> None:
        assert isinstance(found.model.preparation, Profiles)
        self._found, self._profiles = found, found.model.preparation
        self._least = usual_core(found.n_clusters) if least is None else least
        labels, memberships = found.assigned.labels, found.assigned.memberships
        own, timeline = np.ones(len(labels)), self._profiles.design.timeline
        if memberships is not None:
            own = memberships[np.arange(len(labels)), labels]
        self._patterns = Patterns(found.prepared.vectors, labels, own, timeline)
        # The samples that are in a cluster, by cluster and then strongest first.
        self._ranked = np.lexsort((-own, labels))[np.count_nonzero(labels < 0) :]
        self._core = self._ranked[own[self._ranked] >= self._least]
        are_genes = self._profiles.counts or name_genes(found.roles.labels)
        self._noun = "gene" if are_genes else "row"
        # Lists of a sample's rows would pass for those of all.
        self._is_whole = found.positions is None

    def add_to(self, findings: Findings) -> None:
        found, noun = self._found, self._noun
        if isinstance(found.selection, Choice):
            headline = found.selection.headline(found.n_clusters)
            findings.verdict = findings.verdict._replace(headline=headline)
        findings.clusters = list(map(self._described, findings.clusters))
        if (shuffled := self._n_shuffled) is None:
            return
        findings.facts = {k: v for k, v in findings.facts.items() if not k.startswith("Membership")}
        label = f"Core {noun}s (membership {self._least:g} or more)"
        findings.facts[label] = f"{len(self._core):,}, against {shuffled:,} when shuffled"
        if not len(self._core):
            findings.notes.append(f"No {noun} is in a core: these clusters may well be chance.")
        elif shuffled > _TELLING * len(self._core):
            findings.notes.append(
                f"Shuffled {noun}s reach a core too, so here that is no evidence of a pattern. It "
                "happens with a low --m, with three time points, and with single spikes."
            )

    def summary(self) -> dict[str, Any]:
        """The entries for summary.json."""
        core = {"core": self._least, "n_core": len(self._core), "n_core_shuffled": self._n_shuffled}
        if not (counts := self._profiles.counts):
            return core
        factors = zip(self._profiles.columns, counts.size_factors, strict=True)
        return core | {"size_factors": dict(factors)}

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"core_members.csv": self._core_members()} if self._is_whole else {}

    def writers(self) -> dict[str, Callable[[Path], None]]:
        """For each further file or folder, what writes it."""
        writers: dict[str, Callable[[Path], None]] = {}
        for name in ("panels", "heatmap") if len(self._ranked) else ():
            writers |= {f"{name}.{kind}": partial(self._draw, name) for kind in ("pdf", "svg")}
        if self._is_whole and self._found.roles.labels:
            writers["gene_lists"] = self._write_lists
        return writers

    def _described(self, cluster: Cluster) -> Cluster:
        """By its peak and its trough, and by its first core members' names or row numbers."""
        if not cluster.size:
            return cluster
        means = np.nan_to_num(self._found.totals.means[cluster.number, : self._found.n_features])
        points, line = self._profiles.design.points, ""
        ends = means.argmax(), means.argmin()
        traits = [Trait(shortened(points[j].name), f"{means[j]:.2f}", "0", means[j]) for j in ends]
        rows = self._rows_of(self._core, cluster.number - 1)
        if self._is_whole and len(rows):
            names = row_names(self._found, rows, np.arange(len(rows))[:_NAMED])
            count = counted(len(rows), f"core {self._noun}")
            line = f"{count}: {listed(names, _NAMED, len(rows))}."
        return cluster._replace(traits=traits, core=line)

    @cached_property
    def _n_shuffled(self) -> int | None:
        return shuffled_core(self._found.model.fitted, self._patterns.vectors, self._least)

    def _rows_of(self, samples: np.ndarray, cluster: int) -> np.ndarray:
        return self._found.first_rows[samples[self._patterns.labels[samples] == cluster]]

    def _core_members(self) -> pl.DataFrame:
        found, core, patterns = self._found, self._core, self._patterns
        rows = found.first_rows[core]
        own = {"cluster": patterns.labels[core] + 1, "row": rows + 1}
        own["membership"] = patterns.strength[core]
        ids = {n: as_ids(found.table.column(n)[rows]) for n in found.roles.labels if n not in own}
        return pl.DataFrame(own | ids)

    @cached_property
    def _drawings(self) -> dict[str, Drawing]:
        patterns = self._patterns
        courses = patterns.courses(patterns.timeline.by_peak(self._found.centers[:_MAX_PANELS]))
        width = _HEAT_MARGIN + _HEAT_COLUMN * patterns.vectors.shape[1]
        width = min(max(width, PAGE_WIDTH // 2), PAGE_WIDTH)
        return {
            "panels": grid(patterns, courses, self._noun, self._found.model.names),
            "heatmap": heat_map(patterns, list(courses), width, _HEAT_HEIGHT, PAGE_FONT),
        }

    def _draw(self, name: str, path: Path) -> None:
        from softmeans._charts.pdf import as_pdf

        drawing = self._drawings[name]
        path.write_bytes(as_pdf(drawing) if path.suffix == ".pdf" else as_svg(drawing).encode())

    def _write_lists(self, folder: Path) -> None:
        """Each cluster's genes, strongest first, and as their background all that were measured."""
        found = self._found
        lists = {"background": self._profiles.measured(found.table.values).rows}
        for j in range(found.n_clusters):
            lists[f"cluster_{j + 1}"] = self._rows_of(self._ranked, j)
            lists[f"cluster_{j + 1}_core"] = self._rows_of(self._core, j)
        names = plain_names(found.table.column(found.roles.labels[0]))
        folder.mkdir()
        for name, rows in lists.items():
            genes = names[rows].unique(maintain_order=True).replace("", None)
            (folder / f"{name}.txt").write_bytes((genes + "\n").str.join().item().encode())
