"""Operations that rest on the order of numbers."""
