"""Names that the field gives to ids and annotations."""

import re
from collections.abc import Iterable

_ID = re.compile(
    r"(ensembl|entrez|ncbi|hgnc)?"
    r"(gene|probe|probeset|feature|transcript|protein|target|tracking|row|sample|cell)?"
    r"(id|name|symbol)?s?"
    r"|idref|identifier|uid|uniqid|cloneid|clid|y?orf|index|accession|locus(tag)?|unnamed0"
)
_QUANTITIES = {
    *("gweight", "gorder", "eweight", "eorder", "time"),
    *("length", "width", "genelength", "effectivelength"),
}
_DESCRIPTIONS = {
    *("gid", "description", "desc", "annotation", "genetitle", "genedescription"),
    *("biotype", "genebiotype", "genetype", "externalgenename", "strand"),
}
# What tools add to a table of values.
_STATISTIC = re.compile(
    r"(percent(age)?|pct)(gene)?gc(content)?|(gene)?gc(content|percent|pct)"
    r"|(adj)?[pq]val(ue)?(adj)?|padj|fdr"
    r"|basemean|aveexpr|logcpm|log2?(fc|foldchange)|lfcse|stat"
    r"|(row)?((mean|average|median|sum|total|variance)s?|sd|stdev)"
)
_CHROMOSOMES = {"chr", "chrom", "chromosome", "seqnames"}
_POSITIONS = {"start", "end", "stop"}
_WEIGHTS = ("EWEIGHT", "EORDER")

#: Rows that are no gene wherever they stand: Eisen's weights and the tallies of HTSeq and STAR.
RESERVED_ROWS = frozenset(
    [spell(name) for name in _WEIGHTS for spell in (str.upper, str.lower, str.title)]
    + ["__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"]
    + ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"]
)


def key(name: str) -> str:
    """Drop case and punctuation, so that ``Gene ID``, ``gene_id`` and ``GENE.ID`` agree."""
    return re.sub(r"[\W_]", "", name).lower()


def is_id_name(name: str) -> bool:
    """Whether this is a usual heading for ids."""
    word = key(name)
    return len(word) > 1 and _ID.fullmatch(word) is not None


def is_quantity(name: str) -> bool:
    """Whether an annotation of this name holds numbers."""
    return key(name) in _QUANTITIES


def is_statistic(name: str) -> bool:
    """Whether a column of this name is about the genes, if it stands beside samples."""
    return _STATISTIC.fullmatch(key(name)) is not None


def is_doubtful(name: str) -> bool:
    """GC is a share of bases, but also a germinal centre and a gene."""
    return key(name) == "gc"


def known_columns(names: Iterable[str]) -> set[int]:
    """Find the columns that their names mark as annotations.

    ``Start`` and ``End`` could be samples of a time course, so they count only beside a chromosome.
    """
    keys = [key(name) for name in names]
    known = (_QUANTITIES - {"time"}) | _DESCRIPTIONS | _CHROMOSOMES
    if _CHROMOSOMES.intersection(keys):
        known |= _POSITIONS
    return {j for j, word in enumerate(keys) if word in known or _is_gene_label(word)}


def _is_gene_label(word: str) -> bool:
    could_be_sample = word in ("sample", "samples", "cell", "cells", "protein", "target")
    return is_id_name(word) and not could_be_sample
