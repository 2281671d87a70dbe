"""Selection, stability and comparison. They call the methods and measures; nothing calls them."""

from cyclust._evaluation.comparison import Comparison, compare
from cyclust._evaluation.resampling import Consensus, consensus
from cyclust._evaluation.selection import Selection, choose_k

__all__ = ["Comparison", "Consensus", "Selection", "choose_k", "compare", "consensus"]
