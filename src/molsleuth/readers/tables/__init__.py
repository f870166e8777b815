"""Tables of peaks or points, from delimited text or from a workbook."""
