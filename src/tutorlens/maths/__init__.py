"""What the maths in a text is, and whether it holds. Its only English is number words, operators and units."""
