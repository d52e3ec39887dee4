"""`triton.experimental` is empty. It exists so that a program that looks for Gluon is told that there is none."""
