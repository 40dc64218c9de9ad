"""Arithmetic with no knowledge of data sets: arrays in, arrays out."""
