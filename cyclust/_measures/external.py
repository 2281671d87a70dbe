"""A clustering against what is known of the rows. Named rows are matched by name."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cyclust._bindings.agreement import Overlap
from cyclust._input.labels import Labels, as_labels, names_on
from cyclust._input.options import running
from cyclust._measures.groups import as_groups
from cyclust._optional import require


@dataclass(frozen=True, eq=False, kw_only=True)
class Contingency:
    """The result of `contingency`. It converts to the array of its counts.

    Attributes
    ----------
    counts : ndarray of int
        A row for each class and a column for each cluster.
    classes, clusters : ndarray
        Their labels, sorted if they can be.
    """

    counts: NDArray[np.intp]
    classes: NDArray[Any]
    clusters: NDArray[Any]

    def to_frame(self) -> Any:
        """The counts as a pandas frame."""
        frame = require("pandas").DataFrame(self.counts, self.classes, self.clusters)
        return frame.rename_axis(index="class", columns="cluster")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.counts.astype(np.intp if dtype is None else dtype, copy=bool(copy))


def adjusted_rand(truth: Any, labels: Any) -> float:
    """The adjusted Rand index (Hubert and Arabie 1985): 1 for the same partition, 0 by chance.

    Examples
    --------
    >>> round(adjusted_rand(["a", "a", "b", "b"], [1, 1, 0, 2]), 4)
    0.5714
    """
    with running(1) as call:
        return Overlap(*_both(truth, labels), call).adjusted_rand()


def normalized_mutual_information(truth: Any, labels: Any) -> float:
    """The mutual information over the arithmetic mean of the two entropies, from 0 to 1.

    Examples
    --------
    >>> round(normalized_mutual_information(["a", "a", "b", "b"], [1, 1, 0, 2]), 4)
    0.8
    """
    with running(1) as call:
        return Overlap(*_both(truth, labels), call).normalized_mutual_information()


def matched_accuracy(truth: Any, labels: Any) -> float:
    """The share of the rows that the best one-to-one matching of clusters to classes gets right.

    Examples
    --------
    >>> matched_accuracy(["a", "a", "b", "b"], [1, 1, 0, 2])
    0.75
    """
    with running(1) as call:
        return Overlap(*_both(truth, labels), call).matched_accuracy()


def contingency(truth: Any, labels: Any) -> Contingency:
    """Count the rows of each class in each cluster.

    Examples
    --------
    >>> contingency(["a", "a", "b", "b"], [1, 1, 0, 2]).counts
    array([[0, 2, 0],
           [1, 0, 1]])
    """
    classes, clusters = map(_sorted, _both(truth, labels))
    with running(1) as call:
        counts = Overlap(classes, clusters, call).counts()
    return Contingency(counts=counts, classes=classes.names, clusters=clusters.names)


def redundancy(labels: Any, groups: Any, *, adjusted: bool = True) -> float:
    """How well the rows that measure the same gene stay together, after Chen et al. (2002).

    The raw score is the sum over the groups of (clusters spanned) / (group size); lower is better.
    The adjusted score is its exact expectation for random groups of the same sizes, less the raw
    score: 0 by chance, and higher is better.

    Parameters
    ----------
    labels : Clustering or sequence
    groups : sequence or mapping
        The gene of each row, with None or NaN for none; or a list or mapping of groups, each a
        collection of row names or positions. Groups of one row do not count.
    adjusted : bool

    Examples
    --------
    >>> redundancy([0, 0, 1, 1], ["p53", "p53", "myc", "myc"], adjusted=False)
    1.0
    >>> round(redundancy([0, 0, 1, 1], [[0, 1], [2, 3]]), 4)
    0.6667
    """
    clusters = as_labels(labels)
    genes = as_groups(groups, len(clusters.codes), names_on(labels))
    with running(1) as call:
        observed, expected = Overlap(genes, clusters, call).redundancy()
    return expected - observed if adjusted else observed


def _both(truth: Any, labels: Any) -> tuple[Labels, Labels]:
    classes = as_labels(truth, argument="truth")
    return classes, as_labels(labels, len(classes.codes), names_on(truth))


def _sorted(labels: Labels) -> Labels:
    with suppress(TypeError):
        order = labels.names.argsort()
        return Labels(order.argsort().astype(np.int32)[labels.codes], labels.names[order])
    return labels
