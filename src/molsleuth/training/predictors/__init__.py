"""The shift and IR predictors: graph networks from structure to spectrum."""
