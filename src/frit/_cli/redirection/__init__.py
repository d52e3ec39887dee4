"""Decides which of a program's imports get a door, and hands the doors out."""
