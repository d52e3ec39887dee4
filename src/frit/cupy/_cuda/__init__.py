"""What frit offers of `cupy.cuda`: one device, whose work is all in one order, and its memory pool."""
