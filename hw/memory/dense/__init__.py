"""The dense engine: the 2003 paper's n×n weights for each plane."""
