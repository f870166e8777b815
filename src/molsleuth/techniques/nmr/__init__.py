"""The one assignment of a sample's NMR spectra to a candidate's atoms."""
