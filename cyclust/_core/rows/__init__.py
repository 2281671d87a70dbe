"""What every family does with rows: survey, pack, sum by cluster, measure in pairs."""
